"""The Parquet tables of a store. docs/views.md describes their columns."""

from typing import Any

import pyarrow as pa

TEXT, WHOLE, REAL, FLAG = pa.string(), pa.int32(), pa.float64(), pa.bool_()
TIME = pa.timestamp("us")


def _table(**columns: pa.DataType) -> pa.Schema:
    return pa.schema(columns.items())


def _results(**columns: pa.DataType) -> pa.Schema:
    """A stage's rows carry the key of the computation that made them."""
    return _table(key=TEXT, **columns)


_FLOATS = pa.list_(pa.float32())
_EDGE = {"head": TEXT, "relation": TEXT, "tail": TEXT, "weight": REAL, "source": TEXT}
_TERM = {"term": TEXT, "frame": TEXT, "kind": TEXT}
_PLACE = {"album_id": TEXT, "position": WHOLE}
_RECORDED = {"commit": pa.int64(), "recorded_at": TIME}
_ON_SHEET = {"sheet": TEXT, "number": WHOLE, "letter": TEXT}

SCHEMAS = {
    "ledger": _table(
        commit=pa.int64(),
        run_id=TEXT,
        profile=TEXT,
        stage=TEXT,
        item=TEXT,
        event=TEXT,
        path=TEXT,
        key=TEXT,
        settings=TEXT,
        model=TEXT,
        inputs=TEXT,
        digest=TEXT,
        cause=TEXT,
        passing=FLAG,
        superseded=FLAG,
    ),
    "runs": _table(
        run_id=TEXT,
        profile=TEXT,
        stage=TEXT,
        started_at=TIME,
        seconds=REAL,
        computed=WHOLE,
        reused=WHOLE,
        failed=WHOLE,
        retired=WHOLE,
        settings=TEXT,
        basis=TEXT,
    ),
    "edges": _table(**_EDGE),
    "photos": _results(
        file=TEXT,
        path=TEXT,
        photo_id=TEXT,
        event=TEXT,
        given_album=TEXT,
        given_position=WHOLE,
        given_terms=pa.list_(pa.struct(_TERM)),
        bytes=pa.int64(),
        width=WHOLE,
        height=WHOLE,
        taken_at=TIME,
        utc_offset=WHOLE,
        dated_by=TEXT,
        latitude=REAL,
        longitude=REAL,
        screenshot=FLAG,
    ),
    "features": _results(
        photo_id=TEXT, embedding=pa.list_(pa.float32()), sharpness=REAL, glance=pa.binary()
    ),
    "regions": _results(
        photo_id=TEXT, number=WHOLE, label=TEXT, score=REAL, box=_FLOATS, vector=pa.binary()
    ),
    "feature_maps": _results(photo_id=TEXT, side=WHOLE, activations=pa.binary()),
    "albums": _results(
        **_PLACE,
        album=TEXT,
        event=TEXT,
        photo_id=TEXT,
        path=TEXT,
        file=TEXT,
        picked=FLAG,
        reason=TEXT,
        started_at=TIME,
        ended_at=TIME,
        place=TEXT,
    ),
    "terms": _results(**_PLACE, photo_id=TEXT, slot=WHOLE, **_TERM, score=REAL, form=TEXT),
    "visible": _results(
        **_PLACE, photo_id=TEXT, term=TEXT, role=TEXT, score=REAL, spare=FLAG, form=TEXT, truth=REAL
    ),
    "paths": _results(
        **_PLACE,
        rank=WHOLE,
        hops=WHOLE,
        head=TEXT,
        middle=TEXT,
        tail=TEXT,
        weight=REAL,
        edges=pa.list_(pa.struct({**_EDGE, "forward": FLAG})),
    ),
    "rankings": _results(
        **_PLACE,
        path_rank=WHOLE,
        bridge=pa.list_(TEXT),
        perplexity=REAL,
        rank=WHOLE,
        chosen=FLAG,
        rejected=TEXT,
    ),
    "stories": _results(album_id=TEXT, title=TEXT, text=TEXT, score=REAL),
    "sentences": _results(
        album_id=TEXT, number=WHOLE, position=WHOLE, photo_id=TEXT, bridge=FLAG, text=TEXT
    ),
    "concepts": _results(**_PLACE, photo_id=TEXT, rank=WHOLE, **_EDGE, score=REAL),
    "attention": _results(**_PLACE, photo_id=TEXT, number=WHOLE, word=TEXT, weights=_FLOATS),
    "activation_maps": _results(**_PLACE, photo_id=TEXT, side=WHOLE, cells=_FLOATS),
    "scores": _table(
        system=TEXT,
        protocol=TEXT,
        metric=TEXT,
        value=REAL,
        stories=WHOLE,
        profile=TEXT,
        run_id=TEXT,
        file=TEXT,
        reference_file=TEXT,
        **_RECORDED,
    ),
    "sheet_keys": _table(**_ON_SHEET, album=TEXT, system=TEXT, text=TEXT, **_RECORDED),
    "votes": _table(**_ON_SHEET, voter=TEXT, rank=WHOLE, **_RECORDED),
}


def conform(table: str, rows: pa.Table) -> pa.Table:
    """`rows` with the table's columns, order and types; a missing column is null."""
    schema = SCHEMAS[table]
    columns = [
        rows[field.name].cast(field.type)
        if field.name in rows.column_names
        else pa.nulls(len(rows), field.type)
        for field in schema
    ]
    return pa.table(columns, schema=schema)


def from_rows(table: str, rows: list[dict[str, Any]]) -> pa.Table:
    """A stage's rows as Arrow. The runner adds their keys."""
    return pa.Table.from_pylist(rows, SCHEMAS[table]).drop_columns("key")
