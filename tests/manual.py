"""Reading the manual's examples, and following a guide as its reader would."""

import io
import os
import re
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path

BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def blocks(page, language):
    return [code for kind, code in BLOCK.findall(page.read_text(encoding="utf-8")) if kind == language]


def followed(guide):
    """The guide's text with the output of now: in each `console` block, and in a `text` block after a Python one."""
    names, printed = {}, io.StringIO()

    def run(block):
        kind, code = block.groups()
        if kind == "python":
            printed.seek(0), printed.truncate()
            with redirect_stdout(printed):
                exec(compile(code, guide.name, "exec"), names)
        elif kind == "text":
            code = printed.getvalue()
        elif kind == "console":
            code = "".join(f"$ {command}\n{output_of(command)}" for command in re.findall(r"^\$ (.*)", code, re.M))
        return f"```{kind}\n{code}```"

    return BLOCK.sub(run, guide.read_text(encoding="utf-8"))


def output_of(command):
    """Without the folder that it runs in, which is another for each reader."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(command, shell=True, capture_output=True, text=True, env=os.environ | {"PATH": path})
    assert done.returncode == 0, done.stderr
    return done.stdout.replace(f"{Path.cwd().resolve()}{os.sep}", "")
