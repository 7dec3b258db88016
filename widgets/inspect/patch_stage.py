"""A picture with a patch to drag, and the face detector's working drawn over it."""

from typing import Any

import numpy as np
import traitlets

from personsearch import media
from personsearch.face import components, graph

from ..common.assets import script, style
from ..common.panel import Interactive
from .face_frame import Image

JPEG_QUALITY = 92


class PatchStage(Interactive):
    """`value` is the patch's centre, in the picture's pixels. A drag or the arrow keys change it."""

    _esm, _css = script("inspect/patch_stage.js"), style("inspect/patch_stage.css")
    value: "traitlets.List[float]" = traitlets.List([0.0, 0.0]).tag(sync=True)
    scene = traitlets.Dict().tag(sync=True)

    def show(
        self, image: Image, patch: list[float], inspection: components.Inspection, candidates: bool, rejected: bool
    ) -> None:
        """Draw `image`, in which a patch of this width and height is already painted, and what was found in it."""
        verdicts = [*inspection.rejected, *inspection.accepted] if rejected else inspection.accepted
        height, width = image.shape[:2]
        self.scene = {
            "picture": media.jpeg(image, JPEG_QUALITY),
            "size": (width, height),
            "patch": patch,
            "candidates": _candidates(inspection) if candidates else [],
            "graphs": [_graph(verdict) for verdict in verdicts],
        }


def _candidates(inspection: components.Inspection) -> list[dict[str, Any]]:
    return [
        {"name": name, "at": candidate.centre.tolist(), "width": candidate.width, "votes": candidate.votes}
        for name, candidates in inspection.candidates.items()
        for candidate in candidates
    ]


def _graph(verdict: components.Verdict) -> dict[str, Any]:
    return {
        "nodes": np.round(verdict.group.nodes, 1).tolist(),
        "seen": [name in verdict.group.members for name in graph.NODES],
        "objection": verdict.objection,
    }
