import json

import pytest
from photos import make_album

from photale.storage.store import Store


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["tell", "nowhere"], 1, "no such file or folder: nowhere"),
        (["tell", "empty"], 1, "no photos in empty"),
        (["tell", "album", "--set", "sead=1"], 2, "unknown setting 'sead': try seed"),
        (["tell", "album", "--set", "seed=many"], 2, "bad value 'many' for generate.seed"),
        (["tell", "album", "--set", "model=x"], 2, "ambiguous setting 'model'"),
        (["tell", "album", "--set", "seed"], 2, "expected KEY=VALUE"),
        (["tell", "album", "--set", "adapter=gone"], 1, "no such model file: gone"),
        (["tell", "album", "--profile", "grand"], 2, "unknown profile 'grand'"),
        (["tell", "album", "--store", "album"], 1, "a store needs its own folder"),
        (["rerun", "write"], 2, "unknown stage 'write'"),
        (["sql", "SELEC 1"], 1, "syntax error"),
        (["sql", "FROM storys"], 1, "storys does not exist"),
        (["sql", "FROM stories", "--store", "nowhere"], 1, "no store at"),
        (["explain", "nobody"], 1, "no album 'nobody'"),
        (["dance"], 2, "invalid choice"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(
    arguments, code, message, cli, store, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    make_album(tmp_path / "album", [1])
    (tmp_path / "empty").mkdir()
    with Store(store).lock():
        before = (store / "manifest.json").read_bytes()

    got, out, err = cli(*arguments)
    assert (got, out, err.count("\n")) == (code, "", 1) and message in err
    assert (store / "manifest.json").read_bytes() == before
    assert [path.name for path in (tmp_path / "album").iterdir()] == ["1.jpg"]


def test_a_store_of_a_newer_format_is_refused_untouched(cli, store, tmp_path):
    store.mkdir()
    (store / "manifest.json").write_text(json.dumps({"format": 99}))
    code, _, err = cli("tell", make_album(tmp_path / "album", [1]))
    assert code == 1 and "format 99" in err
    assert [path.name for path in store.iterdir()] == ["manifest.json"]


def test_text_stays_text_in_csv_and_in_the_terminal(cli, store):
    with Store(store).lock():
        query = "SELECT '=1+1' AS a, -2 AS b, chr(27) || '[2J' AS a"
    assert cli("sql", query, "--csv")[1].splitlines()[1].startswith("'=1+1,-2,")
    assert "\x1b" not in cli("sql", query)[1]
    assert json.loads(cli("sql", query, "--json")[1]) == [{"a": "=1+1", "b": -2, "a_1": "\x1b[2J"}]
