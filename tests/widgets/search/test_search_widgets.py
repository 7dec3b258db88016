"""The search view and its parts, driven from Python as the browser would drive them."""

import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from views import click, descendants, refine, request

import personsearch as ps
import personsearch_widgets as widgets
from personsearch import figures, media
from personsearch_widgets import FileQuery, SearchView, Text
from personsearch_widgets.common.upload import Upload
from personsearch_widgets.common.visit import Visit
from personsearch_widgets.search.appearances import _playable
from personsearch_widgets.search.link import Links
from personsearch_widgets.search.search_view import APPEARANCES, CHOOSING, NAMING


def texts(view):
    return "\n".join(found.value for found in descendants(view) if isinstance(found, Text))


def test_a_round_changes_the_grid_the_tray_and_the_curves_and_undo_takes_it_back(cast):
    view = SearchView(cast)
    first, figure = view.feedback.grid.ids, view.curves.precision.figure
    assert first == view.search.page(45).index.tolist()
    view.feedback.simulate.click()
    marks = view.feedback.grid.marks
    refine(view, marks)
    person = cast.clips["person"]
    assert marks == {clip: person[clip] == person[view.search.query] for clip in first} == view.search.marks
    assert not set(first) & set(view.feedback.grid.ids)
    assert set(view.tray.grid.ids) == {clip for clip in marks if marks[clip]}
    assert view.curves.precision.figure != figure
    view.feedback.undo.click()
    assert (view.feedback.grid.ids, view.tray.grid.ids, view.curves.precision.figure) == (first, [], figure)


def test_refining_without_a_mark_says_what_to_do(cast):
    view = SearchView(cast)
    request(view.feedback.grid, "submit", marks={})
    assert "Mark at least one clip" in view.feedback.grid.error and not view.search.rounds


def test_controls_rank_again_and_keep_all_marks(cast):
    view = SearchView(cast)
    a, b, c = view.feedback.grid.ids[:3]
    refine(view, {a: True, b: False})
    view.feedback.grid.marks = {c: True}
    view.controls.modality.value, view.controls.page.value = "voice", 10
    expected = cast.search(view.search.query, "voice")
    expected.mark([a], [b])
    assert view.feedback.grid.ids == expected.page(10).index.tolist()
    assert (view.search.marks, view.feedback.grid.marks) == ({a: True, b: False, c: True}, {c: True})
    view.controls.learner.value = "gaussian"
    assert view.controls.fusion.value == "product"  # the default rule follows the learner


def test_the_plots_name_their_protocol_and_strict_has_its_control(cast):
    curves = SearchView(cast).curves
    assert "paper" in curves.precision.title and len(curves.precision.figure.data) == 3
    curves.protocol.value = "strict"
    assert "strict" in curves.precision.title and "strict" in curves.rank.title
    assert [trace.line.dash for trace in curves.precision.figure.data].count("dot") == 3


def test_own_vectors_without_labels_and_an_own_learner(cast):
    def nearest(vectors, positives, negatives):
        return vectors @ positives.mean(axis=0)

    collection = ps.Collection.from_vectors(face=np.random.default_rng(0).normal(size=(30, 4)))
    view = SearchView(collection.search(0, learner=nearest))
    refine(view, {3: True, 4: False, 5: False})
    assert view.controls.learner.label == "nearest"
    assert (view.curves.found.figure.data[0].x.tolist(), view.curves.found.figure.data[0].y.tolist()) == (
        [0, 29],  # the whole page was shown
        [0, 1],
    )
    request(view.feedback.grid, "play", clip=3)
    assert "no recordings" in view.feedback.grid.error
    for tab in (APPEARANCES, NAMING, CHOOSING):
        view.tab.value = tab
        assert not any(getattr(part, "error", "") for part in descendants(view) if part is not view.feedback.grid)


def test_filters_narrow_the_results_and_an_absent_person_is_said_to_be(cast):
    view = SearchView(cast)
    click(view.controls, "More…")
    last = view.search.ranking().iloc[-1]
    view.controls.file.value = last["file"]
    assert view.feedback.grid.ids == [last.name]
    view.tab.value = APPEARANCES
    assert any("was not found in" in text.value for text in descendants(view) if isinstance(text, Text))


def test_a_settings_file_is_loaded_and_a_bad_one_refused(cast):
    view = SearchView(cast)
    click(view.controls, "More…")
    upload = next(found for found in descendants(view) if isinstance(found, Upload))
    for content, answer in [(ps.Settings(learner="rocchio", page=12).to_json().encode(), "more"), (b"[1", "problem")]:
        [(reply, _)] = request(upload, "chunk", content, name="settings.json", offset=0, size=len(content))
        assert answer in reply
        assert (view.controls.learner.value, len(view.feedback.grid.ids)) == ("rocchio", 12)


def test_a_link_restores_the_search_with_every_kind_of_mark_and_what_was_shown(cast):
    own = {"learner": {"face": "gaussian"}, "weights": {"face": 3}, "p": float("inf"), "block": (8, 6)}
    search = cast.search([7, 9], **own)
    search.mark(search.page(6).index[[4, 1]], [3, 9])
    search.mark([4], [6], about="voice")
    search.mark([6], unmarked=[3], about="face")
    search.hold({5: False, 8: True})
    view = {"protocol": "strict", "file": "a&b=c.mp4"}
    restored, seen = Links(cast).read(Links(cast).write(search, view))
    for name in ("asked", "queries", "rounds", "verdicts", "waiting", "settings"):
        assert getattr(restored, name) == getattr(search, name)
    assert restored.ranking().equals(search.ranking()) and seen == view | {"note": ""}
    first, again = search.rounds[0], restored.rounds[0]
    assert (again.time, again.shown_at) == pytest.approx((first.time, first.shown_at), abs=0.06)


def test_a_released_link_opens_and_marks_on_missing_clips_are_said_to_be_left_out():
    link = (
        "modality=voice&features=custom&settings=%7B%22learner%22%3A%22gaussian%22%7D&query=92b744cdcf"
        "&round=10e02adabe.a88f7f4309_aa8490ecb3_&round=caa8021bcf__a88f7f4309&pending=_d6cbe6bb17"
    )
    links = Links(ps.Collection.from_vectors(*np.random.default_rng(0).normal(size=(2, 9, 3))))
    search, view = links.read(link)
    assert (search.query, search.modality, search.settings.learner, len(search.rounds)) == (7, "voice", "gaussian", 2)
    assert (search.marks, search.waiting, view) == ({1: True, 3: False, 4: True, 5: False}, {5: False}, {"note": ""})
    assert "lacks their clips: 1" in links.read(f"{link}&round=0123456789")[1]["note"]


def linked(collection, monkeypatch, link):
    monkeypatch.setenv("HTTP_PERSONSEARCH_VISIT", Visit().as_header(str(collection.path), []))
    monkeypatch.setenv("QUERY_STRING", link)
    return SearchView(collection, linked=True)


def test_a_link_from_an_upload_goes_on_from_a_confirmed_clip_or_asks_for_the_file(cast, monkeypatch):
    search = cast.search(cast.source(4))
    for link in (Links(cast).write(search), "modality=both&features=paper&query="):
        view = linked(cast, monkeypatch, link)
        assert "Give it again" in view.error and view.feedback not in descendants(view)
    search.mark([5], [6])
    view = linked(cast, monkeypatch, Links(cast).write(search))
    assert (view.search.confirmed, view.search.marks) == ([5], {6: False}) and "does not keep the file" in texts(view)


def test_a_filter_that_does_not_fit_is_left_out_of_the_links_search(cast, monkeypatch):
    view = linked(cast, monkeypatch, Links(cast).write(cast.search(9), {"folder": "nowhere"}))
    assert view.search.query == 9 and "no file or folder nowhere" in texts(view)


@pytest.mark.parametrize(
    "link", ["query=zz", "query=/etc/passwd", "name=Nobody", "name=a&settings=[", "{}&protocol=x", "{}&round=___7"]
)
def test_a_link_that_does_not_fit_is_said_so_above_an_ordinary_search(cast, monkeypatch, link):
    view = linked(cast, monkeypatch, link.format(Links(cast).write(cast.search(9))))
    assert view.error and "Error:" not in view.error and len(view.feedback.grid.ids) == 45


def test_a_view_works_on_while_its_index_grows_and_then_takes_its_marks_along(cast, tmp_path):
    def index(clips):
        for clip in clips:
            shutil.copy(cast.source(clip), tmp_path / "videos" / f"{clip}.mp4")
        return ps.index(tmp_path / "videos", tmp_path / "growing.psx", features="paper", split="never", jobs=1)

    def marked():
        return {view.collection.clips.at[clip, "file"]: mark for clip, mark in view.search.marks.items()}

    (tmp_path / "videos").mkdir()
    view = SearchView(index([4, 5, 6]))
    index([0, 1])  # their hashes sort first, so every id changes
    refine(view, {1: True, 2: False})
    before = marked()
    click(view, "Load the new clips")
    assert not view.error and len(view.collection) == 5
    assert marked() == before == {"5.mp4": True, "6.mp4": False}


def test_a_named_persons_marks_are_saved_as_they_are_made_and_two_pages_keep_each_others(own):
    def stored():
        return ps.load(own.path).search(name="Ada").marks

    own.search(0).save("Ada")
    one, other = (SearchView(ps.load(own.path).search(name="Ada")) for _ in range(2))
    one.feedback.grid.marks = {1: True, 2: False}
    other.feedback.grid.marks = {3: False}
    assert stored() == {1: True, 2: False, 3: False}
    refine(one, {1: True})
    assert stored() == {1: True, 3: False}
    one.feedback.undo.click()
    assert stored() == {3: False}


def test_a_verdict_given_elsewhere_replaces_a_waiting_mark(own):
    own.search(0).save("Ada")
    view = SearchView(own.search(name="Ada"))
    view.feedback.grid.marks = {7: False, 8: False}
    view.search.mark([7])
    view.show()
    assert view.search.marks == own.search(name="Ada").marks == {7: True, 8: False} and not view.feedback.grid.marks


def test_a_study_can_hide_the_answers(cast):
    hidden = widgets.FeedbackView(cast.search(0), answers=False)
    assert not {hidden.simulate, hidden.reveal} & set(descendants(hidden))
    hidden.reveal.value = True
    assert {tile["answer"] for tile in hidden.grid.tiles} == {None}
    hidden.search.mark(np.flatnonzero(ps.evaluation.answers(hidden.search)))
    hidden.show()
    assert "labels" not in texts(hidden)


def test_the_gallery_shows_names_and_says_who_is_missing_from_it(own):
    own.search(0).save("Ada")
    picked = []
    picker = widgets.QueryPicker(own, lambda **asked: picked.append(asked))
    grid = next(found for found in descendants(picker) if isinstance(found, widgets.ClipGrid))
    request(grid, "pick", clip=next(tile["clip"] for tile in grid.tiles if tile["caption"].startswith("Ada\n")))
    assert picked == [{"name": "Ada"}]
    few = own.subset(range(70))  # too few to teach a distance, so that many join no group
    assert f"{few.gallery()['count'].sum()} of 70 clips" in texts(widgets.QueryPicker(few, print))
    noise = ps.Collection.from_vectors(face=np.random.default_rng(0).normal(size=(9, 4)))
    picker = widgets.QueryPicker(noise, print)
    assert noise.gallery().empty and "Nobody could be grouped" in texts(picker)
    assert next(found for found in descendants(picker) if isinstance(found, widgets.ClipGrid)).ids == list(range(9))


def test_a_suggested_appearance_can_be_confirmed_where_it_plays(cast):
    def statuses():
        return dict(zip(view.drawn["clip"], view.drawn["status"], strict=True))

    view = widgets.AppearancesView(cast.search(0))
    view.threshold.value = 0.05
    place, trace = next(pair for pair in enumerate(view.timeline.figure.data) if "suggested" in pair[1].name)
    clip = view.drawn["clip"][trace.customdata[0]]
    request(view.timeline, "pick", trace=place, point=[0])
    assert view.player.showing["video"][4:8] == b"ftyp"
    click(view, "✓ It is this person")
    assert statuses()[clip] == "confirmed" and view.search.marks == {clip: True}


def test_one_face_of_a_photo_and_a_stretch_of_video_make_one_search(cast, tmp_path):
    whole = cast.clips.index[cast.clips["has_face"] & cast.clips["has_voice"]]
    left, right = (next(media.frames(cast.source(clip))).image() for clip in whole[:2])
    Image.fromarray(np.hstack([left, right])).save(tmp_path / "two.png")
    picked = []
    picker = FileQuery(cast, picked.extend)
    picker.path.value = str(tmp_path / "two.png")
    picker.path.value = str(cast.source(whole[0]))
    photo, video = picker.examples
    request(photo.faces, "pick", clip=1)
    video.start.value, video.end.value = 2, 1
    assert "range" in video.error
    video.start.value, video.end.value = 0.5, 2.5
    picker.go.click()
    assert not picker.examples and [query.has_voice for query in picked] == [False, True]
    assert picked[0].poster == cast.examples(tmp_path / "two.png")[1].poster
    assert len(SearchView(cast.search(picked)).example.tiles) == 2
    picker.path.value = str(tmp_path / "missing.jpg")
    assert "missing.jpg" in picker.error


def test_a_visitor_gets_no_path_field_and_changes_nothing(own, monkeypatch):
    own.search(0).save("Ada")
    before = own.path.read_bytes()
    monkeypatch.setenv("HTTP_PERSONSEARCH_VISIT", Visit(visitor=True).as_header(str(own.path), ["/host/secret"]))
    view = SearchView(widgets.open_collection().search(name="Ada"))
    refine(view, {1: True})
    view.tab.value = NAMING
    assert not {"Save", "Rename", "Forget…"} & {getattr(found, "description", "") for found in descendants(view)}
    assert [found.label for found in descendants(view) if isinstance(found, widgets.Download)] == [
        "CSV",
        "JSON",
        "WebVTT",
    ]
    assert not hasattr(FileQuery(view.collection, print), "path") and not view.collection.notes
    view.guard(lambda: open(own.path.parent / "nothing.mp4").close())()  # noqa: PTH123
    assert "nothing.mp4" in view.error and str(own.path.parent) not in view.error
    assert view.search.marks == {1: True} and own.path.read_bytes() == before


def test_the_papers_methods_are_one_click_away_and_so_is_the_default(cast):
    view = SearchView(cast.search(0, weights={"face": 3}, kernel="linear"))
    refine(view, {1: True, 2: False})
    assert view.controls.method.value is None
    for method, options in [
        ("Paper’s SVM", {"learner": "svm", "fusion": "sum"}),
        ("Paper’s Gaussian", {"learner": "gaussian", "fusion": "product"}),
        ("Default", {}),
    ]:
        view.controls.method.value, expected = method, cast.search(0, **options)
        expected.mark([1], [2])
        assert view.search.ranking().equals(expected.ranking()) and view.controls.method.value == method


def test_bars_controls_weights_and_curves_follow_any_modalities(cast):
    clothing = np.random.default_rng(0).normal(size=(len(cast), 4))
    clothing[5] = np.nan
    mine = cast.with_features("mine", face=cast.vectors("face"), voice=cast.vectors("voice"), clothing=clothing)
    view = SearchView(mine.search(0, page=200, fusion="adaptive"))
    controls, names = view.controls, ["face", "voice", "clothing"]
    assert [*view.feedback.grid.tiles[0]["bars"]] == [*controls.weights] == names
    assert [trace.name for trace in view.curves.precision.figure.data] == [*names, "both"]
    controls.weights["face"].value = controls.weights["voice"].value = 0
    assert view.feedback.grid.ids == mine.search(0, "clothing").page(200).index.tolist()
    controls.weights["clothing"].value = 0
    assert "above 0" in controls.error and controls.weights["clothing"].value > 0
    controls._automatic.click()
    controls.fusion.value, controls.kernel.value = "early", "linear"
    refine(view, {1: True, 2: False})
    expected = mine.search(0, fusion="early", kernel="linear")
    expected.mark([1], [2])
    assert view.search.ranking().equals(expected.ranking())
    controls.modality.value = "clothing"
    for tab in (APPEARANCES, NAMING, CHOOSING):
        view.tab.value = tab
        assert not any(getattr(part, "error", "") for part in descendants(view))


def test_an_error_goes_with_its_cause_and_a_photo_is_not_told_to_change_its_range(cast, tmp_path):
    view = SearchView(cast)
    request(view.feedback.grid, "submit", marks={})
    view.controls.modality.value = "voice"
    assert not view.feedback.grid.error
    Image.new("RGB", (99, 99), "teal").save(tmp_path / "wall.png")
    picker = FileQuery(cast, print)
    picker.path.value = str(tmp_path / "wall.png")
    picker.go.click()
    assert "wall.png" in picker.error and "range" not in picker.error
    click(picker, "Remove")
    assert not picker.error


def test_the_tray_takes_back_a_waiting_mark_without_a_round_and_no_search_is_lost(cast):
    view = SearchView(cast.search(0))
    first = view.search
    request(view.feedback.grid, "mark", changes={"1": True, "2": True})
    assert view.tray.grid.ids == [2, 1]
    for _ in range(2):
        request(view.tray.grid, "pick", clip=2)
    assert view.feedback.grid.marks == first.marks == {1: True} and not first.rounds
    view._start(query=9)
    request(view.feedback.grid, "mark", changes={"3": False})
    click(view, "Back")
    assert view.search is first and view.feedback.grid.marks == {1: True}
    click(view, "Back")
    assert view.search.marks == {3: False}


def test_a_long_stretch_plays_in_parts_and_short_files_keep_their_width():
    rows = [("long", 100, 170, True, False), ("short", 1, 2, True, True), ("photo", 0, 0, True, False)]
    parts = _playable(pd.DataFrame(rows, columns=["file", "start", "end", "seen", "heard"]))
    assert parts["start"][:3].tolist() == pytest.approx([100, 123.33, 146.67], abs=0.01) and parts["end"][2] == 170
    figure = figures.timeline(parts, pd.Series({"long": 3600, "short": 4, "photo": 0}), playing=3)
    (outline,), seen = figure.layout.shapes, next(trace for trace in figure.data if trace.name == "seen")
    assert (outline.x0, outline.x1) == (25, 50) and outline.y0 < 1 < outline.y1 and list(seen.x[3:]) == [25, 100]
    assert [name.text for name in figure.layout.annotations][:2] == ["long · 1:00:00", "short · 0:04"]
