"""A clip's best frame, cut to its face, for the pages that take the face detector apart."""

import cv2
import numpy as np
from numpy.typing import NDArray

import personsearch as ps
from personsearch import media
from personsearch.face import components
from personsearch.face.detection import Grey, Points

from ..clips.picker import ClipPicker

Image = NDArray[np.uint8]
SIZE = np.array([320, 240])
FACE_SHARE = 0.6  # of the picture's height, where the frame leaves a choice
CLIPS_TRIED = 6


def grey(image: Image) -> Grey:
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), np.uint8)


def face_frame(collection: ps.Collection, clip: int) -> tuple[Image, Points]:
    """The frame of the clip's poster, and about where the pupils of the clip's face are in it."""
    path, box = collection.source(clip), collection.box(clip)
    if box is None:
        raise ps.InputError(f"Clip {clip} has no face.")
    if not path.is_file():
        raise ps.InputError(f"{path.name} is no longer where it was indexed. Is its drive plugged in?")
    frame = next(media.frames(path, start=max(0.0, float(collection.catalogue.faces["moment"][clip]) - 0.01)), None)
    if frame is None:
        raise ps.InputError(f"{path.name} no longer has the frame that was indexed.")
    image = frame.image(1280)
    whole = np.array(image.shape[1::-1])
    corner, size = np.reshape(box, (2, 2)) * whole
    cut = np.minimum(np.ceil(SIZE / SIZE[1] * size[1] / FACE_SHARE), whole).astype(int)
    left, top = origin = np.clip(corner + size / 2 - cut / 2, 0, whole - cut).astype(int)
    zoom = float(np.min(SIZE / cut))
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    picture = cv2.resize(image[top : top + cut[1], left : left + cut[0]], None, fx=zoom, fy=zoom, interpolation=method)
    return np.asarray(picture, np.uint8), (corner + size * [[0.26, 0.39], [0.74, 0.39]] - origin) * zoom


def verdict_at(inspection: components.Inspection, pupils: Points) -> components.Verdict | None:
    """The accepted face that is at `pupils`, give or take an eye distance. The picture may show other faces too."""
    reach = np.linalg.norm(pupils[1] - pupils[0])
    near = (each for each in inspection.accepted if np.linalg.norm((each.face.pupils - pupils).mean(axis=0)) < reach)
    return next(near, None)


def face_picker(collection: ps.Collection, clip: int | None = None) -> ClipPicker:
    """Offers the clips with a face. Unless told which, it starts on one that the index has as clear and well lit."""
    faces = np.flatnonzero(collection.clips["has_face"])
    if not collection.has_media or not len(faces):
        raise ps.InputError("This needs recordings of faces, and the collection has none.")
    if clip is None:
        clearest = faces[
            np.argsort(-collection.catalogue.faces["quality"].to_numpy()[faces], kind="stable")[:CLIPS_TRIED]
        ]
        present = [int(clip) for clip in clearest if collection.source(clip).is_file()] or [int(clearest[0])]
        clip = max(present, key=lambda clip: float(np.median(_centre(*face_frame(collection, clip)))))
    return ClipPicker(collection, collection.catalogue.check_id(clip), faces.tolist())


def _centre(image: Image, pupils: Points) -> Grey:
    side = int(np.linalg.norm(pupils[1] - pupils[0])) + 1
    return np.asarray(cv2.getRectSubPix(grey(image), (side, side), pupils.mean(axis=0).tolist()), np.uint8)
