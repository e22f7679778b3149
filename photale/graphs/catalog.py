"""The graphs that a store has: the built-in one, and those in its manifest."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import pyarrow.parquet as pq

from photale.errors import UsageError
from photale.models import hub
from photale.storage.manifest import Manifest
from photale.storage.store import Store

BUILT_IN = "built-in"
BUILT_IN_FILE = "events.parquet"
ALL, NONE = "all", "none"


@dataclass(frozen=True)
class Graph:
    name: str  # the `source` of its edges
    kind: str
    edges: int
    licence: str
    origin: str
    digest: str
    parts: list[str]  # from the store's root, or absolute

    def is_among(self, names: Collection[str]) -> bool:
        """Settings name graphs by their own names or by their kinds."""
        return not {ALL, self.name, self.kind}.isdisjoint(names)


def graphs_in(manifest: Manifest) -> dict[str, Graph]:
    """Every graph by name. The built-in one is the package's, since a store's copy may be older."""
    added = {name: Graph(name, **record) for name, record in sorted(manifest.graphs.items())}
    added.pop(BUILT_IN, None)
    return {BUILT_IN: _built_in(hub.learned(BUILT_IN_FILE))} | added


def selected(manifest: Manifest, names: Collection[str]) -> list[Graph]:
    """The graphs that the setting `enrich.graphs` picks."""
    graphs = graphs_in(manifest)
    for name in names:
        if name != NONE and not any(graph.is_among([name]) for graph in graphs.values()):
            raise UsageError(
                f"enrich.graphs names {name!r}, but this store's graphs are {', '.join(graphs)}:"
                " add it, or --unset graphs"
            )
    return [graph for graph in graphs.values() if graph.is_among(names)]


def record(manifest: Manifest, graph: Graph) -> None:
    manifest.graphs[graph.name] = {key: it for key, it in asdict(graph).items() if key != "name"}


def copy_built_in(store: Store, manifest: Manifest) -> None:
    """Give the store the built-in graph, so that its `edges` view is whole without Photale."""
    graph = graphs_in(manifest)[BUILT_IN]
    if manifest.graphs.get(BUILT_IN, {}).get("digest") != graph.digest:
        record(manifest, graph)
        manifest.graphs[BUILT_IN]["parts"] = [
            store.write_part("edges", pq.read_table(*graph.parts))
        ]


@cache
def _built_in(file: Path) -> Graph:
    return Graph(
        name=BUILT_IN,
        kind=BUILT_IN,
        edges=pq.read_metadata(file).num_rows,
        licence="Apache-2.0",
        origin="events counted in the training stories and captions",
        digest=hub.fingerprint(file),
        parts=[str(file)],
    )
