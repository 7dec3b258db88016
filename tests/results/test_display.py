"""What shows as a cell's last line."""

import copy

import pandas as pd
from indexes import copy_clips, index


def test_a_collection_a_search_and_a_page_show_thumbnails_and_file_names_as_text(cast, tmp_path):
    folder = copy_clips(cast, range(3), tmp_path / "videos")
    (folder / "1.mp4").rename(folder / "<script>.mp4")
    collection, _ = index(folder, tmp_path / "videos.psx", title="<script>")
    search = collection.search(int(collection.clips.index[collection.clips["file"] == "0.mp4"][0]))
    for shown, count in [(collection, 3), (search, 3), (search.page(), 2)]:
        html = shown._repr_html_()
        assert html.count("data:image/jpeg") == count and "&lt;script&gt;.mp4" in html and "<script" not in html


def test_what_is_made_of_a_page_is_a_plain_table(cast):
    page = cast.search(0).page(3)
    assert all(type(table) is pd.DataFrame for table in (page[["file"]], page.head(1), copy.deepcopy(page)))
