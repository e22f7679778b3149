import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import settings as limits
from hypothesis import strategies as st
from tiny_models import WORDS

from photale.configs.profile import load_settings
from photale.models.outline import Line, Outline
from photale.models.writer import load_writer

terms = st.lists(st.sampled_from([word for words in WORDS.values() for word in words]), max_size=4)
lines = st.builds(Line, terms.map(tuple), st.booleans())
outlines = st.builds(
    Outline, st.just(("beach",)), st.lists(lines, min_size=1, max_size=4).map(tuple)
)


@pytest.fixture(scope="module")
def settings(tiny):
    return load_settings(tiny, {}).generate


@pytest.fixture(scope="module")
def writer(settings):
    return load_writer(settings.model, Path(settings.adapter), "cpu", "")


@limits(max_examples=10)
@given(batch=st.lists(outlines, min_size=2, max_size=4), seed=st.integers(0, 2))
def test_a_story_is_well_formed_and_the_same_in_any_batch(writer, settings, batch, seed):
    settings = settings.model_copy(update={"seed": seed})
    stories = writer.write(batch, settings)
    assert stories[-1:] == writer.write(batch[-1:], settings)
    for outline, story in zip(batch, stories, strict=True):
        assert len(story.sentences) == len(outline.lines) and story.title
        assert all(re.fullmatch(r"[A-Z][a-zI ,'-]*[.!]", text) for text in story.sentences)


def test_memory_does_not_grow_with_the_number_of_stories(writer, settings, monkeypatch):
    monkeypatch.setattr(writer.model, "capacity", 1024)
    sizes = []
    for count in (16, 64):
        writer.write([Outline(("beach",), (Line(("dog",)),))] * count, settings)
        sizes.append(writer.model.cache.nbytes)
    assert sizes[1] <= 1.5 * sizes[0]
