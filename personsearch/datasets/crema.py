"""Real people in one call: ten sentences from each of the 91 actors of CREMA-D.

`crema-d.csv` has the name, SHA-256 and size of the chosen clips. It is an extract of CREMA-D, under its licence.
"""

from numbers import Integral
from pathlib import Path
from urllib.parse import urlsplit

import pandas as pd

from personsearch.collection import Collection
from personsearch.errors import InputError
from personsearch.home import data_folder
from personsearch.indexing.folders import index
from personsearch.paths import resolved
from personsearch.progress import Progress, tell, track

BASE_URL = (
    "https://media.githubusercontent.com/media/CheyneyComputerScience/CREMA-D/"
    "1658cd342dff90010aa843eaeebd53610a08b1dc/VideoFlash/"
)
MIRROR = "https://gitlab.com/cs-cooper-lab/crema-d-mirror/-/raw/main/VideoFlash/"  # its maintainers' own
PEOPLE = 91
CLIPS = 10  # of each person
CONNECTIONS = 4  # downloads at a time
NOTICE = """\
CREMA-D's authors publish it under the Open Database License, and its clips under the Database Contents License:
  http://opendatacommons.org/licenses/odbl/1.0/  http://opendatacommons.org/licenses/dbcl/1.0/
If you use it, cite:
  Cao H, Cooper DG, Keutmann MK, Gur RC, Nenkova A, Verma R. CREMA-D: Crowd-sourced Emotional Multimodal Actors
  Dataset. IEEE Transactions on Affective Computing 5(4), 377-390, 2014. doi:10.1109/TAFFC.2014.2336244"""


def crema_d(
    people: int = PEOPLE,
    clips: int = CLIPS,
    folder: str | Path | None = None,
    base_url: str = BASE_URL,
    features: str = "paper",
    models: str | Path | None = None,
    progress: Progress | None = None,
) -> Collection:
    """Download, check, label and index CREMA-D, after showing its licence. A second call does only what is left.

    Each size has a folder of its own inside `folder`, which is the user's data folder by default.
    """
    chosen = chosen_clips(people, clips)
    home = (data_folder() if folder is None else resolved(folder)) / f"crema-d-{people}x{clips}"
    tell(NOTICE)
    tell(f"{len(chosen)} clips, {chosen['size'].sum() / 1e6:.1f} MB, kept in {home}")
    hashes = dict(zip(chosen["file"], chosen["sha256"], strict=True))
    try:
        download(hashes, home / "videos", base_url, progress)
    except InputError as error:
        if base_url != BASE_URL:  # an address of the user's choosing is the only one that is asked
            raise
        tell(f"{error}\nTrying the mirror at {MIRROR}")
        download(hashes, home / "videos", MIRROR, progress)
    (home / "NOTICE.txt").write_text(NOTICE + "\n", encoding="utf-8")
    chosen[["file", "person", "sentence", "emotion"]].to_csv(home / "labels.csv", index=False)
    return index(
        home / "videos",
        home / "crema-d.psx",
        labels=home / "labels.csv",
        features=features,
        split="never",
        models=models,
        title="CREMA-D",
        progress=progress,
    )


def chosen_clips(people: int = PEOPLE, clips: int = CLIPS) -> pd.DataFrame:
    """The first `clips` clips of the first `people` actors: file, sha256, size, person, sentence, emotion."""
    for name, count, most in (("people", people, PEOPLE), ("clips", clips, CLIPS)):
        if not isinstance(count, Integral) or not 1 <= count <= most:
            raise InputError(f"{name} must be a whole number from 1 to {most}, not {count!r}.")
    table = pd.read_csv(Path(__file__).with_name("crema-d.csv")).rename(columns={"name": "file"})
    # A file's name starts with its actor, sentence and emotion, joined by underscores.
    table[["person", "sentence", "emotion"]] = table["file"].str.split("_", expand=True).iloc[:, :3]
    return table.groupby("person").head(clips).head(people * clips)


def download(hashes: dict[str, str], folder: Path, base_url: str, progress: Progress | None = None) -> None:
    """Make `folder` hold each named file with its SHA-256. A file gets its name only once its hash is right."""
    from concurrent.futures import ThreadPoolExecutor

    import pooch
    import requests

    address = urlsplit(base_url)
    if address.scheme not in ("http", "https") or not address.hostname:
        raise InputError(f"The base address must start with http:// or https:// and a host, not {base_url!r}.")
    pooch.get_logger().setLevel("WARNING")  # it would announce every file
    store = pooch.create(folder, base_url, registry=hashes, retry_if_failed=1)

    def fetch(name: str) -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            store.fetch(name)
            return
        except requests.HTTPError as error:
            cause = f"the server refused it ({error})"
        except requests.RequestException:
            cause = f"the connection to {address.hostname} failed or was cut"
        except OSError as error:
            cause = f"{folder} cannot be written ({error.strerror})"
        except ValueError:
            cause = "what the server sent has the wrong SHA-256, and was thrown away"
        raise InputError(
            f"Could not fetch {name}: {cause}. The clips fetched so far are kept: "
            "run this again to carry on, or give a mirror as the base address."
        )

    with ThreadPoolExecutor(CONNECTIONS) as pool:
        try:
            for _ in track(pool.map(fetch, hashes), "Downloading CREMA-D", len(hashes), progress):
                pass
        finally:
            pool.shutdown(cancel_futures=True)  # after a failure or Ctrl+C, start no more
