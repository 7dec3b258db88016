"""Writes the command-line reference from the commands' own help, with Typer's generator."""

import html
import re
import subprocess
import sys
from pathlib import Path

PAGE = Path(__file__).parents[1] / "reference" / "command-line.md"
HEAD = """# Command line

This page is generated from the commands' `--help`. Results go to standard output, and progress and messages to standard
error. The exit status is 1 for input that cannot be used, 2 for a wrong command or option, and 130 after Ctrl-C.
Indexing that skips some files exits with 0. `personsearch --version` prints the version.

"""


def reference() -> str:
    command = [sys.executable, "-m", "typer", "personsearch.cli", "utils", "docs", "--name", "personsearch"]
    text = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    commands = html.unescape(text[text.index("## `personsearch ") :])
    return HEAD + re.sub(r"\* `--help`.*\n", "", commands).replace("**Options**:\n\n\n", "").strip() + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
