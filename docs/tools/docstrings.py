"""Gives the docstrings, which are written to be read as plain text, the markup that the site needs."""

import re

import griffe

ARGUMENT = re.compile(r"^(\w+(?:, \w+)*): +", re.MULTILINE)  # as in "start, end: the seconds to use."


def as_markdown(paragraph: str) -> str:
    if paragraph.startswith(">>>"):
        return f"```pycon\n{paragraph}\n```"
    return ARGUMENT.sub(r"- **\1**: ", paragraph) if ARGUMENT.match(paragraph) else paragraph


class PlainDocstrings(griffe.Extension):
    def on_instance(self, *, obj: griffe.Object, **_: object) -> None:
        if obj.docstring:
            obj.docstring.value = "\n\n".join(map(as_markdown, obj.docstring.value.split("\n\n")))
