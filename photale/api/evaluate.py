"""`evaluate`: score stories, export blind ranking sheets, and count the votes."""

import sys
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, get_args

import pyarrow as pa

from photale.configs.profile import profile_name
from photale.errors import UsageError
from photale.evaluation import sheets
from photale.evaluation.grounding import faithfulness
from photale.evaluation.overlap import NO_JAVA, SCORERS, has_java, overlap
from photale.evaluation.protocols import Pairing, Protocol, pair
from photale.evaluation.references import read_references
from photale.evaluation.stored import read_profile, read_run
from photale.evaluation.story_files import read_story_file
from photale.evaluation.systems import System
from photale.evaluation.variety import variety
from photale.evaluation.votes import read_votes
from photale.storage.store import Store


@dataclass(frozen=True)
class Evaluation:
    system: str
    #: None without references.
    protocol: Protocol | None
    stories: int
    scores: dict[str, float]


@dataclass(frozen=True)
class Sheet:
    id: str
    folder: Path
    albums: int


@dataclass(frozen=True)
class Preference:
    """How `system` fared against `other`, over every album and voter of a sheet."""

    sheet: str
    system: str
    other: str
    wins: int
    losses: int
    ties: int
    mean_rank: float


def evaluate(
    *files: str | Path,
    profiles: Sequence[str] = (),
    runs: Sequence[str] = (),
    references: str | Path | None = None,
    protocol: Protocol | None = None,
    metrics: Collection[str] | None = None,
    store: str | Path | None = None,
) -> list[Evaluation]:
    """Score each file, profile and run, by default the default profile, and keep the scores.

    `metrics` picks among those that need `references`: bleu, meteor, rouge and cider.
    """
    if references is None and (protocol or metrics):
        raise UsageError("a protocol or a choice of metrics needs references")
    if protocol not in (None, *get_args(Protocol)):
        raise UsageError(f"unknown protocol {protocol!r}: use album or sequence")
    if unknown := set(metrics or ()) - SCORERS.keys():
        raise UsageError(f"unknown metric {min(unknown)!r}: choose from {', '.join(SCORERS)}")
    target = Store(store)
    systems = _systems(target, files, profiles, runs)
    pairings: list[Pairing | None] = [None] * len(systems)
    if references is not None:
        people = read_references(references := _resolved(references))
        pairings = [pair(system, people, protocol) for system in systems]
        if metrics is None and not has_java():
            _note(f"{NO_JAVA}: leaving it out")
            metrics = SCORERS.keys() - {"meteor"}
    with target.lock():  # A store that cannot be written is refused before the long part.
        pass

    evaluations = []
    for system, pairing in zip(systems, pairings, strict=True):
        evaluations.append(result := _score(system, pairing, metrics or SCORERS))
        row = vars(system) | vars(result) | {"reference_file": references and str(references)}
        del row["scores"]
        _keep(target, "scores", [row | {"metric": m, "value": v} for m, v in result.scores.items()])
    return evaluations


def export_sheet(
    *files: str | Path,
    folder: str | Path,
    profiles: Sequence[str] = (),
    runs: Sequence[str] = (),
    photos: str | Path | None = None,
    seed: int = 0,
    albums: int | None = None,
    store: str | Path | None = None,
) -> Sheet:
    """Write a blind sheet of the systems' stories into `folder`, and its key into the store.

    `photos` holds a folder for each album. By default they are those that the stories name.
    """
    if albums is not None and albums < 1:
        raise UsageError("a sheet needs at least one album")
    target, folder = Store(store), _resolved(folder)
    systems = _systems(target, files, profiles, runs)
    items = sheets.draw(systems, _resolved(photos) if photos else None, seed, albums)
    sheet = sheets.sheet_id(items)
    key = [
        {"sheet": sheet, "number": item.number, "album": item.album} | vars(entry)
        for item in items
        for entry in item.entries
    ]
    with target.lock():
        sheets.write_sheet(items, folder)
        _keep(target, "sheet_keys", key)
    if bare := sum(not item.photos for item in items):
        _note(f"{bare} of {len(items)} albums are shown without photos: see --photos")
    return Sheet(sheet, folder, len(items))


def count_votes(
    *files: str | Path, voter: str | None = None, store: str | Path | None = None
) -> list[Preference]:
    """Keep the votes in filled-in sheets, and give those sheets' counts so far.

    A voter is by default a file's path. A voter's new ranks for an album replace the old.
    """
    if not files or (voter and len(files) > 1):
        raise UsageError("give one file of votes for a named voter, or several with no name")
    target = Store(store)
    with target.connect() as db:
        key = set(db.sql("SELECT sheet, number, letter FROM sheet_keys").fetchall())
        earlier = set(db.sql("SELECT DISTINCT sheet, voter FROM votes").fetchall())
    rows = [
        asdict(vote) | {"voter": voter or str(path)}
        for path in dict.fromkeys(map(_resolved, files))
        for vote in read_votes(path, key)
    ]
    _keep(target, "votes", rows)
    for sheet, name in sorted(earlier & {(row["sheet"], row["voter"]) for row in rows}):
        _note(f"{name} has voted on {sheet} before: the new ranks replace the old")
    with target.connect() as db:
        counts = db.execute(
            "FROM preferences WHERE sheet IN ? ORDER BY sheet, mean_rank, system, other",
            [list({row["sheet"] for row in rows})],
        )
        return [Preference(*row) for row in counts.fetchall()]


def _systems(
    store: Store, files: Sequence[str | Path], profiles: Sequence[str], runs: Sequence[str]
) -> list[System]:
    names = dict.fromkeys(map(profile_name, profiles or ([] if files or runs else ["default"])))
    systems = [read_profile(store, name) for name in names]
    systems += {s.run_id: s for s in (read_run(store, run) for run in runs)}.values()
    paths = list(dict.fromkeys(map(_resolved, files)))
    taken = Counter([system.name for system in systems] + [path.stem for path in paths])
    return systems + [
        System(path.stem if taken[path.stem] == 1 else str(path), read_story_file(path), str(path))
        for path in paths
    ]


def _score(system: System, pairing: Pairing | None, metrics: Collection[str]) -> Evaluation:
    stories, scores = system.stories, {}
    if pairing:
        stories = [story for story, _ in pairing.pairs]
        _note(
            f"{system.name}: scoring {len(stories):,} of {len(system.stories):,} stories, one for"
            f" each {pairing.protocol}; stories without references: {pairing.unknown:,};"
            f" {pairing.protocol}s without a story: {pairing.untold:,}"
        )
        scores = overlap([(story.text, texts) for story, texts in pairing.pairs], metrics)
    scores |= variety([story.text for story in stories])
    scores |= faithfulness([line for story in stories for line in story.lines])
    return Evaluation(system.name, pairing.protocol if pairing else None, len(stories), scores)


def _keep(store: Store, table: str, rows: list[dict[str, Any]]) -> None:
    with store.commit() as manifest:
        stamp = {"commit": manifest.commit, "recorded_at": datetime.now(UTC).replace(tzinfo=None)}
        part = store.write_part(table, pa.Table.from_pylist([row | stamp for row in rows]))
        manifest.add({table: part})


def _resolved(path: str | Path) -> Path:
    return Path(path).expanduser().resolve()


def _note(message: str) -> None:
    print(message, file=sys.stderr)
