"""A picture with a patch to drag, and the face detector's working drawn over it."""

from typing import Any

import numpy as np
import traitlets

from personsearch import media
from personsearch.face import components, graph

from ..common.assets import script, style
from ..common.panel import Interactive
from .face_frame import Image


class PatchStage(Interactive):
    """`value` is the patch's centre, in the picture's pixels. A drag or the arrow keys change it."""

    _esm, _css = script("inspect/patch_stage.js"), style("inspect/patch_stage.css")
    value: "traitlets.List[float]" = traitlets.List([0.0, 0.0]).tag(sync=True)
    scene = traitlets.Dict().tag(sync=True)

    def show(
        self, image: Image, patch: list[float], inspection: components.Inspection, candidates: bool, rejected: bool
    ) -> None:
        """Draw `image`, in which a patch of this width and height is already painted, and what was found in it."""
        found = [(name, each) for name, some in inspection.candidates.items() for each in some] if candidates else []
        verdicts = [*(inspection.rejected if rejected else []), *inspection.accepted]
        self.scene = {
            "picture": media.jpeg(image, 92),
            "size": image.shape[1::-1],
            "patch": patch,
            "candidates": [
                {"name": name, "at": each.centre.tolist(), "width": each.width, "votes": each.votes}
                for name, each in found
            ],
            "graphs": [_graph(verdict) for verdict in verdicts],
        }


def _graph(verdict: components.Verdict) -> dict[str, Any]:
    return {
        "nodes": np.round(verdict.group.nodes, 1).tolist(),
        "seen": [name in verdict.group.members for name in graph.NODES],
        "objection": verdict.objection,
    }
