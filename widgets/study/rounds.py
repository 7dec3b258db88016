"""A study's rounds: one user's scored, the simulated user's played, and everybody's as a table and as curves."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

import personsearch as ps
from personsearch import evaluation
from personsearch.figures import parts

from .board import SIMULATED, Study

MEASURES = {"ap": "Average precision", "nar": "Average rank, 0 is best"}
Record = dict[str, Any]


def scored(search: ps.Search) -> list[Record]:
    """A record for each round from 0: the clips shown and marked, the mistakes, and AP and NAR under both protocols."""
    truth = evaluation.answers(search)
    assert truth is not None
    records: list[Record] = [{"round": 0, "shown": [], "relevant": [], "irrelevant": []}]
    for number, step in enumerate(search.rounds, 1):
        yes, no = list(step.relevant), list(step.irrelevant)
        records.append({"round": number, "shown": list(step.shown), "relevant": yes, "irrelevant": no})
        records[-1] |= {"wrong_yes": int((~truth[yes]).sum()), "wrong_no": int(truth[no].sum())}
        records[-1]["overlooked"] = int(truth[list({*step.shown} - {*yes, *no})].sum())
    for protocol in ("paper", "strict"):
        rows = evaluation.history(search, protocol)
        rows = rows[rows["learning"] & (rows["modality"] == search.modality)]
        for record, row in zip(records, rows.to_dict("records"), strict=True):
            record |= {f"{measure}_{protocol}": float(row[measure]) for measure in MEASURES}
    return records


def simulated(study: Study, collection: ps.Collection) -> list[Record]:
    """The paper's user, who marks every clip that the study's pages show, and is never wrong."""
    search = study.search(collection)
    for _ in range(study.rounds):
        if len(page := search.page(None, study.folder, study.file)):
            search.mark(*evaluation.simulated_marks(search, page.index))
    return scored(search)


def table(study: Study, users: Mapping[str, Sequence[Record]]) -> pd.DataFrame:
    """A row for each round of each user. Clip ids are separated by spaces, and `seconds` is what the round took."""
    rows = pd.DataFrame([{"user": user} | record for user, records in users.items() for record in records])
    rows = rows.reindex(columns=rows.columns.union(["time", "answers_hidden", "wrong_yes", "wrong_no", "overlooked"]))
    rows["seconds"] = rows.groupby("user")["time"].diff().round(1)  # the time of day could tell who it was
    for name in ("shown", "relevant", "irrelevant"):
        rows[name] = rows[name].map(lambda clips: " ".join(map(str, clips)))
    counts = dict.fromkeys(["wrong_yes", "wrong_no", "overlooked"], "Int64")
    scores = [f"{measure}_{protocol}" for protocol in ("paper", "strict") for measure in MEASURES]
    columns = ["user", "round", "seconds", *scores, *counts, "answers_hidden", "shown", "relevant", "irrelevant"]
    asked = {name: getattr(study, name) for name in ("query", "modality", "features")}
    rows = rows[columns].astype(counts).assign(**asked, settings=" ".join(study.settings.split()))
    rows.insert(0, "study", study.number)
    return rows


def curves(rows: pd.DataFrame, measure: str, protocol: str) -> parts.Figure:
    """Each visitor faintly, their mean, and the simulated user."""
    column, visitors = f"{measure}_{protocol}", rows[rows["user"] != SIMULATED]
    own, drawn = rows[rows["user"] == SIMULATED], []
    if len(visitors):
        each = visitors.pivot(index="round", columns="user", values=column)
        apart = each.reindex([*each.index, np.nan])  # one trace, with a gap between two visitors
        x = np.tile(apart.index, each.shape[1])
        drawn.append(parts.line(x, apart.T, "Each visitor", "muted", mode="lines", opacity=0.4, line_width=1))
        tips = [f"Mean of {count}" for count in each.count(axis="columns")]
        drawn.append(parts.line(each.index, each.mean(axis="columns"), "The class", "accent", tips=tips, line_width=3))
    drawn.append(parts.line(own["round"], own[column], "Simulated user", "voice", line_dash="dash"))
    y = parts.axis(measure.upper(), (0, 1.02) if measure == "ap" else None, rangemode="tozero")
    return parts.figure(*drawn, x=parts.axis("Round", dtick=1), y=y)
