"""Eigenfaces that are kept in a folder, so that a first page need not wait for scikit-learn."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import numpy as np

from personsearch.retrieval.eigenfaces import Eigenfaces, Vectors, fit

KEPT_FITS = 8


def fit_once(vectors: Vectors, folder: Path) -> Eigenfaces:
    """`fit`, with the last few results kept in `folder`.

    A file is one matrix. Its rows are the mean and the eigenfaces, each after a first column with its variance.
    """
    name = hashlib.sha256(str(vectors.shape).encode() + vectors.tobytes()).hexdigest()[:32]
    with suppress(OSError, ValueError, EOFError):
        rows = np.load(folder / f"{name}.npy")
        return Eigenfaces(mean=rows[0, 1:].copy(), components=rows[1:, 1:].copy(), variance=rows[1:, 0].copy())

    model = fit(vectors)
    rows = np.column_stack([np.append(np.float32(0), model.variance), np.vstack([model.mean, model.components])])
    with suppress(OSError):
        folder.mkdir(exist_ok=True)
        unfinished = folder / f"{name}-{os.getpid()}.npy"
        np.save(unfinished, rows)
        unfinished.replace(folder / f"{name}.npy")
        for old in sorted(folder.iterdir(), key=os.path.getmtime)[:-KEPT_FITS]:
            old.unlink()
    return model
