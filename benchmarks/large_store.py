"""A store of a generated camera roll, made in minutes where telling it would take hours.

Scanning, events, picks, keys and commits are real. The networks are not run: each photo and album
gets the rows of one real album of twelve photos, with noise in the embeddings.
"""

import sys
import tempfile
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
from albums import deal
from library_data import library
from timing import PHOTALE, timed

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from stages import run_stages

from photale.storage.schemas import from_rows
from photale.storage.store import Store
from photale.tasks import STAGES
from photale.tasks.stage import Output

TABLES = {
    "distill": ["terms", "visible"],
    "enrich": ["paths"],
    "rank": ["rankings"],
    "generate": ["stories", "sentences"],
}


@cache
def real_rows():
    with tempfile.TemporaryDirectory() as scratch:
        albums = deal(None, Path(scratch), 3)
        photos = [photo for album in albums for photo in sorted(album.iterdir())][:12]
        store = Path(scratch, "store")
        timed(*PHOTALE, "tell", *photos, "--store", store)  # Here, the stages have stand-ins.
        with Store(store).connect() as db:
            names = ["features", *(table for tables in TABLES.values() for table in tables)]
            query = "SELECT * EXCLUDE (key) FROM parts.{}"
            return {name: db.sql(query.format(name)).to_arrow_table() for name in names}


def embed_like(_stage, db):
    samples, rows = real_rows()["features"].to_pylist(), []
    for (item,) in db.sql("SELECT item FROM batch").fetchall():
        random = np.random.default_rng(list(item.encode()))
        sample = samples[random.integers(len(samples))]
        embedding = np.float32(random.normal(sample["embedding"], 0.01))
        embedding /= np.linalg.norm(embedding)
        glance = random.bytes(len(sample["glance"]))
        rows.append(sample | {"photo_id": item, "embedding": embedding, "glance": glance})
    return Output({"features": from_rows("features", rows)})


def tell_like(stage, db):
    tables = {}
    for name in TABLES[stage.name]:
        rows = real_rows()[name]
        own = "p.album_id AS album_id"
        if "photo_id" in rows.column_names:
            own += ", if(t.photo_id IS NULL, NULL, p.photo_id) AS photo_id"
        place = "coalesce(t.position, 0)" if "position" in rows.column_names else "0"
        query = f"""
            SELECT t.* REPLACE ({own}) FROM template t JOIN picks p ON p.position = {place}
            WHERE p.album_id IN (SELECT item FROM batch) ORDER BY p.album_id
        """
        tables[name] = db.register("template", rows).sql(query).to_arrow_table()
    return Output(tables)


def large_store(files):
    """The roll's folder and its store, which are kept in the cache and brought up to date."""
    folder, _ = library(files)
    store = folder.with_name("store")
    with ExitStack() as stack:
        for name, compute in ({"extract": embed_like} | dict.fromkeys(TABLES, tell_like)).items():
            stack.enter_context(patch.multiple(STAGES[name], compute=compute, batch_size=8192))
        run_stages(folder, profile="default", store=store)
    return folder, store
