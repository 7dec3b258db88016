"""Who speaks when, as a table and as RTTM."""

from collections import Counter

import numpy as np
import pandas as pd

from personsearch.identity import NOBODY, Cast
from personsearch.indexing.store.contents import Contents
from personsearch.results.intervals import joined
from personsearch.tables import printable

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
    speaker = turns["speaker"].mask(turns["speaker"] == NOBODY, -1 - turns.index.to_numpy())
    turns["speaker"] = speaker.factorize()[0] + 1
    turns = joined(turns, ["speaker"], BREATH).sort_values(["file", "start"], ignore_index=True)
    labels = [f"speaker{number}" for number in turns["speaker"]]
    return turns[["file", "start", "end"]].assign(speaker=labels)


def as_rttm(turns: pd.DataFrame) -> str:
    """A file's id is its name without the extension. White space parts the fields, so it becomes an underscore."""
    from personsearch.voice import rttm

    files = _distinct({file: file.rpartition(".")[0] or file for file in turns["file"].unique()})
    speakers = _distinct({speaker: speaker for speaker in turns["speaker"].unique()})
    rows = turns.sort_values(["file", "start"])[["file", "start", "end", "speaker"]].itertuples(index=False)
    return "".join(rttm(files[file], [(start, end)], [speakers[speaker]]) for file, start, end, speaker in rows)


def _distinct(texts: dict[str, str]) -> dict[str, str]:
    """Each text without white space, and with a number too where two would then be the same."""
    ids = {key: "_".join(printable(text).split()) for key, text in texts.items()}
    uses = Counter(ids.values())
    taken = set(ids.values())
    for key, plain in ids.items():
        if uses[plain] > 1:
            number = 1
            while f"{plain}-{number}" in taken:
                number += 1
            ids[key] = f"{plain}-{number}"
            taken.add(ids[key])
    return ids
