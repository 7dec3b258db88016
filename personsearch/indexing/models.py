"""Where the three neural models come from: a folder of the user's, or the Hugging Face hub."""

import hashlib
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from personsearch.errors import InputError
from personsearch.home import cache_folder
from personsearch.indexing.database import Database
from personsearch.progress import tell

HUB = {
    "face_detector.onnx": ("opencv/face_detection_yunet", "face_detection_yunet_2023mar.onnx"),
    "face_encoder.onnx": ("opencv/face_recognition_sface", "face_recognition_sface_2021dec.onnx"),
    "voice_encoder.onnx": (
        "csukuangfj/speaker-embedding-models",
        "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx",
    ),
}
HOW_TO_SUPPLY = (
    "To supply them, put these files from huggingface.co in one folder, under the names on the left, and pass the "
    "folder as --models, models= or PERSONSEARCH_MODELS:\n"
    + "\n".join(f"  {name}: {repository}, {file}" for name, (repository, file) in HUB.items())
)


class ModelsUnavailable(InputError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"The neural models are not available: {cause}.\n{HOW_TO_SUPPLY}")


@dataclass(frozen=True)
class Models:
    face_detector: Path
    face_encoder: Path
    voice_encoder: Path

    @cached_property
    def hashes(self) -> str:
        """The three SHA-256 hashes. Vectors are compared only where these are equal."""
        paths = self.face_detector, self.face_encoder, self.voice_encoder
        return " ".join(hashlib.sha256(path.read_bytes()).hexdigest() for path in paths)


def models_folder(folder: str | os.PathLike[str] | None = None) -> Path | None:
    """The folder that the user named, by argument or by environment."""
    named = folder or os.environ.get("PERSONSEARCH_MODELS")
    return Path(named).expanduser().resolve() if named else None


def find_models(folder: str | os.PathLike[str] | None = None, download: bool = True) -> Models:
    """The models in the named folder; without one, the hub's, which are downloaded once."""
    if named := models_folder(folder):
        if missing := [name for name in HUB if not (named / name).is_file()]:
            raise ModelsUnavailable(f"{named} lacks {', '.join(missing)}")
        return Models(*(named / name for name in HUB))
    return Models(*(_from_hub(repository, file, download) for repository, file in HUB.values()))


def models_for(database: Database, folder: str | os.PathLike[str] | None, download: bool) -> Models:
    """The models where the user says, or else where this index last had them from."""
    remembered = Path(database.meta("models_folder") or os.devnull)
    return find_models(models_folder(folder) or (remembered if remembered.is_dir() else None), download)


def _from_hub(repository: str, file: str, download: bool) -> Path:
    folder = cache_folder() / "models"
    if (folder / file).is_file():  # once they are here, nothing is asked of any host
        return folder / file
    if not download:
        raise ModelsUnavailable("they have not been downloaded")
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    tell(f"Downloading {file} from huggingface.co")
    try:
        get_hf_file_metadata(hf_hub_url(repository, file))  # offline, the download itself would retry for half a minute
        return Path(hf_hub_download(repository, file, local_dir=folder))
    except Exception as error:  # the hub's client raises from three unrelated families
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise ModelsUnavailable(f"{file} could not be downloaded ({cause})") from error
