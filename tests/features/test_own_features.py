"""Features of the user's own on a collection's clips, subsets, and fewer dimensions of any features."""

import json
import shutil
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from indexes import clip_of, copy_clips, index
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA

import personsearch as ps
from personsearch import evaluation, media
from personsearch.face.neural import FaceEncoder
from personsearch.indexing.store.arrays import add_arrays
from personsearch.retrieval.arrays import unit

NOISE = np.random.default_rng(0).normal(size=(240, 60)).astype(np.float32)


def spread(clip):
    return clip.mfcc.std(axis=0) if len(clip.mfcc) else None


def colour(clip):
    return clip.frames.mean(axis=(0, 1, 2))


class Counted:
    def __init__(self, scale=1):
        self.calls, self.scale, self.fail_at = 0, scale, None

    def __call__(self, clip):
        self.calls += 1
        if self.calls == self.fail_at:
            raise KeyboardInterrupt
        return self.scale * clip.mfcc.std(axis=0)


@pytest.fixture(scope="module")
def modern(real, tmp_path_factory, shared):
    """A programme: many clips in one file, two-shots, and voices over no face."""
    real("programme", "modern").save(path := tmp_path_factory.mktemp("programme") / "copy.psx")
    return ps.load(path, models=shared / "models")


def test_vectors_are_what_a_search_ranks_and_a_copy(cast):
    face = cast.vectors("face")
    nearest = np.argsort(np.linalg.norm(face - face[7], axis=1))[:10]
    assert list(cast.search(7, "face", "none").ranking().index[:10]) == list(nearest)
    mine = cast.with_features("mine", face=face)
    face[:] = 0
    assert_array_equal(mine.vectors("face"), cast.vectors("face"))
    assert (cast.feature_sets, mine.feature_sets) == (("paper",), ("mine", "paper"))
    assert mine.clips.equals(cast.clips) and mine.poster(3) == cast.poster(3) and mine.box(3) == cast.box(3)
    assert len(mine.turns) and mine.has_media


def test_any_modality_searches_evaluates_and_has_appearances(cast):
    truth = np.eye(24)[cast.clips["person"].factorize()[0]] + 0.01 * NOISE[:, :24]
    for mine in (
        cast.with_features("mine", clothing=truth),
        ps.Collection.from_vectors(person=cast.clips["person"], clothing=truth),
    ):
        search = mine.search(0)
        assert set(search.page(9)["person"]) == {cast.clips["person"][0]}
        search.mark(relevant=search.page(1).index)
        assert search.appearances().attrs["note"] and len(mine.gallery()) == 0
        assert set(ps.evaluate(mine, rounds=0, queries=[0, 1])["ap"]) == {1}


def test_a_function_is_handed_the_clip_and_describes_files_alike(cast, tmp_path):
    part, steps = cast.subset(range(8)), []
    functions = {"face": lambda clip: clip.faces.mean(axis=0).ravel(), "voice": spread, "clothing": colour}
    mine = part.with_features(
        "mine", progress=lambda *step: steps.append(step), level=lambda clip: clip.sound.std(), **functions
    )
    assert steps[-1] == ("Describing the clips", 8, 8)
    assert_allclose(mine.vectors("face")[6], cast.templates()[6].mean(axis=0).ravel(), rtol=1e-6)
    assert mine.vectors("level")[6] == pytest.approx(media.sound(cast.source(6)).std(), rel=0.02)
    (example,) = mine.examples(upload := shutil.copy(cast.source(6), tmp_path / "upload.mp4"))
    upload.unlink()
    for modality in [*functions, "level", "both"]:
        assert mine.search(example, modality).ranking().index[0] == 6
    assert mine.search(example, dimensions=2).ranking().index[0] == 6
    assert not {"person", "file", "path"} & set(dir(part.excerpt(0)))


def test_a_photo_has_one_frame_and_no_sound(cast, tmp_path):
    (photo := tmp_path / "photo.jpg").write_bytes(media.jpeg(cast.excerpt(0).frames[2]))
    clip = cast.examples(photo)[0].excerpt
    assert (len(clip.frames), len(clip.faces), len(clip.sound), len(clip.mfcc)) == (1, 1, 0, 0)


def test_with_reuse_a_function_runs_once_unless_it_would_give_something_else(own):
    function = Counted()
    function.fail_at = 101
    with pytest.raises(KeyboardInterrupt):
        own.with_features("mine", voice=function)
    first = own.with_features("mine", voice=function, reuse=True)
    ps.evaluate(first, queries=[0], rounds=1)
    own.subset(range(50)).with_features("other", sound=function, reuse=True)
    assert len(own) < function.calls < len(own) + 10  # a few are redone after the interruption
    function.scale = 2
    assert_allclose(own.with_features("mine", voice=function, reuse=True).vectors("voice"), 2 * first.vectors("voice"))
    first.save()
    again = ps.load(own.path).with_features("mine", voice=(function := Counted()), reuse=True)
    assert function.calls < 5 and again.search(own.source(9)).ranking().index[0] == 9


@pytest.mark.parametrize("through", ["partial", "default", "closure"])
def test_a_change_that_touches_one_clip_is_never_lost(cast, through):
    few = cast.subset(range(20))
    fifth = few.excerpt(5).mfcc

    def described(clip, factor):
        return clip.mfcc.mean(axis=0) * (factor if np.array_equal(clip.mfcc, fifth) else 1)

    def with_factor(factor):
        functions = {
            "partial": partial(described, factor=factor),
            "default": lambda clip, own=factor: described(clip, own),
            "closure": lambda clip: described(clip, factor),
        }
        return few.with_features("mine", voice=functions[through]).vectors("voice")

    assert_allclose(2 * with_factor(1)[5], with_factor(2)[5])


def test_an_encoder_of_ones_own_gets_the_faces_that_the_built_in_one_gets(ten_people, footage):
    encoder = FaceEncoder(footage.models / "face_encoder.onnx")
    few = ten_people.subset(range(12))

    def encoded(clip):
        assert clip.crops.shape[1:] == (112, 112, 3) and clip.crops.dtype == np.uint8
        return unit(np.mean([encoder.embed(crop) for crop in clip.crops[:3]], axis=0))

    mine = few.with_features("mine", face=encoded)
    assert np.vecdot(mine.vectors("face"), unit(few.vectors("face"))).min() > 0.9
    assert mine.search(few.source(3)).ranking().index[0] == 3


def test_each_face_of_a_two_shot_gets_its_own_crops(programme, footage):
    encoder, clips = FaceEncoder(footage.models / "face_encoder.onnx"), programme.clips
    shared_time = clips[clips["has_face"] & clips.duplicated(["start", "end"], keep=False)].index[:6]
    faces = unit(programme.vectors("face"))
    cosines = [unit(encoder.embed(programme.excerpt(clip).crops[0])) @ faces[clip] for clip in shared_time]
    assert len(cosines) >= 2 and min(cosines) > 0.7


def test_without_models_crops_are_aligned_on_the_pupils(cast):
    crops = [cast.excerpt(clip).crops[0] for clip in range(6)]
    brightness = np.mean(crops, axis=(0, 3))
    for x in (38, 74):  # where the encoder expects the eyes, at a height of 52
        assert brightness[50:54, x - 2 : x + 2].mean() < 0.7 * brightness[68:72, x - 2 : x + 2].mean()


def test_matrices_are_saved_and_code_is_not(own, tmp_path):
    def secret_recipe(clip):
        return spread(clip)

    mine = own.with_features("mine", voice=secret_recipe, clothing=NOISE)
    assert ps.load(own.path).feature_sets == ("paper",)
    mine.save(tmp_path / "copy.psx")
    mine.save()
    copy, original = ps.load(tmp_path / "copy.psx"), ps.load(own.path)
    assert (copy.feature_sets, original.feature_sets) == (("mine", "paper"), ("paper", "mine"))
    for reopened in copy, original.with_features("mine"):
        assert reopened.search(3).ranking().equals(mine.search(3).ranking())
    assert b"secret_recipe" not in copy.path.read_bytes()
    with pytest.raises(ps.InputError, match=r"give it again: with_features\('mine', voice=function, reuse=True\)"):
        copy.search(own.source(0))
    assert NOISE[17].tobytes() in own.path.read_bytes()
    assert original.forget_features("mine").feature_sets == ("paper",)
    assert NOISE[17].tobytes() not in own.path.read_bytes()
    with pytest.raises(ps.InputError, match="reading only"):
        ps.load(own.path, read_only=True).with_features("mine", face=NOISE).save()


def test_a_matrix_cannot_describe_a_file_unless_it_is_a_built_in_one(cast):
    with pytest.raises(ps.InputError, match="a matrix, which cannot describe a file"):
        cast.with_features("mine", face=NOISE).search(cast.source(4))
    mine = cast.with_features("mine", face=cast.vectors("face"), clothing=NOISE)
    with pytest.warns(UserWarning, match="clothing vectors .* compared by face"):
        assert mine.search(cast.source(4)).ranking().index[0] == 4


def test_rows_stay_with_their_clips_as_the_index_changes(cast, tmp_path):
    folder = copy_clips(cast, range(4), tmp_path / "videos")
    before, _ = index(folder, tmp_path / "index.psx", jobs=1)
    mine = before.with_features("mine", voice=Counted())
    mine.save(path := tmp_path / "mine.psx")
    (folder / "0.mp4").unlink()
    copy_clips(cast, [4, 5], folder)
    index(folder, before.path, jobs=1)
    after, _ = index(folder, path, jobs=1)
    assert after.features == "paper"  # the default must reach every clip
    for later in after.with_features("mine"), mine.reload():
        with pytest.warns(UserWarning, match="2 clips were indexed after"):
            voice = later.vectors("voice")
        assert_array_equal(voice[clip_of(later, "2.mp4")], mine.vectors("voice")[clip_of(mine, "2.mp4")])
        assert set(later.clips["file"][np.isnan(voice[:, 0])]) == {"4.mp4", "5.mp4"}
    assert not np.isnan(after.with_features("mine", voice=Counted()).vectors("voice")).any()
    assert list(before.subset([clip_of(before, "3.mp4"), clip_of(before, "0.mp4")]).reload().clips["file"]) == ["3.mp4"]
    anew, _ = index(folder, path, split="auto", jobs=1)
    with pytest.warns(UserWarning, match=f"{len(anew)} clips were indexed after"):
        assert np.isnan(anew.vectors("voice", "mine")).all()


@pytest.mark.parametrize(
    ("modalities", "message"),
    [
        ({"face": NOISE[:5]}, r"a row for each of 240 clips, not shape \(5, 60\)"),
        ({"face": "modern"}, "matrix of numbers"),
        ({"face": np.where(np.arange(240)[:, None] == 9, np.inf, NOISE)}, "Row 9 of the face"),
        ({"both": NOISE}, "both"),
        ({"face_quality": NOISE}, "face_quality"),
        ({"voice": lambda clip: clip.mfcc}, "one vector, not shape"),
        ({"voice": lambda clip: clip.mfcc[:, 0]}, "the same number"),
        ({"voice": lambda clip: None}, "for every clip"),
        ({"voice": lambda clip: [np.inf]}, "infinity for clip 0"),
        ({"voice": lambda clip: clip.nothing}, "failed on clip 0 with AttributeError"),
        ({}, "no features called 'mine'"),
    ],
)
def test_bad_features_are_refused_with_the_cause(cast, modalities, message):
    with pytest.raises(ps.InputError, match=message):
        cast.with_features("mine", **modalities)


def test_vectors_of_any_modalities_reopen_as_do_those_of_the_first_release(tmp_path):
    made = ps.Collection.from_vectors(NOISE, person=np.arange(240) // 10, gait=NOISE[:, :3])
    made.with_features("less", face=NOISE[:, :2]).save(tmp_path / "vectors.psx")
    again = ps.load(tmp_path / "vectors.psx")
    assert again.feature_sets == ("less", "custom") and not again.has_media
    assert_array_equal(again.vectors("gait", "custom"), NOISE[:, :3])
    with pytest.raises(ps.InputError, match="no recordings"):
        again.with_features("mine", voice=spread)
    with made.contents.database.copying(tmp_path / "first.psx") as first, first.transaction() as connection:
        add_arrays(connection, 1, {"face": NOISE})
    assert_array_equal(ps.load(tmp_path / "first.psx").vectors("face"), NOISE)


@given(st.lists(st.integers(0, 239), min_size=1, max_size=12, unique=True))
def test_a_subset_is_those_clips_in_that_order(cast, ids):
    mine = cast.with_features("mine", clothing=NOISE)
    part = mine.subset(range(239, -1, -1)).subset([239 - clip for clip in ids])
    assert part.clips.equals(cast.clips.loc[ids].reset_index(drop=True).rename_axis("clip"))
    assert_array_equal(part.vectors("clothing"), NOISE[ids])
    for modality in "face", "voice":
        assert_allclose(part.vectors(modality, "paper"), cast.vectors(modality)[ids], atol=1e-6)
    assert (part.poster(0), part.source(0)) == (cast.poster(ids[0]), cast.source(ids[0]))
    assert part.search(0, features="paper").ranking().index[0] == 0


@pytest.mark.parametrize(("ids", "message"), [([], "one clip"), ([1, 1], "twice"), ([240], "240"), ([True], "mask")])
def test_bad_subsets_are_refused(cast, ids, message):
    with pytest.raises(ps.InputError, match=message):
        cast.subset(ids)


def test_a_shuffled_programme_is_searched_as_the_programme_is(modern):
    ids = np.random.default_rng(0).permutation(len(modern))
    part, query = modern.subset(ids), int(np.flatnonzero(modern.clips["has_face"])[0])
    assert [part.poster(clip) for clip in range(len(part))] == [modern.poster(int(clip)) for clip in ids]
    ours, theirs = part.search(int(np.flatnonzero(ids == query)[0])), modern.search(query)
    assert ours.settings.fusion == "adaptive"
    assert set(ids[ours.page(4).index]) == set(theirs.page(4).index)
    columns = ["start", "end", "seen", "heard"]
    assert ours.appearances()[columns].equals(theirs.appearances()[columns])


def test_marks_pass_between_a_subset_and_its_whole(modern, cast):
    for whole in modern, ps.Collection.from_vectors(NOISE):
        ids = np.arange(len(whole))[::-2]
        search = whole.subset(ids).search(0)
        search.mark(relevant=[1], irrelevant=[2])
        search.save("Ada")
        search.mark(relevant=[3])
        saved = whole.search(name="Ada")
        assert saved.queries == [ids[0]] and saved.marks == {ids[1]: True, ids[2]: False, ids[3]: True}
        rest = whole.subset(np.setdiff1d(np.arange(len(whole)), ids)).search(name="Ada")
        assert not rest.marks and rest.query is None and rest.result.comparable
        rest.save("Ada")
        assert whole.search(name="Ada").queries == [ids[0]]
        rest.mark(relevant=[0], irrelevant=rest.queries)
        assert whole.search(name="Ada").queries == [] == rest.collection.search(name="Ada").queries
        rest.undo()
        assert whole.search(name="Ada").queries == [ids[0]]
        whole.forget("Ada")
    with pytest.raises(ps.InputError, match="no index of its own"):
        cast.subset([0]).save("part.psx")


def test_dimensions_reduce_any_features_but_only_when_asked(cast, modern):
    mine = cast.with_features("mine", face=NOISE, voice=NOISE[:, :30])
    assert (mine.vectors("face").shape[1], modern.vectors("face").shape[1]) == (60, 128)
    reduced = mine.vectors("face", settings=ps.Settings(dimensions=40))
    assert_allclose(pdist(reduced), pdist(PCA(40).fit_transform(NOISE)), atol=1e-3)
    space = mine.search(0, dimensions={"voice": 5}).space
    assert (space.face.shape[1], space.voice.shape[1]) == (60, 5)
    assert cast.search(0, dimensions=5).space.voice.shape[1] == 12  # of the paper's, they are the eigenfaces
    search = modern.search(modern.source(0), end=3, dimensions=8)
    assert search.space.voice.shape[1] == 8 and len(search.appearances(0))
    found = evaluation.tune(mine, {"dimensions": [2, 40]}, settings=ps.Settings(rounds=0), queries=range(8))
    assert found.table["ap"].nunique() == 2


def test_dimensions_in_a_file_of_the_first_release_are_eigenfaces_alone(cast, modern):
    released = {"dimensions": 20, "block": [4, 3], "loudness": False, "whiten": False, "page": 45, "rounds": 5}
    for settings in (first := ps.Settings.from_json(json.dumps(released))), ps.Settings.from_json(first.to_json()):
        assert cast.search(0, settings=settings).ranking().equals(cast.search(0, dimensions=20).ranking())
        assert modern.search(0, settings=settings).ranking().equals(modern.search(0).ranking())
    assert ps.Settings.from_json(ps.Settings(dimensions=40).to_json()).dimensions == 40
