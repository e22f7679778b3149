"""Read a store's stories, with the terms and sightings that they were written from."""

from itertools import groupby
from typing import Any

from duckdb import DuckDBPyConnection as Database

from photale.errors import PhotaleError, UsageError
from photale.evaluation.systems import Line, System, Told
from photale.storage.store import Store
from photale.tasks.plans import IS_SAID
from photale.text.frames import verb_for

#: A table, and the view of its current rows. A user's corrections are not the system's work.
_VIEWS = {
    "sentences": "written_sentences",
    "albums": "albums",
    "terms": "terms",
    "visible": "visible",
}

# Each album's rows as they stood when the run wrote its story: they may be an older run's.
_AT_RUN = """(
    SELECT h.* FROM history('{table}') h JOIN (
        SELECT album_id, profile, commit AS written FROM history('stories') WHERE run_id = $run
    ) USING (album_id, profile)
    WHERE commit <= written QUALIFY commit = max(commit) OVER (PARTITION BY album_id)
)"""

_LINES = """
    WITH told AS (FROM {sentences}),
         picked AS (FROM {albums} WHERE picked),
         planned AS (
             SELECT album_id, position, list((term, frame)) AS terms
             FROM (FROM {terms} QUALIFY {said}) GROUP BY ALL),
         seen AS (SELECT album_id, position, list(term) AS things FROM {visible} GROUP BY ALL)
    SELECT s.album_id, a.album, s.text, p.path, t.terms,
           CASE WHEN s.album_id IN (SELECT album_id FROM seen)
                THEN list_concat(here.things, following.things, []) END AS visible
    FROM told s
    JOIN picked a ON a.album_id = s.album_id AND a.position = 0
    LEFT JOIN picked p ON p.album_id = s.album_id AND p.position = s.position AND NOT s.bridge
    LEFT JOIN planned t ON t.album_id = s.album_id AND t.position = s.position AND NOT s.bridge
    LEFT JOIN seen here ON here.album_id = s.album_id AND here.position = s.position
    LEFT JOIN seen following
        ON following.album_id = s.album_id AND following.position = s.position + s.bridge::INTEGER
    ORDER BY a.event, s.album_id, s.number
"""


def read_profile(store: Store, profile: str) -> System:
    """A profile's current stories."""
    with store.connect(profile) as db:
        stories = _stories(db, _VIEWS, {})
    if not stories:
        raise PhotaleError(f"the profile {profile!r} has no stories in {store.root}")
    return System(profile, stories, profile=profile)


def read_run(store: Store, run: str) -> System:
    """The stories that a run made current. The start of its id will do."""
    with store.connect() as db:
        query = "SELECT DISTINCT run_id, profile FROM history('stories') WHERE run_id ^@ ?"
        found = db.execute(query, [run]).fetchall()
        if not found:
            raise PhotaleError(f"no run {run!r} wrote stories: history('stories') lists the runs")
        if len(found) > 1:
            raise UsageError(f"{len(found)} runs have an id that starts with {run!r}: give more")
        ((run_id, profile),) = found
        stories = _stories(db, {t: _AT_RUN.format(table=t) for t in _VIEWS}, {"run": run_id})
    return System(f"{profile}@{run_id[:8]}", stories, profile=profile, run_id=run_id)


def _stories(db: Database, sources: dict[str, str], parameters: dict[str, str]) -> list[Told]:
    rows = db.execute(_LINES.format(**sources, said=IS_SAID), parameters).fetchall()
    return [_told(list(album)) for _, album in groupby(rows, lambda row: row[0])]


def _told(rows: list[tuple[Any, ...]]) -> Told:
    _, albums, texts, paths, plans, sightings = zip(*rows, strict=True)
    lines = tuple(
        Line(
            text,
            tuple(word for term, frame in plan or [] if (word := term or verb_for(frame))),
            None if seen is None else frozenset(seen),
        )
        for text, plan, seen in zip(texts, plans, sightings, strict=True)
    )
    return Told(albums[0], " ".join(texts), tuple(filter(None, paths)), lines)
