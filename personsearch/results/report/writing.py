"""The report's files: index.html, and a folder beside it with its tables, pictures, excerpts and scripts."""

import json
import shutil
import tempfile
from datetime import date
from importlib import resources
from pathlib import Path
from typing import Any

import pandas as pd

from personsearch import tables
from personsearch.errors import InputError
from personsearch.features.catalogue import Catalogue
from personsearch.progress import Progress, Warn, in_threads, warn_of
from personsearch.results.report import evidence
from personsearch.results.report.findings import Findings
from personsearch.version import __version__

HERE = Path(__file__).parent
PAGE, FILES = "index.html", "report-files"
PLOTLY = "package_data/plotly.min.js"
SIGNATURE = '<meta name="generator" content="personsearch report">'  # by which an earlier report is known
WARNING = (
    "This report holds people’s faces and voices. Share it only with those who may see them, and delete it when it is "
    "no longer needed."
)
EXCERPT_SIDE = 426  # pixels
MOST_PORTRAITS = 1000


def write(
    catalogue: Catalogue, findings: Findings, folder: Path, minutes: float, progress: Progress | None, warn: Warn
) -> Path:
    """An earlier report in the `folder` is replaced, once the new one is whole. Nothing else there is touched."""
    _check_is_free(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".report-", dir=folder) as draft:
        (files := Path(draft, FILES)).mkdir()
        chosen = evidence.choose(findings.stretches, findings.hidden, 60 * minutes)
        excerpts = _write_excerpts(catalogue, chosen, files, progress, warn)
        _write_tables(catalogue, findings, files)
        data = json.dumps(_data(catalogue, findings, excerpts), separators=(",", ":"))
        (files / "data.js").write_text(f"const DATA = {data};\n", encoding="utf-8")
        for asset in HERE / "report.js", HERE / "report.css", resources.files("plotly") / PLOTLY:
            (files / asset.name).write_bytes(asset.read_bytes())
        page = _page(catalogue, findings, _write_portraits(catalogue, findings, files))
        Path(draft, PAGE).write_text(page, encoding="utf-8", errors="replace")

        shutil.rmtree(folder / FILES, ignore_errors=True)  # it may show someone who has been hidden since
        for name in FILES, PAGE:
            Path(draft, name).replace(folder / name)
    warn(WARNING)
    return folder / PAGE


def _check_is_free(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. A report needs a folder.")
    is_earlier_report = (folder / PAGE).is_file() and SIGNATURE.encode() in (folder / PAGE).read_bytes()
    for name in PAGE, FILES:
        if (folder / name).exists() and not is_earlier_report:
            raise InputError(f"{folder / name} exists, and is not a report's. Choose another folder.")


def _write_excerpts(
    catalogue: Catalogue, chosen: pd.DataFrame, files: Path, progress: Progress | None, warn: Warn
) -> pd.DataFrame:
    """Returns those that could be made. Each is named after its stretch's number."""
    from personsearch import media

    def write_one(row: Any) -> str:
        start = catalogue.picture(row.clip) or row.start
        try:
            video = media.preview(catalogue.recording(row.file), start, row.end, EXCERPT_SIDE, small=True)
        except InputError as error:
            return str(error)
        (files / f"{row.Index}.mp4").write_bytes(video)
        return ""

    problems = list(in_threads(write_one, list(chosen.itertuples()), "Making the excerpts", progress))
    warn_of(filter(None, problems), "Some recordings have no excerpt in the report.", warn)
    return chosen.loc[[not problem for problem in problems]]


def _write_tables(catalogue: Catalogue, findings: Findings, files: Path) -> None:
    columns = ["person", "file", "start", "end", "seen", "heard", "score", "status"]
    by_name = {"totals": findings.totals, "appearances": findings.appearances[columns], "together": findings.companions}
    for name, table in by_name.items():
        if "file" in table:
            table = table.assign(file=table["file"].map(catalogue.shared_names))
        (files / f"{name}.csv").write_bytes(tables.as_saved(tables.to_csv(table.round(3))))


def _write_portraits(catalogue: Catalogue, findings: Findings, files: Path) -> set[int]:
    """Returns the places of the people who have one."""
    faces = findings.people["face"].reset_index(drop=True).dropna()[:MOST_PORTRAITS]
    for place, clip in faces.items():
        (files / f"person-{place}.jpg").write_bytes(catalogue.poster(int(clip)))
    return set(faces.index)


def _data(catalogue: Catalogue, findings: Findings, excerpts: pd.DataFrame) -> dict[str, Any]:
    """Tables as lists of rows, in which a person and a file are their places in `people` and `files`."""
    people, files = pd.Index(findings.people["person"]), pd.Index(findings.totals["file"].sort_values().unique())

    def rows(table: pd.DataFrame, *columns: str) -> dict[str, Any]:
        places = {"person": people, "other": people, "file": files}
        numbered = table.assign(
            **{name: places[name].get_indexer(pd.Index(table[name])) for name in places if name in table}
        )
        return dict(json.loads(numbered[list(columns)].to_json(orient="split", index=False, double_precision=3)))

    stretches = findings.stretches.assign(confirmed=findings.stretches["status"] == "confirmed")
    stretches = stretches.astype(dict.fromkeys(["seen", "heard", "confirmed"], int))
    return {
        "people": people.tolist(),
        "files": [
            {"name": catalogue.shared_names[file], "duration": catalogue.recordings["duration"][file]} for file in files
        ],
        "totals": rows(findings.totals, "person", "file", "seen", "heard"),
        "companions": rows(findings.companions, "person", "other", "seconds", "recordings"),
        "stretches": rows(stretches, "person", "other", "file", "start", "end", "seen", "heard", "confirmed", "score"),
        "excerpts": {row.Index: _excerpt(catalogue, row) for row in excerpts.itertuples()},
    }


def _excerpt(catalogue: Catalogue, row: Any) -> dict[str, Any]:
    """Its times, and where the person's face is, with the seconds of the excerpt for which that holds."""
    excerpt = {"start": round(row.start, 3), "end": round(row.end, 3)}
    if row.seen and (box := catalogue.box(row.clip)):
        times = catalogue.clips.loc[row.clip, ["start", "end"]] - row.start
        excerpt |= {"box": [round(side, 3) for side in box], "boxed": [round(time, 3) for time in times]}
    return excerpt


def _page(catalogue: Catalogue, findings: Findings, with_portrait: set[int]) -> str:
    import jinja2

    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(HERE), autoescape=True, trim_blocks=True)
    environment.filters["duration"] = tables.length
    counts = pd.crosstab(findings.appearances["person"], findings.appearances["status"])
    counts = counts.reindex(index=findings.people["person"], columns=["confirmed", "suggested"], fill_value=0)
    counts["recordings"] = findings.totals["person"].value_counts().reindex(counts.index, fill_value=0)
    return environment.get_template("index.html.j2").render(
        signature=SIGNATURE,
        files=FILES,
        warning=WARNING,
        title=catalogue.contents.database.meta("title"),
        today=date.today().isoformat(),
        version=__version__,
        recordings=catalogue.recordings,
        people=findings.people.join(counts, on="person").to_dict("records"),
        with_portrait=with_portrait,
        checks=findings.checks,
    )
