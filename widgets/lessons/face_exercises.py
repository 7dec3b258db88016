"""The exercises of the lesson on eigenfaces that need its labs or a model answer. The lesson asks the questions."""

import numpy as np

from personsearch.errors import InputError

from .exercise import Code, Function, Number, Task, like_solution
from .face import EigenfaceLab, FacePipeline

REBUILD = """
def rebuild(face, mean, eigenfaces):
    weights = eigenfaces @ (face - mean)
    return mean + weights @ eigenfaces
"""


def fool_it(pipeline: FacePipeline) -> Task:
    solution = (
        "Choose the block 'whole' and turn the side light right up, or cover an eye and add noise. Small blocks remove "
        "uneven light, but they stretch the noise on a smooth cheek to full contrast."
    )
    return Task("", pipeline.fooled, solution, about=pipeline)


def half_the_variance(lab: EigenfaceLab) -> Number:
    def needed() -> int:
        if lab.error:
            raise InputError(lab.error)
        return int(np.searchsorted(lab.shares, 0.5)) + 1

    solution = "Raise 'Eigenfaces kept' until the chart reaches 50%. Then see how few of them AP needs."
    return Number("", needed, 0, "Move 'Eigenfaces kept' and read the chart.", solution)


def write_rebuild(rebuild: Function) -> Code:
    # Faces of three pixels, and two orthonormal eigenfaces.
    mean = np.array([1.0, 2.0, 3.0])
    eigenfaces = np.array([[0.6, 0.8, 0.0], [0.0, 0.0, 1.0]])
    within = mean + np.array([5.0, -2.0]) @ eigenfaces
    across = np.array([0.8, -0.6, 0.0])  # at right angles to both
    faces = {
        "The mean face should come back unchanged. Subtract it first, and add it again last.": mean,
        "A face that is the mean plus some eigenfaces should come back unchanged.": within,
        "What lies along no eigenface should be lost.": within + across,
    }
    praise = "The distance from a face to this is the reconstruction error, on which verification rests."
    cases = {complaint: (face, mean, eigenfaces) for complaint, face in faces.items()}
    return like_solution(rebuild, REBUILD, cases, praise)
