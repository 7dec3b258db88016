"""The colours, names and plotly template that all figures share."""

import html

# The light theme. A page swaps each for its CSS variable of that name, and so follows light and dark.
PALETTE = {
    "surface": "255,255,255",
    "border": "217,221,230",
    "text": "26,32,48",
    "muted": "89,99,120",
    "accent": "67,80,216",
    "face": "23,115,196",
    "voice": "201,100,10",
    "both": "138,69,201",
    "yes": "15,125,73",
    "no": "197,48,62",
}
# Of middle lightness, so that they stand out from a light and from a dark page.
CYCLE = ("61,130,230", "221,127,27", "29,158,116", "154,104,224", "224,82,94", "27,160,184", "168,148,25", "212,99,173")
LEARNER_NAMES = {
    "none": "No learning (QBE)",
    "svm": "SVM",
    "background-svm": "Background SVM",
    "manifold-svm": "Manifold SVM",
    "gaussian": "Gaussian",
    "rocchio": "Move the query",
    "reweight": "Reweight",
}

Colour = str | int


def rgba(colour: Colour, opacity: float = 1) -> str:
    """A name in `PALETTE`, or a place in `CYCLE`, as plotly takes it."""
    red_green_blue = PALETTE[colour] if isinstance(colour, str) else CYCLE[colour % len(CYCLE)]
    return f"rgba({red_green_blue},{opacity})"


def escape(text: object) -> str:
    """Text in which plotly finds no markup, mathematics or template."""
    return html.escape(str(text), quote=False).replace("$", "&#36;").replace("%{", "&#37;{")


_RULE = rgba("muted", 0.6)
_AXIS = {"automargin": True, "zeroline": False, "hoverformat": ".4~r", "title": {"standoff": 6, "font": {"size": 12}}}
TEMPLATE = {
    "font": {"family": "Inter, system-ui, Arial, sans-serif", "size": 11.5, "color": rgba("muted")},
    "title": {"font": {"color": rgba("text")}, "x": 0.01, "y": 1, "yanchor": "top", "pad": {"t": 24}},
    "legend": {"orientation": "h", "y": 1.01, "yanchor": "bottom", "font": {"color": rgba("text"), "size": 11}},
    "hoverlabel": {"bgcolor": rgba("text"), "bordercolor": rgba("text"), "font": {"color": rgba("surface")}},
    "paper_bgcolor": rgba("surface"),
    "plot_bgcolor": rgba("surface"),
    "margin": {"t": 110},
    "modebar": {"remove": ["sendChartToCloud"]},  # also where plotly shows the figure by itself
    "xaxis": _AXIS | {"showgrid": False, "showline": True, "ticks": "outside", "tickcolor": _RULE, "linecolor": _RULE},
    "yaxis": _AXIS | {"gridcolor": rgba("border", 0.7), "ticklabelstandoff": 4},
}
