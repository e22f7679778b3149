import bz2
import gzip
import io
import json
import lzma
import zipfile
from dataclasses import replace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from photale.errors import PhotaleError
from photale.graphs import files
from photale.graphs.importer import import_graph, locate
from photale.graphs.kinds import KINDS
from photale.storage.search import EDGES


def assertion(relation, start, end, weight=1.0):
    details = json.dumps({"dataset": "/d/test", "surfaceText": 'a "quote', "weight": weight})
    return f"/a/[/r/{relation}/,{start}/,{end}/]\t/r/{relation}\t{start}\t{end}\t{details}\n"


def relationship(number, subject, predicate, object_):
    return {
        "relationship_id": number,
        "subject": {"name": subject, "x": 1},
        "predicate": predicate,
        "object": {"names": [object_], "synsets": []},
    }


def zipped(content):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as files:
        files.writestr("graph", content)
        files.writestr("__MACOSX/._graph", "")
    return archive.getvalue()


ASSERTIONS = (
    assertion("AtLocation", "/c/en/dogs/n/wn/animal", "/c/en/sandy_beach", 2.5)
    + assertion("CapableOf", "/c/en/dog", "/c/en/chase_ball", 4)
    + assertion("AtLocation", "/c/fr/chien", "/c/en/park")
    + assertion("Synonym", "/c/en/dog", "/c/en/hound")
    + assertion("NotDesires", "/c/en/dog", "/c/en/bath")
).encode()
CONCEPTNET_EDGES = {("dog", "at location", "beach", 2.5), ("dog", "chase", "ball", 4)}
RELATIONSHIPS = json.dumps(
    [
        {"image_id": 1, "relationships": [relationship(1, "Doggo", "ON TOP OF", "sofa")]},
        {"image_id": 2, "relationships": []},
        {"relationships": [relationship(2, "dogs", "on", "sofa"), relationship(3, "a", "", "b")]},
    ]
).encode()
REVERB = b"in\t1\tThe dogs\twere running on\ta beach\t0\t2\t2\t5\t5\t7\t0.9\tS\tP\tC\ta\tr\tb\n"
OPENIE = (
    b"0.8\t\tSimpleArgument(The dogs,List([0, 8)))\tRelation(ran,List([9, 12)))\t"
    b"SpatialArgument(on a beach,List([13, 23))); TemporalArgument(today,List(null))\tS\n"
    b"0.9\tContext(He claimed,List([0, 9)))\tSimpleArgument(pigs,List([0, 8)))\t"
    b"Relation(fly,List([9, 12)))\tSimpleArgument(planes,List([13, 23)))\tS\n"
)
TABLE = "head,relation,tail,weight\nDogs,run on,the beach,1250\ncafé,serves,coffee,2.5\n"


@pytest.fixture
def add(tmp_path):
    """Import content or an address; return the edges and the report."""

    def add(kind, content):
        origin = content
        if isinstance(content, bytes):
            origin = tmp_path / "my [1] graph's file"
            origin.write_bytes(content)
        edges = tmp_path / "edges.parquet"
        origin = locate(kind, origin and str(origin)).given
        report = import_graph(kind, origin, "it's", edges, tmp_path / "cache")
        table = pq.read_table(edges)
        assert (table.column_names, table.schema.types) == (EDGES.names, EDGES.types)
        assert set(table["source"].to_pylist()) == {"it's"}
        return {tuple(row.values())[1:] for row in table.to_pylist()}, report

    return add


@pytest.mark.parametrize(
    "pack",
    [
        bytes,
        gzip.compress,
        bz2.compress,
        lzma.compress,
        zipped,
        lambda content: pa.compress(content, "zstd", asbytes=True),
        lambda content: b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n").rstrip(),
    ],
)
def test_conceptnet_keeps_english_plot_edges_with_their_weights(add, pack):
    edges, report = add("conceptnet", pack(ASSERTIONS))
    assert edges == CONCEPTNET_EDGES
    assert (report.rows, report.left_out, report.bad) == (5, 3, 0)


@pytest.mark.parametrize("shift", ["", "x", "xx"])
def test_a_dump_is_recognised_wherever_its_first_block_cuts_a_character(add, shift):
    japanese = assertion("Synonym", f"/c/ja/{shift}", "/c/ja/" + "あ" * 30_000).encode()
    assert add("conceptnet", ASSERTIONS + japanese)[0] == CONCEPTNET_EDGES


def test_bad_rows_are_counted_and_shown_with_their_line_numbers(add, monkeypatch):
    monkeypatch.setattr(files, "BLOCK", 700)
    heavy = assertion("HasA", "/c/en/dog", "/c/en/tail", "heavy").encode()
    content = ASSERTIONS + b"\noops\n" + heavy + b"/a/\xff}\n" + ASSERTIONS * 2 + b"cut\tshort"
    edges, report = add("conceptnet", content)
    assert edges == CONCEPTNET_EDGES
    assert report.bad == 4
    assert [example.split(":")[0] for example in report.examples] == [
        f"line {number}" for number in (7, 8, 9, 20)
    ]
    assert "weight" in report.examples[1]


def test_visual_genome_is_downloaded_with_its_aliases_and_counted(add, publisher, monkeypatch):
    publisher.files = {
        "/data/relationships.json.zip": zipped(RELATIONSHIPS),
        "/data/object_alias.txt": b"dog,doggo\n",
        "/data/relationship_alias.txt": b"on,on top of\n",
    }
    publisher.faults = [502, ("cut", 100)]
    kind = replace(KINDS["visual-genome"], url=f"{publisher.url}/data/relationships.json.zip")
    monkeypatch.setitem(KINDS, "visual-genome", kind)
    edges, report = add("visual-genome", None)
    assert edges == {("dog", "on", "sofa", 2)}
    assert report.examples == ["relationship 3: the relation is missing: 'a |  | b'"]


def test_visual_genome_uses_the_aliases_beside_a_local_file(add, tmp_path):
    assert len(add("visual-genome", RELATIONSHIPS)[0]) == 2
    (tmp_path / "object_alias.txt").write_text("dog,doggo\n")
    (tmp_path / "predicate_alias.txt").write_text("on,on top of\n")
    assert add("visual-genome", RELATIONSHIPS)[0] == {("dog", "on", "sofa", 2)}


@pytest.mark.parametrize(
    ("content", "weight"), [(REVERB, 0.9), (OPENIE, 0.8), (b"dog\truns on\tbeach\ttrain\n", 1)]
)
def test_each_extractors_output_gives_what_it_asserts(add, content, weight):
    assert add("openie", content)[0] == {("dog", "run on", "beach", weight)}


def test_our_extractor_reads_a_users_own_text(add):
    pytest.importorskip("en_core_web_sm")
    text = b"One day, at last, the dog chased\na ball.\n\nThe dogs chased the ball. It rained.\n"
    assert add("openie", text)[0] == {("dog", "chase", "ball", 2)}


@pytest.mark.parametrize(
    "content",
    [
        TABLE.encode("utf-8-sig"),
        TABLE.replace("\n", "\r\n").encode("cp1252"),
        TABLE.replace(",", "\t").encode("utf-16"),
        ("sep=;\n" + TABLE.replace(",", ";").replace("2.5", "2,5").replace("12", "1.2")).encode(),
        ("My graph,,,\n,,,\n" + TABLE.replace("1250", '"1,250"') + ",,,\n").encode(),
        TABLE.partition("\n")[2].encode(),
        "Count,Note,Object,Predicate,Subject\n"
        '1250,"two\nlines",beach,run on,dog\n2.5,,coffee,serve,café'.encode(),
    ],
)
def test_triples_read_the_same_however_a_spreadsheet_saved_them(add, content):
    edges, report = add("triples", content)
    assert edges == {("dog", "run on", "beach", 1250), ("café", "serve", "coffee", 2.5)}
    assert report.bad == 0


def test_triples_come_from_parquet_with_or_without_weights(add, tmp_path):
    table = {"Subject": ["dogs", None], "Predicate": ["eat", "on"], "Object": ["bones", "x"]}
    for weights, expected in ({}, 1), ({"count": [3, 1]}, 3):
        pq.write_table(pa.table(table | weights), tmp_path / "mine.parquet")
        edges, report = add("triples", tmp_path / "mine.parquet")
        assert edges == {("dog", "eat", "bone", expected)}
        assert report.examples[0].startswith("row 2: the head is missing")


@pytest.mark.parametrize(
    ("kind", "content", "cause"),
    [
        ("conceptnet", RELATIONSHIPS, "Visual Genome's.*graph add visual-genome"),
        ("visual-genome", ASSERTIONS, "ConceptNet.*graph add conceptnet"),
        ("visual-genome", b'[{"image_id": 1, "objects": []}]', "JSON of another kind"),
        ("visual-genome", RELATIONSHIPS[:-40], "not a whole relationships.json"),
        ("triples", REVERB, "ReVerb.*graph add openie"),
        ("openie", b"<!DOCTYPE html><p>Sign in", "a web page"),
        ("openie", b"\xff\xd8\xff\xe0\0\x10JFIF\0\1", "binary data"),
        ("conceptnet", gzip.compress(ASSERTIONS * 500)[:-20], "cut short"),
        ("triples", b"", "empty"),
        ("triples", b"head,tail,weight\ndog,beach,1\n", "needs a header"),
        ("triples", b"name,age,city\nAnn,31,Rome\nBo,7,Oslo\n", "2 of 3 rows are bad"),
        ("triples", b"head;relation;tail;weight\ndog;on;beach;1,250\n", "line 2.*1,250"),
        ("triples", b'dog,on,beach\ncat,on,"mat\nboy,in,car\n', "line 2: a quotation mark"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_file_is_refused_by_name(add, kind, content, cause):
    with pytest.raises(PhotaleError, match=f"graph's file.*{cause}"):
        add(kind, content)


def test_a_malformed_address_is_refused():
    with pytest.raises(PhotaleError, match="URL is malformed"):
        locate("triples", "https://[host]/graph.csv")


@pytest.mark.parametrize(
    ("kind", "path"),
    [
        ("conceptnet", "conceptnet/assertions_sample.csv"),
        ("visual-genome", "visual-genome/relationships_sample.json"),
        ("openie", "openie/openie5_output.txt"),
        ("openie", "openie/reverb_output.txt"),
    ],
)
def test_real_files_have_no_bad_rows(add, public_data, kind, path):
    edges, report = add(kind, public_data / path)
    assert edges
    assert report.bad == 0
