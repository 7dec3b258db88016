"""The manual's examples run, its commands exist and its links lead somewhere."""

import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from indexes import copy_clips
from manual import blocks, followed

import personsearch as ps
import personsearch_widgets
from personsearch import cli, media

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
GUIDES = sorted((ROOT / "docs" / "guides").glob("*.md"))
NUMBER = re.compile(r"[-+−]?\d+\.\d+")


def pages_with(language):
    pages = [page for page in PAGES if blocks(page, language) and (language, page in GUIDES) != ("python", True)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pages_with("python")
def test_python_examples_run(page, own, footage, tmp_path, monkeypatch):
    """A page's blocks run in order, beside the files that they name. Blocks marked `py` need more than a test has."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PERSONSEARCH_MODELS", str(footage.models))
    copy_clips(own, own.clips.sort_values("person").index[8:14], tmp_path / "videos")
    (tmp_path / "portrait.jpg").write_bytes(media.jpeg(list(media.frames(own.source(0)))[2].image()))
    (tmp_path / "interview.mp4").write_bytes(own.source(0).read_bytes())
    names = {"ps": ps, "collection": own}
    for code in blocks(page, "python"):
        exec(compile(code, page.name, "exec"), names)


@pages_with("sh")
def test_commands_have_only_arguments_that_exist(page):
    commands = typer.main.get_command(cli.app).commands
    for line in re.findall(r"(?:^|/)personsearch (\w.*)", "".join(blocks(page, "sh")).replace("\\\n", ""), re.M):
        name, *arguments = shlex.split(re.split(r" [>|&]", line)[0], comments=True)
        commands[name].make_context(name, arguments)


@pytest.mark.parametrize("guide", GUIDES, ids=lambda guide: guide.name)
def test_a_guide_gives_the_output_that_it_shows(guide, request, tmp_path, monkeypatch):
    """Processors round differently, so a measured number may be a little off."""
    monkeypatch.chdir(tmp_path)
    if guide.stem == "find-people":
        monkeypatch.setenv("PERSONSEARCH_MODELS", str(request.getfixturevalue("shared") / "models"))
    now, shown = followed(guide), guide.read_text(encoding="utf-8")
    assert NUMBER.sub("", now).split() == NUMBER.sub("", shown).split()
    numbers = [[float(number.replace("−", "-")) for number in NUMBER.findall(text)] for text in (now, shown)]
    assert numbers[0] == pytest.approx(numbers[1], abs=0.05)


def test_the_reference_has_every_command_and_option_with_its_help():
    tool = runpy.run_path(ROOT / "docs" / "tools" / "commands.py")
    written = tool["PAGE"].read_text(encoding="utf-8")
    for name, command in typer.main.get_command(cli.app).commands.items():
        section = written.partition(f"## `personsearch {name}`")[2].partition("\n## ")[0]
        assert command.help.split("\n")[0] in section
        for option in command.params:
            assert option.help and option.help.partition(" [")[0] in section, (name, option.name)


def test_the_site_builds_with_every_public_name_in_its_search(tmp_path):
    subprocess.run([sys.executable, "-m", "mkdocs", "build", "--site-dir", tmp_path], cwd=ROOT, check=True)
    found = (tmp_path / "search" / "search_index.json").read_text(encoding="utf-8")
    modules = ps, ps.evaluation, ps.figures, personsearch_widgets
    names = [name for module in modules for name in module.__all__ if callable(getattr(module, name))]
    assert not [name for name in [*names, "Collection.search", "Search.mark"] if f'.{name}"' not in found]


def test_every_script_that_the_manual_cites_is_there():
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES if page.name != "CHANGELOG.md")
    scripts = set(re.findall(r"[\w/]+\.(?:py|ipynb)\b", text)) - {"submitted/STUDENT/describe/describe.ipynb"}
    folders = "", "benchmarks", "personsearch", "personsearch/retrieval", "widgets"
    assert not [name for name in scripts if not any((ROOT / folder / name).exists() for folder in folders)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_pages_and_headings(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
