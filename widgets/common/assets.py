"""A widget's script and style, each with what it imports: a widget sends the browser one text of each."""

import re
from importlib.resources import files
from pathlib import Path

ROOT = Path(__file__).parents[1]
PLOTLY = Path(str(files("plotly"))) / "package_data" / "plotly.min.js"


def script(path: str | Path) -> str:
    """The module at `path`, with each `import { a } from "./b.js"` replaced by that module in a scope of its own."""

    def inline(found: re.Match[str]) -> str:
        names, imported = found.groups()
        module = re.sub(r"^export ", "", script(file.parent / imported), flags=re.MULTILINE)
        return f"const {names} = (() => {{\n{module}\nreturn {names};\n}})();"

    file = ROOT / path
    return re.sub(r'import ({.+}) from "(.+)";', inline, file.read_text(encoding="utf-8"))


def style(path: str | Path) -> str:
    """The style sheet at `path`, with each `@import` replaced by that sheet."""
    file = ROOT / path
    return re.sub(r'@import "(.+)";', lambda found: style(file.parent / found[1]), file.read_text(encoding="utf-8"))
