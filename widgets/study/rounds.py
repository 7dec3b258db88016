"""A study's rounds: one user's scored, the simulated user's played, and everybody's as a table and as curves."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

import personsearch as ps
from personsearch import evaluation
from personsearch.evaluation.live import LIVE_PROTOCOLS
from personsearch.figures import parts

from .board import SIMULATED, Study

MEASURES = {"ap": "Average precision", "nar": "Average rank, 0 is best"}
MISTAKES = ("wrong_yes", "wrong_no", "overlooked")
CLIP_LISTS = ("shown", "relevant", "irrelevant")
Record = dict[str, Any]


def scored(search: ps.Search) -> list[Record]:
    """A record for each round from 0: the clips shown and marked, the mistakes, and AP and NAR under both protocols."""
    truth = evaluation.answers(search)
    assert truth is not None
    records: list[Record] = [{"round": 0, "shown": [], "relevant": [], "irrelevant": []}]
    seen_before: set[int] = set()  # a clip that is passed over comes again, and counts only the first time
    for number, step in enumerate(search.rounds, 1):
        relevant, irrelevant = list(step.relevant), list(step.irrelevant)
        passed_over = list(set(step.shown) - {*relevant, *irrelevant} - seen_before)
        seen_before |= set(step.shown)
        records.append(
            {
                "round": number,
                "shown": list(step.shown),
                "relevant": relevant,
                "irrelevant": irrelevant,
                "wrong_yes": int((~truth[relevant]).sum()),
                "wrong_no": int(truth[irrelevant].sum()),
                "overlooked": int(truth[passed_over].sum()),
            }
        )
    for protocol in LIVE_PROTOCOLS:
        rows = evaluation.history(search, protocol)
        rows = rows[rows["learning"] & (rows["modality"] == search.modality)]
        for record, row in zip(records, rows.to_dict("records"), strict=True):
            record |= {f"{measure}_{protocol}": float(row[measure]) for measure in MEASURES}
    return records


def is_finished(study: Study, search: ps.Search) -> bool:
    """After the last round, or when no clip is left to mark."""
    is_left = search.collection.catalogue.within(study.folder) & search.collection.catalogue.within(study.file)
    is_left[[study.query, *search.marks_after(len(search.rounds))]] = False
    return len(search.rounds) >= study.rounds or not is_left.any()


def simulated(study: Study, collection: ps.Collection) -> list[Record]:
    """The paper's user, who marks every clip that the study's pages show, and is never wrong."""
    search = study.search(collection)
    for _ in range(study.rounds):
        page = search.page(None, study.folder, study.file)
        if len(page):
            search.mark(*evaluation.simulated_marks(search, page.index))
    return scored(search)


def table(study: Study, users: Mapping[str, Sequence[Record]]) -> pd.DataFrame:
    """A row for each round of each user. Clip ids are separated by spaces, and `seconds` is what the round took."""
    rows = pd.DataFrame([{"user": user} | record for user, records in users.items() for record in records])
    rows = rows.reindex(columns=rows.columns.union(["time", "answers_hidden", *MISTAKES]))  # even if no record has them
    rows["seconds"] = rows.groupby("user")["time"].diff().round(1)  # the time of day could tell who it was
    for name in CLIP_LISTS:
        rows[name] = rows[name].map(lambda clips: " ".join(map(str, clips)))

    scores = [f"{measure}_{protocol}" for protocol in LIVE_PROTOCOLS for measure in MEASURES]
    columns = ["user", "round", "seconds", *scores, *MISTAKES, "answers_hidden", *CLIP_LISTS]
    rows = rows[columns].astype(dict.fromkeys(MISTAKES, "Int64"))
    settings_on_one_line = " ".join(study.settings.split())
    rows = rows.assign(
        rounds=study.rounds,
        query=study.query,
        modality=study.modality,
        features=study.features,
        settings=settings_on_one_line,
    )
    rows.insert(0, "study", study.number)
    return rows


def curves(rows: pd.DataFrame, measure: str, protocol: str) -> parts.Figure:
    """Each visitor faintly, their mean, and the simulated user."""
    column = f"{measure}_{protocol}"
    visitors = rows[rows["user"] != SIMULATED]
    simulated_user = rows[rows["user"] == SIMULATED]
    drawn = []
    if len(visitors):
        scores = visitors.pivot(index="round", columns="user", values=column)  # (rounds, visitors)
        with_gaps = scores.reindex([*scores.index, np.nan])  # one trace, with a gap between two visitors
        x = np.tile(with_gaps.index, scores.shape[1])
        drawn.append(parts.line(x, with_gaps.T, "Each visitor", "muted", mode="lines", opacity=0.4, line_width=1))
        mean = scores.mean(axis="columns")
        tips = [f"Mean of {count}" for count in scores.count(axis="columns")]
        drawn.append(parts.line(scores.index, mean, "The class", "accent", tips=tips, line_width=3))
    drawn.append(
        parts.line(simulated_user["round"], simulated_user[column], "Simulated user", "voice", line_dash="dash")
    )
    y = parts.axis(measure.upper(), (0, 1.02) if measure == "ap" else None, rangemode="tozero")
    return parts.figure(*drawn, x=parts.axis("Round", dtick=1), y=y)
