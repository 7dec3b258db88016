"""The grid and the picker."""

import numpy as np
from views import click, request

import personsearch as ps
import personsearch_widgets as widgets
from personsearch_widgets import ClipPicker


def test_a_tile_tells_a_modality_that_is_not_used_from_one_that_the_clip_lacks():
    collection = ps.Collection.from_vectors(face=[[0], [1], [2]], voice=[[0], [1], [np.nan]])
    grid = widgets.ClipGrid(collection)
    grid.show_page(collection.search(0, "face").page(2))
    assert [tile["bars"]["voice"] for tile in grid.tiles] == ["not used", "none"]


def test_the_clip_picker_offers_only_the_given_clips(cast):
    picker = ClipPicker(cast, ids=range(100, 130))
    click(picker, "Browse…")
    click(picker, "Next")
    grid = picker.children[-1].grid
    assert picker.value == 100 and grid.ids == list(range(124, 130))
    request(grid, "pick", clip=125)
    assert picker.value == 125
