"""Time `enrich` and `rank` on KG-Story's predicted terms for the VIST test stories.

First on the real graphs in the data folder, beside networkx, then on a generated graph of five
million edges. The stages' time includes their keys, Parquet and commits, but not Prefect's start.
"""

import argparse
import json
import resource
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from pathlib import Path
from typing import Any

import graph_data
import networkx as nx
from processes import apart
from timing import row, table

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from stages import run_stages

import photale
from photale.graphs import phrases
from photale.models import hub
from photale.models.ngram import TermModel
from photale.storage.search import DEFAULT_CAPS, ONE_HOP
from photale.storage.store import Store
from photale.tasks.bridges import bridge_terms, objection
from photale.tasks.plans import read_plans

GRAPHS = [
    ("conceptnet", "conceptnet/ckbc_train100k.tsv"),
    ("visual-genome", "visual-genome/triples_counts.tsv"),
    ("openie", "openie/reverb45k.tsv"),
]


def stories(data: Path, scale: float) -> dict[str, list[list[str]]]:
    folder = data / "vist" / "kg-story"
    terms = json.loads((folder / "photo_terms.json").read_bytes())
    photos = json.loads((folder / "story_photos.json").read_bytes())

    def lemma(term: str) -> str:
        noun = term.removesuffix("_NOUN")
        return term if noun == term else phrases.term(noun) or noun.lower()

    told = [story for story in photos if all(photo in terms for photo in photos[story])]
    return {
        story: [[lemma(term) for term in terms[photo]] for photo in photos[story]]
        for story in told[:: round(1 / scale)]
    }


def run(store: Path, stages: Sequence[str], *paths: Path, **settings: Any) -> tuple[float, float]:
    """The stages' seconds, and the peak gigabytes of the process."""
    start = time.perf_counter()
    run_stages(*paths, profile="default", stages=stages, settings=settings, store=store)
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def paths_between(
    graph: nx.MultiGraph, head: str, tail: str, relations: int | None
) -> Iterator[tuple[str | None, list]]:
    def heaviest(start: str, end: str, skip: Sequence[str] = ()) -> list[dict]:
        edges = [it for it in graph[start].get(end, {}).values() if it["source"] not in skip]
        return sorted(edges, key=lambda edge: -edge["weight"])[:relations]

    if head == tail or head not in graph or tail not in graph:
        return
    yield from ((None, [edge]) for edge in heaviest(head, tail))
    for middle in nx.common_neighbors(graph, head, tail):
        for edges in product(heaviest(head, middle, ONE_HOP), heaviest(middle, tail, ONE_HOP)):
            yield middle, list(edges)


def baseline(store: Path, relations: int | None, albums: int) -> tuple[float, float]:
    """Seconds, and paths scored an album, with networkx and every plan scored whole.

    It scores only as many paths a gap as Photale does, since scoring all would flatter us.
    `relations` is that cap of Photale's. The time for all is worked out from so many `albums`.
    """
    with Store(store).connect("default") as db:
        db.execute("CREATE TABLE batch AS SELECT DISTINCT album_id AS item FROM picks")
        plans = list(read_plans(db).values())
        start = time.perf_counter()
        graph = nx.MultiGraph()
        for edge in db.table("edges").to_arrow_table().to_pylist():
            graph.add_edge(edge["head"], edge["tail"], **edge)
        model = TermModel(hub.learned("terms.arpa.gz"))
        loading = time.perf_counter() - start
        nouns = db.sql("SELECT DISTINCT photo_id, term FROM terms WHERE kind = 'noun'").fetchall()
    is_noun, sample = set(nouns), plans[:: max(1, len(plans) // albums)]

    start, scored = time.perf_counter(), 0
    for plan in sample:
        told = [photo.terms for photo in plan]
        ranking = [(model.perplexity(told), None)]
        ends = [{it for it in photo.terms if (photo.photo_id, it) in is_noun} for photo in plan]
        for gap, pair in enumerate(pairwise(ends)):
            paths = [
                {"position": gap, "head": head, "middle": middle, "tail": tail, "edges": edges}
                for head, tail in product(*pair)
                for middle, edges in paths_between(graph, head, tail, relations)
            ]
            paths.sort(key=lambda path: -min(edge["weight"] for edge in path["edges"]))
            for path in paths[: DEFAULT_CAPS.paths_per_gap]:
                terms = bridge_terms(path, plan)
                perplexity = model.perplexity([*told[: gap + 1], terms, *told[gap + 1 :]])
                ranking.append((perplexity, objection(path, terms, plan)))
        ranking.sort(key=lambda ranked: ranked[0])
        scored += len(ranking) - 1
    return loading + (time.perf_counter() - start) * len(plans) / len(sample), scored / len(sample)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the data sets' folder")
    parser.add_argument("--scale", type=float, default=1, help="the share of stories and edges")
    args = parser.parse_args()
    albums = stories(args.data, args.scale)

    def report(what: str, seconds: float, paths: float, memory: float | None = None) -> None:
        peak = f"{memory:.2f} GB" if memory else ""
        row(what, f"{paths:.0f}", f"{seconds:.1f}", f"{len(albums) / seconds:.1f}", peak)

    with tempfile.TemporaryDirectory() as folder:
        store, terms = Path(folder, "store"), Path(folder, "terms.json")
        terms.write_text(json.dumps(albums))
        apart(run, store, ["scan", "extract", "select", "distill"], terms)

        def measure(what: str, graphs: str) -> None:
            seconds, memory = apart(run, store, ["enrich", "rank"], graphs=graphs)
            paths = photale.sql("SELECT count(*) FROM paths", store=store)[0][0].as_py()
            report(what, seconds, paths / len(albums), memory)

        table(f"{len(albums):,} albums", "paths an album", "seconds", "albums a second", "memory")
        for kind, file in GRAPHS:
            apart(photale.graph_add, kind, args.data / file, store=store)
        measure("Photale, real graphs", "all")
        sample = max(5, round(200 * args.scale))
        report("networkx", *apart(baseline, store, None, sample))
        capped = apart(baseline, store, DEFAULT_CAPS.relations, 5 * sample)
        report("networkx with Photale's cap on relations", *capped)

        # The commonest terms are the greatest hubs, as "man" is in the real graphs.
        counts = Counter(term for album in albums.values() for photo in album for term in photo)
        hubs = [term for term, _ in counts.most_common() if not term.endswith("_Frame")]
        file = apart(graph_data.skewed_edges, round(5_000_000 * args.scale), hubs)
        added = apart(photale.graph_add, "triples", file, store=store)
        measure(f"Photale, {added.graph.edges:,} generated edges", "triples")


if __name__ == "__main__":
    main()
