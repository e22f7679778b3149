import gzip
import json
import re
from pathlib import Path

import pytest
from stages import run_stages

import photale

MINE = "head,relation,tail,weight\nwombat,digs,burrow,3\nburrow,near,billabong,2\n"
ASSERTION = '/a/[]\t/r/AtLocation\t/c/en/wombats\t/c/en/billabong\t{"weight": 2.0}\n'
UNTIL_RANK = ("scan", "extract", "select", "distill", "enrich", "rank")


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PHOTALE_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def sizes():
    return {graph.name: graph.edges for graph in photale.graph_list()[1:]}


def column(query):
    return photale.sql(query).column(0).to_pylist()


def test_a_graph_can_be_added_listed_searched_and_removed(cli, write):
    code, out, _ = cli("graph", "add", "triples", write("mine.csv", MINE + "x,,y\n"))
    assert code == 0
    assert "2 edges from 3 rows" in out
    assert "line 4: the relation is missing" in out
    assert (
        "wombat -dig-> burrow -near-> billabong" in cli("graph", "paths", "Wombats", "billabong")[1]
    )
    assert (
        "billabong <-near- burrow <-dig- wombat" in cli("graph", "paths", "billabong", "wombat")[1]
    )
    assert column("SELECT DISTINCT source FROM edges ORDER BY 1") == ["built-in", "triples"]

    assert cli("graph", "remove", "triples")[0] == 0
    assert [g["name"] for g in json.loads(cli("graph", "list", "--json")[1])] == ["built-in"]
    assert cli("graph", "paths", "wombat", "billabong", "--json")[1].strip() == "[]"


def test_a_second_file_joins_the_first_and_an_edited_one_replaces_itself(write):
    photale.graph_add("triples", write("mine.csv", MINE))
    photale.graph_add("triples", write("More birds.csv", "emu,eats,seed\n"), licence="CC0")
    photale.graph_add("triples", write("mine.csv", MINE + "emu,in,bush,1\n"))
    assert sizes() == {"triples": 3, "triples-more-birds": 1}
    assert photale.graph_list()[-1].licence == "CC0"


def test_a_failed_download_or_import_leaves_the_old_graph(cli, publisher):
    dump = gzip.compress(ASSERTION.encode() * 5000)
    publisher.files = {"/whole": dump, "/cut": dump[:-20], "/page": b"<html>Moved</html>"}
    assert cli("graph", "add", "conceptnet", f"{publisher.url}/whole")[0] == 0
    before = photale.graph_list()
    assert "CC BY-SA 4.0" in before[1].licence
    for name in ("cut", "page", "missing"):
        code, _, err = cli("graph", "add", "conceptnet", f"{publisher.url}/{name}")
        assert (code, err.count("\n")) == (1, 1)
        assert f"{publisher.url}/{name}" in err
    assert photale.graph_list() == before
    assert column("SELECT weight FROM edges WHERE source = 'conceptnet'") == [2]


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (["add", "wordnet"], 2, "unknown kind"),
        (["add", "triples"], 2, "name the file"),
        (["add", "triples", "absent.csv"], 1, "no such file: absent.csv"),
        (["add", "triples", __file__, "--name", "all"], 2, "cannot be called"),
        (["remove", "conceptnet"], 1, "no graph 'conceptnet'"),
        (["remove", "built-in"], 2, "--set graphs"),
    ],
)
def test_a_wrong_request_gets_one_line_and_makes_no_store(cli, store, arguments, code, cause):
    got, _, err = cli("graph", *arguments)
    assert (got, err.count("\n")) == (code, 1)
    assert cause in err
    assert not store.exists()


@pytest.fixture
def run(write):
    terms = write("terms.json", json.dumps({"bush": [["wombat"], ["billabong"]]}))
    run_stages(terms, profile="default", stages=UNTIL_RANK[:4])
    return lambda stages=("enrich",), **settings: run_stages(
        profile="default", stages=stages, settings=settings
    )


def test_changing_the_graph_makes_enrich_stale_and_nothing_before_it(run, write):
    run()
    photale.graph_add("triples", write("mine.csv", MINE))
    stale = [stage.stage for stage in photale.status().stages if stage.stale]
    assert stale[0] == "enrich"
    assert [stage for stage, count in run(UNTIL_RANK[1:]).items() if count] == ["enrich", "rank"]
    assert column("SELECT middle FROM paths") == ["burrow"]

    photale.graph_add("triples", write("mine.csv", MINE))
    assert not any(run().values())


def test_settings_pick_the_graphs_and_openie_gives_one_hop_unless_asked(run, write):
    photale.graph_add("openie", write("mine.csv", MINE), name="field-notes")
    photale.graph_add("conceptnet", write("dump.csv", ASSERTION))
    sources = "SELECT edges[1].source FROM paths ORDER BY 1"
    for settings, expected in [
        ({}, ["conceptnet"]),
        ({"one_hop": "none"}, ["conceptnet", "field-notes"]),
        ({"graphs": "openie, built-in"}, ["field-notes"]),
        ({"graphs": "all", "hops": 1}, ["conceptnet"]),
        ({"graphs": "none"}, []),
    ]:
        run(**settings)
        assert column(sources) == expected
    with pytest.raises(photale.UsageError, match="'visual-genome'"):
        run(graphs="visual-genome")


def test_the_documented_ablation_compares_the_five_conditions(cli, write, tiny):
    page = (Path(__file__).parents[2] / "docs" / "graphs.md").read_text()
    conditions = re.search(r"for graphs in (.*); do", page)[1].split()
    rerun = re.search(r"photale (rerun .*)\$graphs", page)[1]
    query = re.search(r"```sql\n(.*?)```", page, re.DOTALL)[1]
    counts = "subject,predicate,object,count\nwombat,has,time,3\ntime,near,billabong,2\n"
    photale.graph_add("visual-genome", write("counts.csv", counts))
    photale.graph_add("openie", write("mine.csv", MINE))
    photale.graph_add("conceptnet", write("dump.csv", ASSERTION))
    terms = write("terms.json", json.dumps({"bush": [["wombat"], ["billabong"]], "one": [["dog"]]}))
    assert "conceptnet (1 edges), openie" in cli("tell", terms, "--profile", tiny)[2]

    for graphs in conditions:
        assert cli(*f"{rerun}{graphs}".split(), "--profile", tiny)[0] == 0
    rows = {row["graphs"]: row for row in photale.sql(query).to_pylist()}
    assert {name: row["albums"] for name, row in rows.items()} == dict.fromkeys(conditions, 2)
    assert [rows[name]["bridges"] for name in ("none", "openie", "visual-genome")] == [0, 0, 1]
    assert rows["all"]["perplexity"] < rows["none"]["perplexity"]
