"""How a search is going, round by round."""

import ipywidgets

import personsearch as ps
from personsearch import evaluation, figures

from ..common.panel import Panel, Text, row, set_visible
from ..common.plot import Plot

CAVEATS = {
    "paper": "Under the paper protocol, clips that you marked count too, which flatters feedback.",
    "strict": "Under the strict protocol, clips that you saw stay in place. Dotted lines: no learning.",
}


class LiveCurves(Panel):
    """A `search`'s AP and NAR by round under `protocol`; without labels, clips found against clips viewed.

    >>> from personsearch_widgets import LiveCurves
    >>> LiveCurves(collection.search(0), "strict").precision.title
    'Average precision ... strict protocol'
    """

    sheet = "search/curves.css"

    def __init__(self, search: ps.Search, protocol: str = "paper") -> None:
        super().__init__(_dom_classes=["ps-card", "ps-curves"])
        self.search = search
        self.protocol = ipywidgets.ToggleButtons(options=list(CAVEATS), value=protocol, tooltips=list(CAVEATS.values()))
        self.precision, self.rank = Plot(height=140), Plot(height=120)
        self.found = Plot("Clips found against clips viewed", height=170)
        self._caveat = Text(kind="note")
        self.watch([self.protocol], self.show)
        self.children = [
            row(Text("Progress", "heading"), self.protocol),
            self.precision,
            self.rank,
            self.found,
            self._caveat,
        ]
        self.show()

    def show(self) -> None:
        protocol = self.protocol.value
        history = evaluation.history(self.search, protocol)
        labelled = "ap" in history
        for widget in (self.protocol, self.precision, self.rank, self._caveat):
            set_visible(widget, labelled)
        set_visible(self.found, not labelled)
        if not labelled:
            self.found.show(lambda: figures.history(history, "found").update_layout(showlegend=False))
            return
        is_this_search = history["learning"] & (history["modality"] == self.search.modality)
        latest = history[is_this_search].iloc[-1]
        precision_title = f"Average precision {latest['ap']:.2f} · {protocol} protocol"
        rank_title = f"Average rank {latest['nar']:.3f}, 0 is best · {protocol} protocol"
        self.precision.show(lambda: figures.history(history), precision_title)
        self.rank.show(lambda: figures.history(history, "nar").update_layout(showlegend=False), rank_title)
        self._caveat.value = CAVEATS[protocol]
