"""The verbs that run stages: `tell` and `rerun`."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from photale.api.stories import Story, read_stories
from photale.configs.profile import profile_name
from photale.errors import PhotaleError
from photale.flows.connection import prefect_server
from photale.graphs import catalog
from photale.library.names import as_text, on_disk
from photale.library.sources import TERMS, name_sources
from photale.storage.manifest import Manifest
from photale.storage.store import Store
from photale.storybook.build import build_book, rebuild_books
from photale.tasks.enrich import graphs_used
from photale.tasks.jobs import Change, open_job, stages_from
from photale.tasks.preload import preload

if TYPE_CHECKING:
    from photale.flows.stages import Counts


def tell(
    *paths: str | Path,
    store: str | Path | None = None,
    profile: str = "default",
    settings: Mapping[str, Any] | None = None,
    unset: Iterable[str] = (),
) -> list[Story]:
    """Turn photos into stories. `settings` stay in force for this store and profile."""
    target, name, roots = Store(store), profile_name(profile), list(name_sources(paths))

    def load_ahead() -> None:
        # Only a new source is sure to need the networks.
        if any(not root.startswith(TERMS) for root in roots - target.manifest().sources.keys()):
            preload(open_job(target, name).settings)

    with _configured(target, Change(profile, settings or {}, list(unset)), load_ahead):
        from photale.flows import pipeline

        absolute = [as_text(on_disk(path).expanduser().resolve()) for path in paths]
        pipeline.tell(absolute, str(target.root), name)
        _list_graphs(target, name)
        _list_failures(target, name, roots)
        stories = read_stories(target, name, roots)
        build_book(target, name)
    if not stories:
        raise PhotaleError(
            "no story was written: none of the photos could be read,"
            " or all were left out or forgotten"
        )
    return stories


def rerun(
    stage: str,
    *,
    downstream: bool = False,
    store: str | Path | None = None,
    profile: str = "default",
    settings: Mapping[str, Any] | None = None,
    unset: Iterable[str] = (),
) -> "dict[str, Counts]":
    """Run one stage from what is stored upstream; with `downstream`, the later ones too."""
    target, name, stages = Store(store), profile_name(profile), stages_from(stage, downstream)
    roots = list(target.manifest().sources)
    with _configured(target, Change(profile, settings or {}, list(unset), stage)):
        from photale.flows import pipeline

        counts = pipeline.rerun(stages, str(target.root), name)
        if any(count.failed for count in counts.values()):
            _list_failures(target, name, roots)
        rebuild_books(target)
    return counts


@contextmanager
def _configured(
    store: Store, change: Change, meanwhile: Callable[[], None] = lambda: None
) -> Iterator[None]:
    """Hold the store with the change in force. A bad change is refused before anything starts."""
    change.apply(store.manifest() if store.exists() else Manifest())
    with store.lock():
        with store.commit() as manifest:
            change.apply(manifest)
            catalog.copy_built_in(store, manifest)
        with prefect_server(meanwhile):
            yield


def _list_graphs(store: Store, profile: str) -> None:
    graphs = graphs_used(open_job(store, profile).settings.enrich, store.manifest())
    used = ", ".join(f"{graph.name} ({graph.edges:,} edges)" for graph in graphs)
    print(f"graphs   {used or 'none'}", file=sys.stderr)


def _list_failures(store: Store, profile: str, roots: list[str]) -> None:
    with store.connect(profile) as db:
        failures = db.execute(
            """
            SELECT DISTINCT coalesce(p.path, f.path) AS file, cause
            FROM failures f LEFT JOIN event_photos p ON f.item = p.photo_id
            WHERE under(coalesce(p.event, f.event), ?) ORDER BY file
            """,
            [roots],
        ).fetchall()
    for path, cause in failures:
        print(f"skipped {path}: {cause}", file=sys.stderr)
