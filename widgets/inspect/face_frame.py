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
SIZE = np.array([320, 240])  # the picture's width and height, in pixels
FACE_SHARE = 0.6  # of the picture's height, where the frame leaves a choice
CLIPS_TRIED = 6  # of the clearest faces, among which the picker starts on the brightest
FRAME_SIZE = 1280  # pixels, to which a frame is decoded before it is cut
SEEK_MARGIN = 0.01  # seconds before the poster's moment at which decoding starts
PUPILS_IN_BOX = np.array([[0.26, 0.39], [0.74, 0.39]])  # x and y, as shares of a face's box


def grey(image: Image) -> Grey:
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), np.uint8)


def face_frame(collection: ps.Collection, clip: int) -> tuple[Image, Points]:
    """The frame of the clip's poster, and about where the pupils of the clip's face are in it."""
    path = collection.source(clip)
    box = collection.box(clip)
    if box is None:
        raise ps.InputError(f"Clip {clip} has no face.")
    if not path.is_file():
        raise ps.InputError(f"{path.name} is no longer where it was indexed. Is its drive plugged in?")
    moment = float(collection.catalogue.faces["moment"][clip])
    start = collection.catalogue.picture(clip) or max(0.0, moment - SEEK_MARGIN)
    frame = next(media.frames(path, start=start), None)
    if frame is None:
        raise ps.InputError(f"{path.name} no longer has the frame that was indexed.")
    image = frame.image(FRAME_SIZE)

    # All of these are (x, y), in the frame's pixels.
    frame_size = np.array([image.shape[1], image.shape[0]])
    face_corner, face_size = np.reshape(box, (2, 2)) * frame_size
    wanted_size = np.ceil(SIZE / SIZE[1] * face_size[1] / FACE_SHARE)
    cut_size = np.minimum(wanted_size, frame_size).astype(int)
    centred_corner = face_corner + face_size / 2 - cut_size / 2
    cut_corner = np.clip(centred_corner, 0, frame_size - cut_size).astype(int)
    pupils = face_corner + face_size * PUPILS_IN_BOX

    left, top = cut_corner
    right, bottom = cut_corner + cut_size
    zoom = float(np.min(SIZE / cut_size))
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    picture = cv2.resize(image[top:bottom, left:right], None, fx=zoom, fy=zoom, interpolation=method)
    return np.asarray(picture, np.uint8), (pupils - cut_corner) * zoom


def verdict_at(inspection: components.Inspection, pupils: Points) -> components.Verdict | None:
    """The accepted face that is at `pupils`, give or take an eye distance. The picture may show other faces too."""
    eye_distance = np.linalg.norm(pupils[1] - pupils[0])
    for verdict in inspection.accepted:
        offset = (verdict.face.pupils - pupils).mean(axis=0)
        if np.linalg.norm(offset) < eye_distance:
            return verdict
    return None


def face_picker(collection: ps.Collection, clip: int | None = None) -> ClipPicker:
    """Offers the clips with a face. Unless told which, it starts on one that the index has as clear and well lit."""
    faces = np.flatnonzero(collection.clips["has_face"])
    if not collection.has_media or not len(faces):
        raise ps.InputError("This needs recordings of faces, and the collection has none.")
    if clip is None:
        quality = collection.catalogue.faces["quality"].to_numpy()[faces]
        clearest = faces[np.argsort(-quality, kind="stable")[:CLIPS_TRIED]]
        present = [int(clip) for clip in clearest if collection.source(clip).is_file()] or [int(clearest[0])]
        clip = max(present, key=lambda clip: _brightness(*face_frame(collection, clip)))
    return ClipPicker(collection, collection.catalogue.check_id(clip), faces.tolist())


def _brightness(image: Image, pupils: Points) -> float:
    """The median grey level of a square that reaches from one pupil to the other."""
    side = int(np.linalg.norm(pupils[1] - pupils[0])) + 1
    square = cv2.getRectSubPix(grey(image), (side, side), pupils.mean(axis=0).tolist())
    return float(np.median(np.asarray(square, np.uint8)))
