"""Who speaks when, as a table and as RTTM."""

from collections import Counter

import numpy as np
import pandas as pd

from personsearch.identity import NOBODY, Cast
from personsearch.indexing.store.contents import Contents

PLAUSIBLE = 0.1  # the probability that a doubtful sound is someone's voice, from which it counts as speech
BREATH = 1.0  # seconds between two turns of one speaker that make them one


def speaker_turns(contents: Contents, cast: Cast) -> pd.DataFrame:
    """A voice too brief to be sure of goes to its likeliest speaker, or else gets a label of its own.

    A sound that is more likely a bark or a cry than speech is left out, unless it has someone's voice.
    """
    is_known = cast.certainty["voice"] >= PLAUSIBLE if "voice" in cast.person else False
    is_doubtful = contents.turns["confidence"] < 0.5
    clips = np.flatnonzero((contents.clips["turn"] >= 0) & (is_known | ~is_doubtful))
    person = cast.person["voice"][clips] if "voice" in cast.person else np.full(len(clips), NOBODY)
    columns = {edge: contents.turns[edge][clips] for edge in ("start", "end")}
    turns = pd.DataFrame(
        {"file": contents.files["file"].array.take(contents.file[clips]), **columns, "speaker": person}
    )
    turns = turns.drop_duplicates().sort_values(["file", "start"], ignore_index=True)
    turns["speaker"] = turns["speaker"].mask(turns["speaker"] == NOBODY, -1 - turns.index).factorize()[0] + 1
    speaker = turns.groupby(["file", "speaker"])
    apart = ~(turns["start"] - speaker["end"].shift() <= BREATH)
    joined = turns.groupby(["file", "speaker", apart.groupby(speaker.ngroup()).cumsum().rename("turn")])
    turns = joined.agg({"start": "min", "end": "max"}).reset_index().sort_values(["file", "start"], ignore_index=True)
    return turns[["file", "start", "end"]].assign(speaker=[f"speaker{number}" for number in turns["speaker"]])


def as_rttm(turns: pd.DataFrame) -> str:
    """A file's id is its name without white space or extension, or with a number too where two would be the same."""
    from personsearch.voice import rttm

    ids = {file: "_".join((file.rpartition(".")[0] or file).split()) for file in turns["file"].unique()}
    shared, taken = Counter(ids.values()), set(ids.values())
    for file, plain in ids.items():
        number = 1
        while shared[plain] > 1 and ids[file] in taken:
            ids[file], number = f"{plain}-{number}", number + 1
        taken.add(ids[file])
    rows = turns.sort_values("file", kind="stable")[["file", "start", "end", "speaker"]].itertuples(index=False)
    return "".join(rttm(ids[file], [(start, end)], [speaker]) for file, start, end, speaker in rows)
