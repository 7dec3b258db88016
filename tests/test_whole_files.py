"""Everyone who is in a file is found: in a wide picture, in its later pictures, and under a last frame that stays."""

import io
import shutil
from concurrent.futures import ThreadPoolExecutor

import av
import numpy as np
import pytest
from archives import seen, title_of
from indexes import index
from PIL import Image
from PIL.PngImagePlugin import PngInfo

import personsearch as ps
from personsearch import media
from personsearch.indexing.analysis.chunks import Task, analyse
from personsearch.indexing.models import find_models
from personsearch.indexing.records import Recipe


def picture(archive, person):
    return Image.open(archive.photo(person)).resize((480, 270))


def test_the_later_pictures_of_a_photo_add_each_newcomer_once(archive):
    videos = archive.add("a0 a1 b0 b1").videos
    a, b = picture(archive, "a"), picture(archive, "b")
    moved = a.transform(a.size, Image.Transform.AFFINE, (1, 0, 6, 0, 1, 0))
    for number, suffix in enumerate(["gif", "webp", "png", "avif", "tiff"]):
        a.save(videos / f"m{number}.{suffix}", save_all=True, append_images=[moved, b, a], duration=600)
    media.write_video(archive.folder / "motion.mp4", [np.asarray(each) for each in (moved, b, b)], rate=2)
    a.save(photo := io.BytesIO(), "JPEG")
    (videos / "m5.jpg").write_bytes(photo.getvalue() + (archive.folder / "motion.mp4").read_bytes())
    collection = archive.index()

    moving = {f"m{number}" for number in range(6)}
    assert sorted(seen(collection).values(), key=sorted) == [{"a0", "a1", *moving}, {"b0", "b1", *moving}]
    assert set(collection.clips["file"].value_counts().filter(regex="^m")) == {2}
    newcomer = title_of(collection, "b0")
    for clip in collection.pieces(newcomer).query("file.str.startswith('m')")["clip"]:
        (archive.folder / "preview.mp4").write_bytes(collection.preview(clip))
        shown = next(media.frames(archive.folder / "preview.mp4")).image()
        for image in shown, collection.excerpt(clip).frames[0]:
            assert np.abs(image - np.asarray(b, int)).mean() < np.abs(image - np.asarray(a, int)).mean()
    main, _ = collection.examples(videos / "m5.jpg")
    assert "b0.mp4" not in set(collection.search(main).appearances()["file"])


def test_small_sharp_faces_in_4k_and_in_a_panorama(shared):
    models = find_models(shared / "models")
    for file in (shared / "data" / "reports" / "wide_shot" / "files").iterdir():
        tracks = analyse(Task(file, Recipe(models=models.hashes), models)).findings.tracks
        assert len({round(track.box[0], 1) for track in tracks}) == 5


def test_a_last_frame_stays_up_while_the_sound_goes_on(tmp_path):
    images = [np.full((64, 64, 3), level, np.uint8) for level in (50, 200)]
    media.write_video(tmp_path / "a.mp4", images, 1, np.zeros(70 * media.SAMPLE_RATE, "f4"))
    for start in 0, 61:
        frames = list(media.frames(tmp_path / "a.mp4", start=start))
        assert 69 <= frames[-1].time <= 70.1 and frames[0].time == start and frames[-1].image().mean() > 190


def write_av1(path):
    with av.open(path, "w") as output:
        stream = output.add_stream("libsvtav1", 25, {"preset": "12", "g": "64"}, width=96, height=64)
        for number in range(100):
            output.mux(stream.encode(av.VideoFrame.from_ndarray(np.full((64, 96, 3), 20 + 2 * number, np.uint8))))
        output.mux(stream.encode(None))


def test_av1_from_the_middle_gives_the_frames_that_reading_it_whole_gives(tmp_path):
    # Under root, SVT-AV1 gives its caller real-time priority for good. The servers and browsers of later tests would
    # inherit that, and starve the machine.
    with ThreadPoolExecutor() as threads:
        threads.submit(write_av1, tmp_path / "a.mp4").result()
    whole = {frame.time: frame.image().mean() for frame in media.frames(tmp_path / "a.mp4", 25)}
    for start in 1.0, 1.24, 3.0:
        assert {
            frame.time: frame.image().mean() for frame in media.frames(tmp_path / "a.mp4", 25, start)
        }.items() <= whole.items()


@pytest.mark.parametrize("suffix", ["heic", "avif", "png"])
@pytest.mark.parametrize(
    ("transfer", "code", "least", "most"), [(16, 148, 235, 255), (18, 191, 235, 255), (13, 148, 145, 151)]
)
def test_reference_white_of_an_hdr_photo_is_white(tmp_path, suffix, transfer, code, least, most):
    image, path = Image.new("RGB", (64, 64), (code,) * 3), tmp_path / f"a.{suffix}"
    (chunks := PngInfo()).add(b"cICP", bytes([9, transfer, 0, 1]))
    image.save(path, pnginfo=chunks, save_nclx_profile=True, color_primaries=9, transfer_characteristics=transfer)
    if suffix == "avif":  # Pillow writes no curve of one's choice
        head, box, rest = path.read_bytes().partition(b"colrnclx")
        path.write_bytes(head + box + bytes([0, 9, 0, transfer]) + rest[4:])
    assert least <= next(media.frames(path)).image().mean() <= most


def test_a_model_that_was_replaced_is_not_used_by_a_worker_that_stayed(shared, tmp_path):
    (photos := tmp_path / "photos").mkdir()
    shutil.copy(min((shared / "data/photos/files").iterdir()), photos)
    models = shutil.copytree(shared / "models", tmp_path / "models", copy_function=shutil.copyfile)

    def vector(name):
        return index(photos, tmp_path / name, features="modern", models=models, jobs=1)[0].vectors("face")[0]

    first = vector("first.psx")
    shutil.copyfile(models / "other" / "face_encoder.onnx", models / "face_encoder.onnx")
    assert abs(first @ vector("second.psx")) < 0.5
    assert ps.load(tmp_path / "first.psx").descriptors.models != ps.load(tmp_path / "second.psx").descriptors.models
