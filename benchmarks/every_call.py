"""Every call of the Python manual and every command that takes an index, on a copy of each index that is given.

    python benchmarks/every_call.py INDEX... --example FILE

The calls run in this order in one process, so each finds what those before it have computed. Each command is a new
process. The experiments need labels, and are left out of an index that has none.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

import personsearch as ps
from personsearch import figures

CALLS = """
c = ps.load(path)
c.clips, c.recordings
s = c.search(0)
page = s.page()
s.mark(page.index[:3], page.index[3:])
s.page()
s.ranking()
s.hold({int(s.page(1).index[0]): True})
s.undo()
s.replay()
found = s.appearances()
s.mark_stretch(*found.iloc[-1][["file", "start", "end"]], relevant=True)
s.configure(modality="face")
s.configure(modality="both", learner="svm", fusion="sum")
s.configure(learner="gaussian", fusion="early")
c.search(0, features="paper").page()
c.search(0, fusion="weighted", dimensions=20).page()
c.search(example).page()
s.save("Ada")
s.refresh()
s = c.search(name="Ada")
[s.export(kind) for kind in ("csv", "json", "vtt", "otio")]
people = c.gallery()["person"]
c.timeline()
c.turns
c.pieces(people[0])
c.together(people[0], people[1], within=5)
questions = c.questions()
c.answer(questions[0], same=False), c.gallery()
c.rename(people[2], "Grace"), c.gallery()
c.merge(people[3], into="Grace"), c.gallery()
c.take_out("Grace", c.pieces("Grace")["clip"][0]), c.gallery()
c.hide(people[4]), c.gallery()
c.undo(), c.gallery()
c.export("csv")
c.export("rttm")
c.export("eaf", file=c.clips["file"][0])
c.totals()
c.companions()
c.lines()
c.report(path.with_name("report"), evidence=0, warn=len)
c.add_people(c.save_people(path.with_name("all.people")))
c.poster(0), c.box(0)
c.preview(0)
c.templates(), c.mfccs()
c.verify(s.confirmed[:3])
c.with_features("mine", face=c.vectors("face")).search(0).page()
c.subset(range(len(c) // 2)).search(0).page()
c.changed(), c.reload()
c.save(path.with_name("copy.psx"))
table = ps.evaluate(c, rounds=3, page=10)
figures.rounds(table)
c.forget("Ada")
"""
COMMANDS = """
--help
search INDEX 0
search INDEX EXAMPLE
search INDEX Grace
export INDEX --format csv
timeline INDEX --format csv
turns INDEX
totals INDEX
people INDEX
verify INDEX Grace
evaluate INDEX --rounds 3 --page 10
check INDEX
people INDEX --erase Grace --yes
"""


def seconds(work, *arguments, **options):
    """NaN for what this index cannot do."""
    started = time.perf_counter()
    try:
        work(*arguments, **options)
    except (ps.InputError, NameError, subprocess.CalledProcessError) as error:
        print(f"Left out: {error}", file=sys.stderr)
        return float("nan")
    return time.perf_counter() - started


def measure(index, example):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(shutil.copy(index, folder))
        names, words = (
            {"ps": ps, "figures": figures, "path": path, "example": example},
            {"INDEX": path, "EXAMPLE": example},
        )
        times = {line: seconds(exec, line, names) for line in CALLS.strip().splitlines()}
        for line in COMMANDS.strip().splitlines():
            command = [sys.executable, "-m", "personsearch", *(words.get(word, word) for word in line.split())]
            times[f"personsearch {line}"] = seconds(subprocess.run, command, check=True, capture_output=True)
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("indexes", nargs="+", type=Path)
    parser.add_argument("--example", type=Path, required=True, help="a photo or a video to ask with")
    arguments = parser.parse_args()
    table = pd.DataFrame({index.stem: measure(index, arguments.example) for index in arguments.indexes})
    print(table.to_string(float_format="{:.2f}".format, na_rep="-"))


if __name__ == "__main__":
    main()
