from collections import Counter
from itertools import product

import pyarrow as pa
import pyarrow.parquet as pq
from hypothesis import given, settings
from hypothesis import strategies as st

from photale.storage.search import EDGES, Caps, find_paths

TERMS = pa.schema([("album_id", pa.string()), ("position", pa.int32()), ("term", pa.string())])


def table(rows, schema):
    return pa.Table.from_pylist([dict(zip(schema.names, row, strict=True)) for row in rows], schema)


def terms_of(albums):
    rows = [
        (album, position, term)
        for album, photos in albums.items()
        for position, photo in enumerate(photos)
        for term in photo
    ]
    return table(rows, TERMS)


def search(edges, albums, **options):
    return find_paths(table(edges, EDGES), terms_of(albums), **options).to_pylist()


def routes(paths):
    return [(path["head"], path["middle"], path["tail"]) for path in paths]


def brute_force(edges, albums, middles):
    walks = [(h, t, (h, r, t, w, s, True)) for s, h, r, t, w in edges]
    walks += [(t, h, (h, r, t, w, s, False)) for s, h, r, t, w in edges]
    for album, photos in albums.items():
        for gap in range(len(photos) - 1):
            for head, tail in product(set(photos[gap]), set(photos[gap + 1])):
                if head == tail:
                    continue
                for start, end, edge in walks:
                    if (start, end) == (head, tail):
                        yield album, gap, head, None, tail, (edge,)
                for (start, middle, first), (via, end, second) in product(walks, walks):
                    if (
                        (start, via, end) == (head, middle, tail)
                        and middle not in (head, tail)
                        and "openie" not in (first[4], second[4])
                        and (middles is None or (album, gap, middle) in middles)
                    ):
                        yield album, gap, head, middle, tail, (first, second)


nodes = st.sampled_from("abcde")
graphs = st.lists(
    st.tuples(
        st.sampled_from(["mine", "yours", "openie"]),
        nodes,
        st.sampled_from(["on", "play in"]),
        nodes,
        st.sampled_from([0.5, 1.0, 7.0]),
    ),
    min_size=6,
    max_size=20,
)
album = st.lists(st.lists(nodes | st.none(), min_size=1, max_size=3), min_size=2, max_size=4)
batches = st.fixed_dictionaries({"x": album, "y": album})
allowed = st.none() | st.lists(
    st.tuples(st.sampled_from("xy"), st.integers(0, 2), nodes), min_size=8, max_size=20
)


@given(graphs, batches, allowed)
def test_without_caps_the_paths_are_those_of_brute_force(edges, albums, middles):
    restriction = None if middles is None else table(middles, TERMS)
    found = [
        (
            *(path[name] for name in ("album_id", "position", "head", "middle", "tail")),
            tuple(tuple(edge.values()) for edge in path["edges"]),
        )
        for path in search(edges, albums, caps=Caps(0, 0, 0), middles=restriction)
    ]
    assert Counter(found) == Counter(brute_force(edges, albums, middles))


@settings(max_examples=15)
@given(graphs, batches, allowed)
def test_capped_paths_depend_on_neither_the_batch_nor_the_order_of_edges(edges, albums, middles):
    options = {"caps": Caps(1, 2, 3), "middles": middles and table(middles, TERMS)}
    together = [path for path in search(edges, albums, **options) if path["album_id"] == "y"]
    assert search(edges[::-1], {"y": albums["y"]}, **options) == together


PETS = [
    ("mine", "dog", "chase", "ball", 9),
    ("mine", "dog", "with", "ball", 8),
    ("mine", "ball", "on", "beach", 7),
    ("mine", "dog", "bite", "stick", 2),
    ("mine", "beach", "have", "stick", 1),
]
WALK = {"walk": [["dog"], ["beach"]]}


def test_each_cap_keeps_the_strongest():
    by_ball, by_stick = ("dog", "ball", "beach"), ("dog", "stick", "beach")
    assert routes(search(PETS, WALK, caps=Caps(0, 0, 0))) == [by_ball, by_ball, by_stick]
    assert routes(search(PETS, WALK, caps=Caps(1, 0, 0))) == [by_ball, by_stick]
    assert routes(search(PETS, WALK, caps=Caps(1, 1, 0))) == [by_ball]
    (best,) = search(PETS, WALK, caps=Caps(0, 0, 1))
    assert [edge["relation"] for edge in best["edges"]] == ["chase", "on"]


def test_middles_are_restricted_before_the_caps_apply():
    visible = table([("walk", 0, "stick")], TERMS)
    paths = search(PETS, WALK, caps=Caps(1, 1, 1), middles=visible)
    assert routes(paths) == [("dog", "stick", "beach")]


def test_large_counts_do_not_outweigh_another_sources_best_edge():
    edges = [
        ("counts", "dog", "near", "beach", 50),
        ("counts", "man", "wear", "shirt", 2000),
        ("confidences", "dog", "run on", "beach", 0.9),
        ("confidences", "cat", "own", "bank", 0.1),
    ]
    assert [path["edges"][0]["relation"] for path in search(edges, WALK)] == ["run on", "near"]


def test_parquet_files_give_the_same_paths_and_no_files_give_none(tmp_path):
    pq.write_table(table(PETS, EDGES), tmp_path / "edges.parquet")
    assert find_paths([tmp_path / "edges.parquet"], terms_of(WALK)).to_pylist() == search(
        PETS, WALK
    )
    assert find_paths([], terms_of(WALK)).num_rows == 0
