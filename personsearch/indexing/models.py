"""Where the neural models come from: a folder of the user's, or the Hugging Face hub."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path

from personsearch.errors import InputError
from personsearch.home import cache_folder
from personsearch.indexing.records import BIC
from personsearch.indexing.store.database import Database
from personsearch.paths import remembered_hash, resolved
from personsearch.progress import tell

SEGMENTER = "speech_segmenter.onnx"
HUB = {  # by the name in a user's folder: the repository, the file and the revision
    "face_detector.onnx": ("opencv/face_detection_yunet", "face_detection_yunet_2023mar.onnx", "main"),
    "face_encoder.onnx": ("opencv/face_recognition_sface", "face_recognition_sface_2021dec.onnx", "main"),
    "voice_encoder.onnx": (
        "csukuangfj/speaker-embedding-models",
        "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx",
        "0743f301363dec56491a490f6d6cbc9d67f9a3bf",
    ),
    SEGMENTER: (
        "onnx-community/pyannote-segmentation-3.0",
        "onnx/model.onnx",
        "733a93b6473d019a773298e08cefa686894b1854",
    ),
}
SHA256 = {
    "face_detection_yunet_2023mar.onnx": "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
    "face_recognition_sface_2021dec.onnx": "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79",
    HUB["voice_encoder.onnx"][1]: "aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2",
    "onnx/model.onnx": "057ee564753071c0b09b5b611648b50ac188d50846bff5f01e9f7bbf1591ea25",
}
HOW_TO_SUPPLY = (
    "To supply them, put these files from huggingface.co in one folder, under the names on the left, and pass the "
    "folder as --models, models= or PERSONSEARCH_MODELS:\n"
    + "\n".join(f"  {name}: {repository}, {file}" for name, (repository, file, _) in HUB.items())
)


class ModelsUnavailable(InputError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"The neural models are not available: {cause}.\n{HOW_TO_SUPPLY}")


@dataclass(frozen=True)
class Models:
    """The files as they were when this was made. A worker keeps its networks only for as long as the hashes stay."""

    face_detector: Path
    face_encoder: Path
    voice_encoder: Path
    segmenter: Path | None = None  # without one, speech is found as for the paper's features
    hashes: str = field(init=False)  # the first three's SHA-256. Vectors are compared only where these are equal
    segmenter_hash: str = field(init=False)

    def __post_init__(self) -> None:
        files = self.face_detector, self.face_encoder, self.voice_encoder
        object.__setattr__(self, "hashes", " ".join(map(remembered_hash, files)))
        object.__setattr__(self, "segmenter_hash", remembered_hash(self.segmenter) if self.segmenter else BIC)

    def changed(self) -> bool:
        return replace(self) != self


def models_folder(folder: str | os.PathLike[str] | None = None) -> Path | None:
    """The folder that the user named, by argument or by environment."""
    named = folder or os.environ.get("PERSONSEARCH_MODELS")
    return resolved(named) if named else None


def find_models(folder: str | os.PathLike[str] | None = None, download: bool = True) -> Models:
    """The models in the named folder; without one, the hub's, which are downloaded once."""
    if named := models_folder(folder):
        present = [name for name in HUB if (named / name).is_file()]
        missing = [name for name in HUB if name not in present and name != SEGMENTER]  # that one is optional
        if missing:
            raise ModelsUnavailable(f"{named} lacks {', '.join(missing)}")
        return Models(*(named / name for name in present))
    paths = []
    for name, source in HUB.items():
        try:
            paths.append(_from_hub(*source, download))
        except ModelsUnavailable:
            if name != SEGMENTER:
                raise
    return Models(*paths)


def models_for(database: Database, folder: str | os.PathLike[str] | None, download: bool) -> Models:
    """The models where the user says, or else where this index last had them from."""
    remembered = database.meta("models_folder")
    folder = models_folder(folder)
    if folder is None and remembered and Path(remembered).is_dir():
        folder = Path(remembered)
    return find_models(folder, download)


def detector_for(database: Database, models_folder: Path | None) -> Path | None:
    """The neural detector's file. An index of the paper's features alone does without, if it is not at hand."""
    is_modern = bool(database.meta("models"))
    try:
        return models_for(database, models_folder, download=is_modern and not database.read_only).face_detector
    except ModelsUnavailable:
        if is_modern or models_folder:
            raise
        return None


def _from_hub(repository: str, file: str, revision: str, download: bool) -> Path:
    folder = cache_folder() / "models"
    # With the file at hand, nothing is asked of any host.
    if (folder / file).is_file() and remembered_hash(folder / file) == SHA256[file]:
        return folder / file
    if not download:
        raise ModelsUnavailable("they have not been downloaded")
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    tell(f"Downloading {file} from huggingface.co")
    try:
        # Offline, the download itself would retry for half a minute. A stale token would block these public files.
        get_hf_file_metadata(hf_hub_url(repository, file, revision=revision), token=False)
        path = Path(
            hf_hub_download(repository, file, revision=revision, local_dir=folder, token=False, force_download=True)
        )
    except Exception as error:  # the hub's client raises from three unrelated families
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise ModelsUnavailable(f"{file} could not be downloaded ({cause})") from error
    if remembered_hash(path) != SHA256[file]:
        path.unlink()
        raise ModelsUnavailable(f"what the hub sent as {file} has the wrong SHA-256, and was thrown away")
    return path
