"""The manual's examples run, its commands exist and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest
import typer
from indexes import copy_clips

import personsearch as ps
from personsearch import cli, media

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def pages_with(language):
    return pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, language)], ids=lambda p: p.name)


@pages_with("python")
def test_python_examples_run(page, own, tmp_path, monkeypatch):
    """A page's blocks run in order, beside the files that they name. Blocks marked `py` need more than a test has."""
    monkeypatch.chdir(tmp_path)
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


def test_every_option_is_in_the_manual():
    manual = (ROOT / "docs" / "command-line.md").read_text(encoding="utf-8")
    for name, command in typer.main.get_command(cli.app).commands.items():
        options = [(option.secondary_opts or option.opts)[0] for option in command.params]
        assert not [word for word in [name, *options] if word.startswith("--") and word not in manual]
        assert f"personsearch {name}" in manual


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_pages_and_headings(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
