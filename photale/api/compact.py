"""`compact`: check every part, merge the small ones, and free the space of replaced ones."""

from dataclasses import dataclass
from pathlib import Path

from photale.storage import compaction
from photale.storage.store import Store


@dataclass(frozen=True)
class Compacted:
    parts_before: int
    parts_after: int
    freed_bytes: int


def compact(*, now: bool = False, store: str | Path | None = None) -> Compacted:
    """No query's answer changes. With `now`, replaced parts go without their hour of grace."""
    target, grace = Store(store), 0 if now else compaction.GRACE
    before = len(target.manifest().live_parts())
    with target.lock():
        # On a full disk, this makes the room to merge in.
        freed = compaction.sweep(target.root, target.manifest(), grace)
        with target.commit() as manifest:
            compaction.merge_all(target.root, manifest)
        freed += compaction.sweep(target.root, manifest, grace)
    return Compacted(before, len(manifest.live_parts()), freed)
