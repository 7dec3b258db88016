"""Driving widgets from Python, as the browser would."""

import numpy as np

import personsearch as ps


def vectors(counts, scale=1.0, voice=True, **labels):
    """People with `counts` clips each, who overlap enough for settings to matter. Two clips lack a modality."""
    random, person = np.random.default_rng(0), np.repeat(np.arange(len(counts)), counts)
    face, sound = scale * (random.normal(size=(2, len(counts), 6))[:, person] + random.normal(size=(2, len(person), 6)))
    face[-1] = sound[-2] = np.nan
    labels = {"person": [f"<b>{number}" for number in person]} | labels
    return ps.Collection.from_vectors(face, sound if voice else None, **labels)


def settled(view):
    view.work.wait()
    assert view.error == ""
    return view


def descendants(widget):
    yield widget
    for child in getattr(widget, "children", ()):
        yield from descendants(child)


def click(widget, label):
    next(found for found in descendants(widget) if getattr(found, "description", "") == label).click()


def request(widget, action, *buffers, **details):
    """What the widget sends back to the browser for this request."""
    sent = []
    widget.send = lambda content, buffers=None: sent.append((content, buffers))
    widget._handle_custom_msg({"action": action, "details": details}, list(map(memoryview, buffers)))
    return sent


def refine(view, marks):
    request(view.feedback.grid, "submit", marks={str(clip): mark for clip, mark in marks.items()})
    assert not view.feedback.grid.error
