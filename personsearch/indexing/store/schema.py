"""The tables of an index, and the ids of what users put into them."""

import itertools
import secrets
import time

FORMAT_VERSION = 3
APPLICATION_ID = 0x50535831  # "PSX1"

ANALYSIS = """
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE folders (path BLOB PRIMARY KEY);
CREATE TABLE paths (path BLOB PRIMARY KEY, size INTEGER, modified INTEGER, hash TEXT NOT NULL);
CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT, hash TEXT NOT NULL, split TEXT, detector TEXT, models TEXT,
    duration REAL, frame_rate TEXT, timecode TEXT, has_video INTEGER, has_audio INTEGER, problem TEXT,
    segmenter TEXT
);
CREATE TABLE arrays (
    file INTEGER REFERENCES files ON DELETE CASCADE, name TEXT, part INTEGER, rows INTEGER, data BLOB,
    PRIMARY KEY (name, file, part)
);
CREATE INDEX arrays_by_file ON arrays (file);
CREATE TABLE details (
    file INTEGER REFERENCES files ON DELETE CASCADE, name TEXT, number INTEGER, data BLOB,
    PRIMARY KEY (file, name, number)
);
CREATE TABLE labels (hash TEXT NOT NULL, start REAL, end REAL, person TEXT NOT NULL, session TEXT, others TEXT);
CREATE INDEX labels_by_file ON labels (hash);
"""
RECORDINGS = """
CREATE INDEX files_by_hash ON files (hash);
CREATE TABLE recordings (id TEXT, hash TEXT, shift REAL NOT NULL, PRIMARY KEY (hash, id));
CREATE INDEX recordings_by_id ON recordings (id);
CREATE TABLE signatures (hash TEXT PRIMARY KEY, duration REAL, loudness BLOB, brightness BLOB);
CREATE TABLE erasures (
    recording TEXT NOT NULL, start REAL, end REAL, x REAL, y REAL, width REAL, height REAL, is_spared INTEGER
);
CREATE INDEX erasures_by_recording ON erasures (recording);
"""
PEOPLE = """
CREATE TABLE people (id TEXT PRIMARY KEY, name TEXT, label TEXT, hidden INTEGER, merged_into TEXT);
CREATE TABLE marks (
    id TEXT PRIMARY KEY, person TEXT, is_example INTEGER, clip INTEGER, face INTEGER, voice INTEGER,
    recording TEXT, start REAL, end REAL, moment REAL, x REAL, y REAL, width REAL, height REAL
);
CREATE INDEX marks_by_person ON marks (person);
CREATE TABLE descriptions (
    mark TEXT PRIMARY KEY REFERENCES marks ON DELETE CASCADE, models TEXT, face BLOB, voice BLOB, template BLOB,
    mfcc BLOB, face_quality REAL, voice_quality REAL, poster BLOB, narrowband REAL
);
CREATE TABLE steps (number INTEGER PRIMARY KEY AUTOINCREMENT, what TEXT, is_undone INTEGER);
CREATE TABLE changes (
    step INTEGER REFERENCES steps ON DELETE CASCADE, kind TEXT, id TEXT, before TEXT, after TEXT,
    PRIMARY KEY (step, kind, id)
);
CREATE INDEX changes_by_id ON changes (id);
"""
SCHEMA = f"""
PRAGMA page_size = 8192;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
{ANALYSIS}{RECORDINGS}{PEOPLE}"""

_made = itertools.count()


def new_id() -> str:
    """An id that nothing in any index has. Ids sort in the order in which they were made."""
    return f"{time.time_ns():016x}{next(_made) % 16**6:06x}{secrets.token_hex(5)}"
