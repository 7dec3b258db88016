"""Time marks, people and new files on a large synthetic index of edited footage.

    PERSONSEARCH_SHARED=... python benchmarks/large_index.py [--clips 100000] [--keep FOLDER] [--people-only]

The index repeats the shots, tracks and turns of `drama`, each time with fresh noise on every vector. A third of the
repeats keep its cast, as a long series does. The others get a new cast every four repeats, by turning the vectors about
what all people share. Times of opening are those of a new process, with its imports.
"""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import numpy as np
from scipy.stats import ortho_group

import personsearch as ps
from personsearch.indexing.store.arrays import read_array
from personsearch.indexing.store.database import Database, columns
from personsearch.retrieval.arrays import unit

SHARED = Path(os.environ["PERSONSEARCH_SHARED"])
QUERIES = SHARED / "data" / "drama" / "queries"
NOISE, PAGE = 0.2, 45


def cast_of(repeat):
    return 0 if repeat % 3 == 0 else 1 + repeat // 6


@cache
def rotation(size, cast):
    return ortho_group.rvs(size, random_state=cast)


def common_part(source, name):
    """What all people share: as long as makes two strangers as alike as the encoder's are."""
    people = source.identifier.identities(source.space()).cast().profiles[name]
    return unit(people.mean.sum(axis=0)) * source.identifier.encoders[name].calibration.strangers ** 0.5


def vary(rows, common, repeat, random):
    if cast := cast_of(repeat):
        rows = common + (rows - common) @ rotation(len(common), cast)
    return unit(rows + NOISE * unit(random.standard_normal(rows.shape))).astype("<f4")


def grow(source, path, repeats):
    """Add these repeats of `source` to the index at `path`."""
    database, facts = Database.open_or_create(path), ", ".join(columns()["files"][2:])
    with source.contents.database.transaction(write=False) as read, database.transaction() as write:
        database.set_meta(**{key: source.contents.database.meta(key) for key in ("models", "segmenter", "title")})
        write.execute("INSERT OR IGNORE INTO folders VALUES (?)", (b"/archive",))
        common = {name: common_part(source, name) for name in ("face", "voice")}
        for repeat in repeats:
            random = np.random.default_rng(repeat)
            for file, content, *row in read.execute(f"SELECT id, hash, {facts} FROM files"):
                content, place = f"{content[:56]}{repeat:08}", f"/archive/{repeat}/{file}.mp4".encode()
                write.execute("INSERT INTO paths VALUES (?, 0, 0, ?)", (place, content))
                new = write.execute(f"INSERT INTO files VALUES (NULL, ?{', ?' * len(row)})", (content, *row)).lastrowid
                for name, count, data in read.execute("SELECT name, rows, data FROM arrays WHERE file = ?", (file,)):
                    if name in common:
                        data = vary(read_array(read, file, name, "<f4"), common[name], repeat, random).tobytes()
                    write.execute("INSERT INTO arrays VALUES (?, ?, 0, ?, ?)", (new, name, count, data))


def timed(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def python(*arguments):
    return timed(lambda: subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL))


def in_new_process(path, code):
    return python("-c", f"import sys, personsearch as ps; collection = ps.load(sys.argv[1]); {code}", path)


def marks(collection, earlier):
    """Seconds for one mark and the next page, for the lead and for a minor part, after so many `earlier` marks."""
    people, seconds = collection.gallery(), []
    for row in (0, 30):
        search, theirs = collection.search(int(people["clip"][row])), set(people["clips"][row])
        search.save(f"Someone {row} {earlier}")
        marked = search.page(earlier).index
        search.mark([clip for clip in marked if clip in theirs], [clip for clip in marked if clip not in theirs])
        clip = search.page(PAGE).index[0]
        for _ in range(5):
            started = time.perf_counter()
            search.mark(*([[clip], []] if clip in theirs else [[], [clip]]))
            clip = search.page(PAGE).index[0]
            seconds.append(time.perf_counter() - started)
        collection.forget(search.name)
    return f"{np.median(seconds):5.2f} s  (worst {max(seconds):.2f} s)"


def with_names(path, count=40):
    """What people's work costs once so many have a name, on a copy."""
    collection = ps.load(shutil.copy(path, path.with_name("named.psx")))
    *named, last = collection.gallery()["person"][: count + 1]
    for number, person in enumerate(named):
        collection.people.rename(person, f"Name {number}")
    print(f"With {count} names: naming one more       {timed(lambda: collection.people.rename(last, 'Ada')):5.2f} s")
    code = "collection.search(name='Ada').appearances()"
    print(f"  open, and a name's appearances     {in_new_process(collection.path, code):5.2f} s")
    print(f"  forgetting one                     {timed(lambda: collection.forget('Ada')):5.2f} s")
    for name in "Name 30", "Name 0":  # a minor part, and the lead
        files = collection.pieces(name)["file"].nunique()
        started = time.perf_counter()
        collection = collection.erase(name, bool)
        print(f"  erasing one in {files:5,} files         {time.perf_counter() - started:5.2f} s")


def with_one_new_file(path):
    """Seconds until the people are there. Empty files stand in for the others, which indexing does not read again."""
    database, videos = Database(Path(shutil.copy(path, path.with_name("grown.psx")))), path.with_name("videos")
    shutil.rmtree(videos, ignore_errors=True)
    videos.mkdir()
    with database.transaction() as connection:
        connection.execute("UPDATE folders SET path = ?", (bytes(videos),))
        for (row,) in connection.execute("SELECT rowid FROM paths").fetchall():
            (file := videos / f"{row}.mp4").touch()
            os.utime(file, (row, row))
            stamp = bytes(file), row * 10**9, row
            connection.execute("UPDATE paths SET path = ?, modified = ? WHERE rowid = ?", stamp)
    shutil.copy(QUERIES / "c1.mp4", videos)
    code = "import sys, personsearch as ps; ps.index(*sys.argv[1:3], models=sys.argv[3]).gallery()"
    return python("-c", code, videos, database.path, SHARED / "models")


def from_a_photo(path):
    options = "--appearances", "--models", SHARED / "models"
    return python("-m", "personsearch", "search", path, QUERIES / "c1.jpg", *options)


def own_vectors(clips):
    random = np.random.default_rng(0)
    person = random.permutation(clips) // 10
    face, voice = (
        random.standard_normal((clips // 10, size), "f4")[person] + 0.5 * random.standard_normal((clips, size), "f4")
        for size in (128, 192)
    )
    collection = ps.Collection.from_vectors(face, voice)
    seconds, groups = timed(collection.gallery), [person[clips] for clips in collection.gallery()["clips"]]
    pure, missing = np.mean([len(set(group)) == 1 for group in groups]), clips - sum(map(len, groups))
    found = f"{len(groups):,} groups, {pure:.2%} pure, {missing} clips left out"
    print(f"Gallery of {clips:7,} own vectors    {seconds:5.1f} s  {found}")
    return seconds


def measure(folder, clips, people_only):
    source = ps.index(SHARED / "data" / "drama" / "files", folder / "drama.psx", models=SHARED / "models")
    repeats = {name: -(-count // len(source)) for name, count in [("large", clips), ("small", clips // 10)]}
    for name, count in repeats.items():
        if not (kept := folder / f"{name}-{clips}.psx").exists():
            grow(source, kept, range(count))
        shutil.copy(kept, folder / f"{name}.psx")
    path = folder / "large.psx"
    seconds = in_new_process(path, "collection.identifier.identities(collection.space()).cast()")
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6
    large = ps.load(path)
    print(f"{len(large):,} clips in {len(large.recordings):,} files")
    print(f"Open, and find the people            {seconds:5.1f} s  {peak:.1f} GB")
    if people_only:
        return
    for code in ("gallery()", "timeline()", "search(0).page()"):
        print(f"Open, and {code:27}{in_new_process(path, f'collection.{code}'):5.2f} s")
    print(f"A mark and the next page             {marks(large, PAGE)}")
    print(f"The same after 5,000 marks, a tenth  {marks(ps.load(folder / 'small.psx'), 5000)}")
    print(f"From a photo to appearances, a tenth {from_a_photo(folder / 'small.psx'):5.2f} s")
    print(f"One new file, until its people       {with_one_new_file(path):5.2f} s")
    with_names(path)
    grow(source, path, [repeats["large"]])
    print(f"Open with {len(source)} new clips, and gallery() {in_new_process(path, 'collection.gallery()'):5.2f} s")
    print(f"{own_vectors(2 * clips) / own_vectors(clips // 5):.1f} times as long for ten times as many")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--clips", type=int, default=100_000)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the indexes for the next run")
    parser.add_argument("--people-only", action="store_true", help="stop when the people have been found")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measure(arguments.keep or Path(folder), arguments.clips, arguments.people_only)


if __name__ == "__main__":
    main()
