"""Takes the manual's pictures, which show the synthetic cast alone. It needs Chromium and the neural models."""

import os
import sys
import tempfile
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(DOCS.parent / "tests"))
from browsing import chromium, demo, drawn, press, results, visit  # noqa: E402
from manual import blocks  # noqa: E402

import personsearch as ps  # noqa: E402

SIZE = 1280, 800
SETTLING = 4000  # milliseconds for the charts and the posters


def take(page, name):
    page.wait_for_timeout(SETTLING)
    page.screenshot(path=DOCS / "pictures" / f"{name}.png")


def follow(guide):
    exec("\n".join(blocks(DOCS / "guides" / f"{guide}.md", "python")), {})


def main(browser):
    with demo() as server:
        with visit(browser, server.page("search.ipynb"), *SIZE) as page:
            results(drawn(page)).first.wait_for()
            press(page, "Let the simulated user mark this page")
            take(page, "search")
        with visit(browser, server.page("tuning.ipynb"), *SIZE) as page:
            take(drawn(page), "tuning")

    follow("find-people")
    ps.index("videos", "family.psx").search("ben.jpg").save("Ben")
    with demo("family.psx") as server, visit(browser, server.page("people.ipynb"), SIZE[0], 680) as page:
        take(drawn(page), "people")

    follow("study")
    with visit(browser, Path("figure.html").resolve().as_uri(), 900, 460) as page:
        take(page, "study")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        os.chdir(folder)
        main(browser)
