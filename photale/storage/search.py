"""Find the one- and two-hop paths between terms of adjacent photos, for a batch of albums at once.

A two-hop path is found from both ends: each term steps to its neighbours, and the steps of the
earlier photo are joined with those of the later one where they meet. Nothing ever steps out of a
middle, so a hub such as "man" costs only its own `fan_out`. Edges are walked in either direction.
"""

import glob
import tempfile
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pyarrow as pa

from photale.storage.files import locate, open_to

EDGES = pa.schema(
    [
        ("source", pa.string()),
        ("head", pa.string()),
        ("relation", pa.string()),
        ("tail", pa.string()),
        ("weight", pa.float64()),
    ]
)


@dataclass(frozen=True)
class Caps:
    """How many of the strongest to keep; 0 keeps all. Ties go by text."""

    relations: int = 2  # edges between the same two terms
    fan_out: int = 200  # edges by which a term may reach a middle
    paths_per_gap: int = 20


DEFAULT_CAPS = Caps()
# Extractions are too noisy to chain: KG-Story, too, takes one hop in OpenIE.
ONE_HOP = ("openie",)


def find_paths(
    edges: pa.Table | Sequence[Path | str],
    terms: pa.Table,
    *,
    caps: Caps = DEFAULT_CAPS,
    one_hop_sources: Collection[str] = ONE_HOP,
    middles: pa.Table | None = None,
) -> pa.Table:
    """One row per path, in order of `album_id`, `position` (the photo before the gap) and `rank`.

    `edges` is a table or Parquet files with the columns of `EDGES`, and `terms` has `album_id`,
    `position` and `term`. `middles` has those three too, its `position` being the gap's: when it
    is given, a two-hop path may pass only through the terms listed for its gap.
    """
    with tempfile.TemporaryDirectory() as spill, duckdb.connect() as db:
        db.execute("SET enable_progress_bar = false; SET memory_limit = '1500MB'")
        db.execute("SET temp_directory = ?", [spill])
        if isinstance(edges, pa.Table):
            db.register("edges", edges)
        elif edges:
            for path in (paths := list(map(locate, edges))):
                open_to(path, db)
            files = [glob.escape(str(path)) for path in paths]
            db.read_parquet(files, hive_partitioning=False).create_view("edges")
        else:
            db.register("edges", EDGES.empty_table())
        db.register("terms", terms)
        if middles is not None:
            db.register("middles", middles)
        db.execute(_GAPS)
        db.execute(_STRENGTHS)
        db.execute(_links(caps, middles is not None), [list(one_hop_sources)])
        return pa.table(db.sql(_paths(caps, middles is not None)))


# `ends` has a row for each term on each side of each gap; `pairs` has one for each way across.
_GAPS = """
CREATE TABLE gaps AS
SELECT row_number() OVER (ORDER BY album_id, position)::INTEGER AS gap, album_id, position
FROM (SELECT album_id, position FROM terms INTERSECT SELECT album_id, position - 1 FROM terms);

CREATE TABLE ends AS
SELECT DISTINCT gap, earlier, term
FROM (SELECT album_id, position, true AS earlier, term FROM terms
      UNION ALL SELECT album_id, position - 1, false, term FROM terms)
JOIN gaps USING (album_id, position)
WHERE term IS NOT NULL;

CREATE TABLE pairs AS
SELECT gap, a.term, b.term AS neighbour
FROM ends a JOIN ends b USING (gap) WHERE a.earlier AND NOT b.earlier
"""

# Counts, confidences and ConceptNet's weights share no scale, so an edge's strength is its
# weight's percentile within its own source (ties take their middle), which lies in (0, 1).
_STRENGTHS = """
CREATE TABLE strengths AS
SELECT source, weight,
       (sum(n) OVER (PARTITION BY source ORDER BY weight) - n / 2)
           / sum(n) OVER (PARTITION BY source) AS strength
FROM (SELECT source, weight, count(*) AS n FROM edges GROUP BY ALL)
"""


def _strongest(cap: int, within: str, order: str) -> str:
    if not cap:
        return ""
    return f"QUALIFY row_number() OVER (PARTITION BY {within} ORDER BY {order}) <= {cap:d}"


def _links(caps: Caps, restricted: bool) -> str:
    """The edges that the batch can use, each seen from a term towards a neighbour.

    Links are numbered in the order of their text. The search then runs on integers, and a tie
    falls the same way whatever else is in the batch.
    """
    order = "strength DESC, neighbour, source, relation, outgoing DESC"
    # Narrowing comes first because it is cheap, and leaves few of a hub's edges to be sorted.
    # Where middles differ from gap to gap, so does what the fan-out keeps, and it has to wait.
    narrowed = (
        "AND neighbour IN (SELECT term FROM middles)"
        if restricted
        else _strongest(caps.fan_out, "term", order)
    )
    return f"""
    CREATE TABLE links AS
    WITH touching AS NOT MATERIALIZED (
        SELECT * FROM (
            SELECT head AS term, tail AS neighbour, true AS outgoing, source, relation, weight
            FROM edges
            UNION ALL SELECT tail, head, false, source, relation, weight FROM edges)
        JOIN strengths USING (source, weight)
        WHERE term IN (SELECT term FROM ends) AND term <> neighbour
    ), one_hop AS (
        SELECT * FROM touching SEMI JOIN pairs USING (term, neighbour)
        {_strongest(caps.relations, "term, neighbour", order)}
    ), two_hop AS (
        SELECT * FROM (FROM touching WHERE NOT list_contains(?::VARCHAR[], source) {narrowed})
        {_strongest(caps.relations, "term, neighbour", order)}
    )
    SELECT *,
           row_number() OVER (ORDER BY term, neighbour, source, relation, outgoing DESC, weight)
               ::INTEGER AS link,
           dense_rank() OVER (ORDER BY neighbour)::INTEGER AS node
    FROM (SELECT 1 AS hops, * FROM one_hop UNION ALL SELECT 2, * FROM two_hop)
    """


def _paths(caps: Caps, restricted: bool) -> str:
    steps = "SELECT gap, earlier, term, node, link, strength FROM ends JOIN links USING (term)"
    if restricted:
        steps = f"""
        SELECT gap, earlier, ends.term, node, link, strength
        FROM ends
        JOIN (SELECT DISTINCT gap, term FROM middles JOIN gaps USING (album_id, position)) allowed
            USING (gap)
        JOIN links ON links.term = ends.term AND links.neighbour = allowed.term
        WHERE hops = 2 {_strongest(caps.fan_out, "gap, earlier, ends.term", "strength DESC, link")}
        """
    else:
        steps += " WHERE hops = 2"
    order = "weight DESC, first, second"
    return f"""
    WITH steps AS NOT MATERIALIZED ({steps}),
    found AS (
        SELECT gap, link AS first, 0 AS second, strength AS weight
        FROM pairs JOIN links USING (term, neighbour) WHERE hops = 1
        UNION ALL
        SELECT gap, a.link, b.link, a.strength * b.strength
        FROM steps a JOIN steps b USING (gap, node)
        WHERE a.earlier AND NOT b.earlier AND a.term <> b.term
    ), kept AS (
        SELECT * FROM found {_strongest(caps.paths_per_gap, "gap", order)}
    ), ranked AS (
        SELECT *, row_number() OVER (PARTITION BY gap ORDER BY {order})::INTEGER AS rank FROM kept
    )
    SELECT album_id, position, rank, a.hops,
           a.term AS head, b.neighbour AS middle, coalesce(b.term, a.neighbour) AS tail,
           ranked.weight,
           if(a.hops = 1, [{_edge("a", "a.outgoing")}],
              [{_edge("a", "a.outgoing")}, {_edge("b", "NOT b.outgoing")}]) AS edges
    FROM ranked JOIN gaps USING (gap)
    JOIN links a ON a.link = first
    LEFT JOIN links b ON b.link = second
    ORDER BY gap, rank
    """


def _edge(link: str, forward: str) -> str:
    """The edge as its source states it; `forward` says whether the path walks it that way."""
    return f"""struct_pack(
        head := if({link}.outgoing, {link}.term, {link}.neighbour),
        relation := {link}.relation,
        tail := if({link}.outgoing, {link}.neighbour, {link}.term),
        weight := {link}.weight::DOUBLE, source := {link}.source, forward := {forward})"""
