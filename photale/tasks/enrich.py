"""Link the terms of adjacent photos by paths through the knowledge graph."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from duckdb import DuckDBPyConnection as Database

from photale.configs.settings import EnrichSettings
from photale.graphs import catalog
from photale.storage.manifest import Manifest
from photale.storage.search import Caps, find_paths
from photale.tasks.plans import SAID
from photale.tasks.stage import Output, Stage, read_batch


class Enrich(Stage):
    name = "enrich"
    after = ("distill",)
    batch_size = 2048

    def fingerprint(self) -> str:
        graphs = graphs_used(self.settings.enrich, self.manifest)
        return " ".join(f"{graph.name}:{graph.kind}:{graph.digest}" for graph in graphs)

    def compute(self, db: Database) -> Output:
        nouns = read_batch(db, f"(FROM {SAID} WHERE kind = 'noun')")
        middles = read_batch(
            db,
            """(SELECT album_id, position - side AS position, term FROM visible, range(2) t(side)
                 WHERE spare)""",
        )
        given = pc.is_null(nouns["score"])  # Terms given in place of photos: nothing to check.
        paths = [
            self._search(db, terms, allowed)
            for terms, allowed in [
                (nouns.filter(pc.invert(given)), middles),
                (nouns.filter(given), None),
            ]
            if len(terms)
        ]
        return Output({"paths": pa.concat_tables(paths)} if paths else {})

    def _search(self, db: Database, terms: pa.Table, middles: pa.Table | None) -> pa.Table:
        settings = self.settings.enrich
        graphs = graphs_used(settings, self.manifest)
        ((root,),) = db.sql("SELECT getvariable('root')").fetchall()
        one_hop = settings.one_hop if settings.hops == 2 else [catalog.ALL]
        return find_paths(
            [Path(root, part) for graph in graphs for part in graph.parts],
            terms,
            caps=Caps(settings.relations, settings.fan_out, settings.paths_per_gap),
            one_hop_sources=[graph.name for graph in graphs if graph.is_among(one_hop)],
            middles=middles,
        )


def graphs_used(settings: EnrichSettings, manifest: Manifest) -> list[catalog.Graph]:
    return catalog.selected(manifest, settings.graphs) if settings.hops else []
