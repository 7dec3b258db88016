"""Who speaks when, as a table and as RTTM."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd

from personsearch.identity import NOBODY, Cast
from personsearch.indexing.store.contents import Contents

PLAUSIBLE = 0.1  # the probability that a doubtful sound is someone's voice, from which it counts as speech
LIKELY_SPEECH = 0.5  # the probability that a sound is speech, under which it is doubtful
BREATH = 1.0  # seconds between two turns of one speaker that make them one


def speaker_turns(contents: Contents, cast: Cast) -> pd.DataFrame:
    """A voice too brief to be sure of goes to its likeliest speaker, or else gets a label of its own.

    A sound that is more likely a bark or a cry than speech is left out, unless it has someone's voice.
    """
    is_speech = ~(contents.turns["confidence"] < LIKELY_SPEECH)  # also where that was not measured, and is NaN
    has_voices = "voice" in cast.person
    if has_voices:
        is_speech |= cast.certainty["voice"] >= PLAUSIBLE
    clips = np.flatnonzero((contents.clips["turn"] >= 0) & is_speech)
    columns = {
        "file": contents.files["file"].array.take(contents.file[clips]),
        "start": contents.turns["start"][clips],
        "end": contents.turns["end"][clips],
        "speaker": cast.person["voice"][clips] if has_voices else np.full(len(clips), NOBODY),
    }
    turns = pd.DataFrame(columns).drop_duplicates().sort_values(["file", "start"], ignore_index=True)

    # Each turn of nobody gets a negative number of its own. Then speakers count from 1, as they first speak.
    speaker = turns["speaker"].mask(turns["speaker"] == NOBODY, -1 - turns.index)
    turns["speaker"] = speaker.factorize()[0] + 1
    turns = _joined_over_breaths(turns)
    labels = [f"speaker{number}" for number in turns["speaker"]]
    return turns[["file", "start", "end"]].assign(speaker=labels)


def _joined_over_breaths(turns: pd.DataFrame) -> pd.DataFrame:
    by_speaker = turns.groupby(["file", "speaker"])
    pause = turns["start"] - by_speaker["end"].shift()  # NaN before a speaker's first turn
    starts_anew = ~(pause <= BREATH)
    turn = starts_anew.groupby(by_speaker.ngroup()).cumsum().rename("turn")
    joined = turns.groupby(["file", "speaker", turn]).agg({"start": "min", "end": "max"})
    return joined.reset_index().sort_values(["file", "start"], ignore_index=True)


def as_rttm(turns: pd.DataFrame) -> str:
    """A file's id is its name without white space or extension, or with a number too where two would be the same."""
    from personsearch.voice import rttm

    ids = _file_ids(turns["file"].unique())
    rows = turns.sort_values("file", kind="stable")[["file", "start", "end", "speaker"]].itertuples(index=False)
    return "".join(rttm(ids[file], [(start, end)], [speaker]) for file, start, end, speaker in rows)


def _file_ids(files: Iterable[str]) -> dict[str, str]:
    ids = {}
    for file in files:
        stem = file.rpartition(".")[0] or file
        ids[file] = "_".join(stem.split())

    uses = Counter(ids.values())
    taken = set(ids.values())
    for file, plain in ids.items():
        if uses[plain] > 1:
            number = 1
            while f"{plain}-{number}" in taken:
                number += 1
            ids[file] = f"{plain}-{number}"
            taken.add(ids[file])
    return ids
