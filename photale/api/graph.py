"""`graph`: add, list, remove and look into a store's knowledge graphs."""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from photale.errors import PhotaleError, UsageError
from photale.graphs import catalog, phrases
from photale.graphs.catalog import Graph
from photale.graphs.importer import Imported, import_graph, locate
from photale.graphs.kinds import KINDS
from photale.models import hub
from photale.storage.manifest import Manifest
from photale.storage.search import ONE_HOP, Caps, find_paths
from photale.storage.store import Store

_RESERVED = (catalog.BUILT_IN, catalog.ALL, catalog.NONE)


@dataclass(frozen=True)
class Addition:
    graph: Graph
    report: Imported
    replaced: Graph | None


def graph_add(
    kind: str,
    origin: str | Path | None = None,
    *,
    name: str | None = None,
    licence: str | None = None,
    store: str | Path | None = None,
) -> Addition:
    """Import a file or URL, by default the publisher's. The store changes only if all goes well."""
    target, source = Store(store), locate(kind, None if origin is None else str(origin))
    if name is not None and (name in _RESERVED or not re.fullmatch(r"\w[\w.-]*", name)):
        raise UsageError(f"a graph cannot be called {name!r}: use letters, digits and hyphens")
    with target.lock():  # A store that cannot be written is refused before the long part.
        name = name or _free_name(kind, source.label, target.manifest())

    with tempfile.TemporaryDirectory(dir=hub.cache_folder()) as folder:
        edges = Path(folder, "edges.parquet")
        report = import_graph(kind, source.given, name, edges, hub.cache_folder() / "downloads")
        with target.commit() as manifest:
            replaced = catalog.graphs_in(manifest).get(name)
            parts = [target.write_part("edges", pq.read_table(edges))]
            licence = licence or KINDS[kind].licence
            graph = Graph(name, kind, report.edges, licence, source.label, report.digest, parts)
            catalog.record(manifest, graph)
            catalog.copy_built_in(target, manifest)
    return Addition(graph, report, replaced)


def graph_list(*, store: str | Path | None = None) -> list[Graph]:
    """The built-in graph and those that were added."""
    target = Store(store)
    return list(catalog.graphs_in(target.manifest() if target.exists() else Manifest()).values())


def graph_remove(name: str, *, store: str | Path | None = None) -> None:
    """Take a graph out of the store. Paths found in it stay until `enrich` runs again."""
    if name == catalog.BUILT_IN:
        raise UsageError("the built-in graph stays; leave it out with --set graphs=NAME,NAME")
    known = [graph.name for graph in graph_list(store=store)]
    if name not in known:
        raise PhotaleError(f"no graph {name!r}: this store's are {', '.join(known)}")
    with Store(store).commit() as manifest:
        manifest.graphs.pop(name, None)


def graph_paths(
    start: str, end: str, *, limit: int = 20, store: str | Path | None = None
) -> list[dict[str, Any]]:
    """The strongest paths between two words in all graphs, with the columns of the view `paths`."""
    if limit < 0:
        raise UsageError("the limit must be 0 (every path) or more")
    graphs, root = graph_list(store=store), Store(store).root
    terms = [phrases.term(word) or word.lower() for word in (start, end)]
    paths = find_paths(
        [Path(root, part) for graph in graphs for part in graph.parts],
        pa.table({"album_id": ["", ""], "position": [0, 1], "term": terms}),
        caps=Caps(relations=2 if limit else 0, fan_out=0, paths_per_gap=limit),
        one_hop_sources=[graph.name for graph in graphs if graph.is_among(ONE_HOP)],
    )
    return paths.drop_columns(["album_id", "position"]).to_pylist()


def _free_name(kind: str, origin: str, manifest: Manifest) -> str:
    """A publisher's graph replaces its older copy. A user's file replaces only itself."""
    if KINDS[kind].url:
        return kind
    graphs = catalog.graphs_in(manifest)
    for graph in graphs.values():
        if (graph.kind, graph.origin) == (kind, origin):
            return graph.name
    stem = re.sub(r"\W+", "-", PurePath(origin).name.partition(".")[0].lower())
    names = [kind, f"{kind}-{stem}", *(f"{kind}-{stem}-{n + 2}" for n in range(len(graphs)))]
    return next(name for name in names if name not in graphs)
