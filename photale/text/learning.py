"""Rebuild the two tables that ship for this package: names, and verbs' frames."""

from collections.abc import Iterable
from pathlib import Path

from photale.errors import PhotaleError
from photale.text.annotate import parse_stories
from photale.text.casing import learn_names
from photale.text.corpora import Story
from photale.text.frames import learn_frames, read_lexical_units, write_frames
from photale.text.syntax import is_main_verb


def rebuild_names(stories: Iterable[Story], path: Path) -> None:
    """Learn the names from properly cased stories, such as ROCStories."""
    names = learn_names(sentence for story in stories for sentence in story.sentences)
    path.write_text("".join(f"{name}\n" for name in names), encoding="utf-8")


def rebuild_frames(framenet_index: Path, stories: Iterable[Story], path: Path) -> None:
    """Learn the frames from FrameNet's luIndex.xml and stories that have reference terms."""
    units = read_lexical_units(framenet_index)
    sentences = [
        ({token.lemma_ for token in sentence if is_main_verb(token)}, reference(terms, "Frame"))
        for story, _, parsed in parse_stories(story for story in stories if story.reference_terms)
        for sentence, terms in zip(parsed, story.reference_terms or [], strict=False)
    ]
    if not sentences:
        raise PhotaleError('learning frames needs stories with "terms", and none has them')
    write_frames(learn_frames(units, sentences), path)


def reference(terms: Iterable[str], tag: str) -> list[str]:
    """The reference terms that are tagged "NOUN", or "Frame", without the tag."""
    return [term.removesuffix(f"_{tag}") for term in terms if term.endswith(f"_{tag}")]
