"""`edit`: correct a story, or undo a correction."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from photale.api.albums import find_album, told_profile
from photale.api.editor import Editor, Which
from photale.api.stories import Sentence, Story
from photale.errors import UsageError
from photale.storage import corrections
from photale.storage.corrections import Correction
from photale.storage.purge import rescan_passed_over
from photale.storage.store import Store
from photale.storybook.build import rebuild_books
from photale.storybook.chapters import read_chapters

#: The first stage that a correction touches. A photo that comes in may have no embedding yet.
FIRST_STAGE = {
    **dict.fromkeys(["swap", "drop", "keep"], "extract"),
    **dict.fromkeys(["ban", "add", "occasion"], "distill"),
}


def edit(
    album: str,
    *,
    ban: Iterable[str] = (),
    add: Iterable[str] = (),
    photo: Which | None = None,
    occasion: str | None = None,
    title: str | None = None,
    sentences: Mapping[Which, str] | None = None,
    swap: Mapping[Which, Which] | None = None,
    keep: Iterable[Which] = (),
    drop: Iterable[Which] = (),
    later: bool = False,
    store: str | Path | None = None,
    profile: str = "default",
) -> Story:
    """Record corrections, all or none, and return the story as it then reads.

    A photo is its file name, its path, its id, or its sentence's number from 1. `photo` narrows
    `ban` and `add` to one. With `later`, the next `tell` does the recomputing.
    """
    target, ban, add = Store(store), _several(ban), _several(add)
    name = told_profile(target, profile)
    if photo is not None and not (ban or add):
        raise UsageError("--photo goes with --ban or --add")
    with target.lock():
        with target.connect(name) as db:
            editor = Editor(db, find_album(db, album))
            made = [
                *(editor.swap(old, new) for old, new in (swap or {}).items()),
                *map(editor.keep, _several(keep)),
                *map(editor.drop, _several(drop)),
                *(editor.ban(word, photo) for word in ban),
                *(editor.add(word, photo) for word in add),
                *(editor.sentence(which, text) for which, text in (sentences or {}).items()),
                *([] if occasion is None else [editor.occasion(occasion)]),
                *([] if title is None else [editor.title(title)]),
            ]
        if made:
            with target.commit() as manifest:
                corrections.record(manifest, made)
            _catch_up(target, name, [] if later else made, [editor.photos[0]["event"]])
        with target.connect(name) as db:
            chapters = read_chapters(db, [editor.album_id])
    passages = [passage for chapter in chapters for passage in chapter.passages]
    return Story(
        editor.name,
        chapters[0].title if chapters else "",
        [Sentence(passage.text, passage.path) for passage in passages],
    )


def undo(
    *ids: int, later: bool = False, store: str | Path | None = None, profile: str = "default"
) -> None:
    """Take back corrections. A forgotten album returns with the next `tell` of its photos."""
    target = Store(store)
    name = told_profile(target, profile)
    with target.lock():
        with target.connect(name) as db:
            events = db.execute(
                """SELECT DISTINCT event FROM album_corrections JOIN albums USING (album_id)
                   WHERE id IN ?""",
                [list(ids)],
            ).fetchall()
        with target.commit() as manifest:
            undone = corrections.remove(manifest, ids)
            if any(correction.kind == "forget" for correction in undone):
                rescan_passed_over(target, manifest)
        _catch_up(target, name, [] if later else undone, [event for (event,) in events])


def _catch_up(store: Store, profile: str, changed: list[Correction], events: list[str]) -> None:
    firsts = [FIRST_STAGE[each.kind] for each in changed if each.kind in FIRST_STAGE]
    if firsts and events:
        from photale.flows.connection import prefect_server

        with prefect_server():
            from photale.flows.correct import correct

            correct(firsts, events, str(store.root), profile)
    rebuild_books(store)


def _several(values: Iterable[Any]) -> list[Any]:
    """One word is not a list of letters."""
    return [values] if isinstance(values, str | int | Path) else list(values)
