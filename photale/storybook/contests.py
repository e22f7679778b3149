"""The plans that competed for each story: what a "why this sentence" panel shows."""

from dataclasses import dataclass
from typing import Any

from duckdb import DuckDBPyConnection as Database

from photale.storybook.maps import Maps, read_maps

#: How many of the paths that lost are shown.
RIVALS = 3


@dataclass(frozen=True)
class Plan:
    """The story's terms with one path inserted after `position`, or with none."""

    position: int | None
    perplexity: float
    chosen: bool
    rejected: str | None
    #: The terms along the path, and the edges between them.
    nodes: list[str]
    edges: list[dict[str, Any]]


@dataclass(frozen=True)
class Contest:
    #: Best first.
    plans: list[Plan]
    #: By photo, where KAGS wrote the story.
    maps: dict[str, Maps]

    def winner(self, position: int) -> Plan | None:
        return next((p for p in self.plans if p.chosen and p.position == position), None)

    def beaten_by(self, winner: Plan) -> list[Plan]:
        """The winner, its closest rivals anywhere in the story, and the plan with no bridge."""
        rivals = [p for p in self.plans if p.nodes and not p.chosen]
        beaten = [p for p in rivals if p.perplexity >= winner.perplexity]
        return self._with_plain([winner, *beaten[:RIVALS]])

    def passed_over(self, position: int) -> list[Plan]:
        """The best paths after a photo that got no bridge, and the plan with none."""
        paths = [plan for plan in self.plans if plan.position == position]
        return self._with_plain(paths[:RIVALS]) if paths and not self.winner(position) else []

    def _with_plain(self, plans: list[Plan]) -> list[Plan]:
        return [plan for plan in self.plans if not plan.nodes or plan in plans]


def read_contests(db: Database, album_ids: list[str]) -> dict[str, Contest]:
    rows = db.sql(
        f"""
        WITH ranked AS (
            SELECT *, rank > min(rank) FILTER (chosen) OVER (PARTITION BY album_id) AS beaten
            FROM rankings WHERE album_id IN (SELECT unnest(?::VARCHAR[]))
        )
        SELECT r.album_id, r.position, perplexity, chosen, rejected, coalesce(edges, []) AS edges,
               [node FOR node IN [head, middle, tail] IF node NOT NULL] AS nodes
        FROM ranked r LEFT JOIN paths p
            ON p.album_id = r.album_id AND p.position = r.position AND p.rank = r.path_rank
        WHERE r.path_rank IS NULL OR p.rank NOT NULL
        QUALIFY chosen OR {RIVALS} >= row_number() OVER (
            PARTITION BY r.album_id, r.position, beaten ORDER BY r.rank
        )
        ORDER BY r.album_id, r.rank
        """,
        params=[album_ids],
    ).to_arrow_table()
    contests = {album_id: Contest([], maps) for album_id, maps in read_maps(db, album_ids).items()}
    for row in rows.to_pylist():
        contests[row.pop("album_id")].plans.append(Plan(**row))
    return contests
