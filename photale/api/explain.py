"""`explain`: how an album's story came about."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from photale.api.albums import find_album
from photale.configs.profile import profile_name
from photale.storage.store import Store

Row = dict[str, Any]


@dataclass(frozen=True)
class Explanation:
    """Rows of the views with these names. `rankings` is best first, each with its path's edges."""

    album_id: str
    terms: list[Row]
    rankings: list[Row]
    sentences: list[Row]


def explain(
    album: str, *, store: str | Path | None = None, profile: str = "default"
) -> Explanation:
    """The terms, paths and perplexities behind a story. `album` is an id, a name or a folder."""
    with Store(store).connect(profile_name(profile)) as db:
        album_id = find_album(db, album)

        def rows(query: str) -> list[Row]:
            return db.sql(query, params=[album_id]).to_arrow_table().to_pylist()

        return Explanation(
            album_id,
            rows("FROM terms WHERE album_id = ? ORDER BY position, slot"),
            rows(
                """
                SELECT r.*, p.head, p.edges FROM rankings r
                LEFT JOIN (FROM paths WHERE album_id = $1) p
                    ON p.position = r.position AND p.rank = r.path_rank
                WHERE r.album_id = $1 ORDER BY r.rank
                """
            ),
            rows("FROM sentences WHERE album_id = ? ORDER BY number"),
        )
