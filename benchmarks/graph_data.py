"""Generated graphs with the size, layout and skew of the real ones, made once and then cached."""

import gzip
import json
import zipfile
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from generated import cached

from photale.graphs import phrases
from photale.graphs.conceptnet import RELATIONS
from photale.storage.search import EDGES

VERBS = ["on", "has", "in", "of", "wearing", "with", "behind", "holding", "near", "sitting on"]


def zipf(rng: np.random.Generator, size: int, count: int) -> np.ndarray:
    """`count` ranks below `size`, rank r being drawn in proportion to 1 / (r + 3)."""
    weights = 1 / (np.arange(size) + 3)
    return rng.choice(size, count, p=weights / weights.sum())


@cache
def _phrases(size: int) -> list[str]:
    """Distinct English words, then phrases of two and three."""
    rng = np.random.default_rng(0)
    words = rng.permutation(sorted(phrases.dictionary()["noun"])).tolist()
    picks = rng.integers(len(words), size=(size, 3))
    longer = [" ".join(words[i] for i in pick[: 2 + n % 2]) for n, pick in enumerate(picks)]
    return [*words[: size // 4], *longer][:size]


def _draw(rng: np.random.Generator, items: Sequence[str], count: int) -> list[str]:
    return [items[rank] for rank in zipf(rng, len(items), count)]


def conceptnet(rows: int) -> Path:
    """A gzipped assertions dump: a tenth of it is English, and one row in 70 can carry a plot."""
    rng = np.random.default_rng(0)

    def lines(count: int, relations: Sequence[str], languages: Sequence[str]) -> bytes:
        concepts = [phrase.replace(" ", "_") for phrase in _phrases(400_000)]
        columns = [_draw(rng, it, count) for it in (relations, languages, concepts, concepts)]
        text = []
        for n, (relation, language, start, end) in enumerate(zip(*columns, strict=True)):
            nodes = f"/c/{language}/{start}/n", f"/c/{language}/{end}"
            details = (
                f'{{"dataset": "/d/wiktionary/{language}", "license": "cc:by-sa/4.0", "sources": '
                f'[{{"contributor": "/s/resource/wiktionary/{language}", '
                f'"process": "/s/process/wikiparsec/2"}}], "weight": {1 + n % 7 / 4}}}'
            )
            uri = f"/a/[/r/{relation}/,{nodes[0]}/,{nodes[1]}/]"
            text.append("\t".join([uri, f"/r/{relation}", *nodes, details]) + "\n")
        return gzip.compress("".join(text).encode(), 6)

    def write(path: Path) -> None:
        # Gzip members can be joined, so the rows that no importer keeps are compressed only once.
        parts = max(1, rows // 340_000)
        part = rows // parts
        plot, english = part // 70, part // 10
        lexical = ["ExternalURL", "RelatedTo", "Synonym", "FormOf", "DerivedFrom", "IsA"]
        others = ["fr", "de", "it", "es", "ru", "ja"]
        filler = lines(english - plot, lexical, ["en"]) + lines(plot, list(RELATIONS), others)
        filler += lines(part - english - plot, lexical, others)
        with path.open("wb") as file:
            for _ in range(parts):
                file.write(filler + lines(plot, list(RELATIONS), ["en"]))

    return cached(f"assertions-{rows}.csv.gz", write)


def visual_genome(count: int) -> Path:
    """A zipped relationships.json with 21 relationships to an image, and lists of aliases."""
    rng = np.random.default_rng(0)
    things = _phrases(80_000)
    predicates = VERBS + [f"{thing} {VERBS[n % 4]}" for n, thing in enumerate(things[:36_000])]

    def thing(name: str, n: int) -> dict:
        box = {"h": n % 311, "w": n % 487, "x": n % 523, "y": n % 397}
        spelled = {"name": name} if n % 3 else {"names": [name]}
        return box | spelled | {"object_id": n, "synsets": [f"{name}.n.01"]}

    def images() -> Iterator[str]:
        # Squaring the rank's share leaves most predicates among the commonest few, as they are.
        verbs = [predicates[r * r // len(predicates)] for r in zipf(rng, len(predicates), count)]
        heads, tails = _draw(rng, things, count), _draw(rng, things, count)
        for first in range(0, count, 21):
            relationships = [
                {
                    "predicate": verbs[n],
                    "object": thing(tails[n], 2 * n),
                    "relationship_id": n,
                    "synsets": ["along.r.01"],
                    "subject": thing(heads[n], 2 * n + 1),
                }
                for n in range(first, min(count, first + 21))
            ]
            yield json.dumps({"relationships": relationships, "image_id": first // 21})

    def write(path: Path) -> None:
        with (
            zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive,
            archive.open("relationships.json", "w") as file,
        ):
            for n, image in enumerate(images()):
                file.write(((", " if n else "[") + image).encode())
            file.write(b"]")

    for name, words in [("object_alias.txt", things), ("relationship_alias.txt", predicates)]:
        text = "".join(f"{words[n]},{words[n + 1]}\n" for n in range(0, 6000, 2))
        cached(name, partial(Path.write_text, data=text))
    return cached(f"relationships-{count}.json.zip", write)


def skewed_edges(count: int, hubs: Sequence[str]) -> Path:
    """Edges whose ends follow Zipf's law, the `hubs` taking the highest degrees in their order."""

    def write(path: Path) -> None:
        rng = np.random.default_rng(0)
        nodes = pa.array([*hubs, *(f"node{n}" for n in range(count // 10))])
        relations = pa.array(VERBS + [f"relation{n}" for n in range(1000)])
        heads, tails = (nodes.take(zipf(rng, len(nodes), count)) for _ in range(2))
        verbs = relations.take(zipf(rng, len(relations), count))
        weights = rng.zipf(2, count).astype(float)
        columns = [pa.repeat("generated", count), heads, verbs, tails, weights]
        pq.write_table(pa.table(columns, schema=EDGES), path)

    return cached(f"edges-{count}-{len(hubs)}.parquet", write)
