"""The manual's recipes run, and it leaves out no command, setting, view or column."""

import re
import shutil
from pathlib import Path

import pytest
from photos import make_album
from stages import run_stages

import photale
from photale.cli import COMMANDS
from photale.configs.profile import setting_keys

DOCS = Path(__file__).parents[1] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.S)


@pytest.fixture(scope="module")
def told(tmp_path_factory, tiny):
    """A store, in a folder whose name is awkward for SQL and for globs."""
    folder = tmp_path_factory.mktemp("docs")
    album = make_album(folder / "photos", range(12))
    shutil.copy(album / "1.jpg", album / "copy.jpg")
    (album / "empty.jpg").touch()
    run_stages(album, profile=tiny, store=folder / "year=2020" / "Ann's [store]")
    return folder / "year=2020" / "Ann's [store]"


@pytest.mark.parametrize("query", blocks("store.md", "sql"), ids=range(10))
def test_each_query_finds_rows(told, query):
    assert len(photale.sql(query, store=told))


@pytest.mark.parametrize("recipe", blocks("store.md", "python"), ids=["duckdb", "pandas"])
def test_the_store_can_be_read_without_photale(told, recipe):
    names = {"store": told}
    exec(recipe, names)
    assert len(names["titles"]) == 1


def test_every_view_and_column_is_described(told):
    sections = dict(
        re.findall(r"^## `(\w+)`\n(.*?)(?=^## |\Z)", (DOCS / "views.md").read_text(), re.S | re.M)
    )
    page = (DOCS / "views.md").read_text()
    shared = page.partition("\n## ")[0]
    for view in photale.sql("SHOW TABLES", store=told)["name"].to_pylist():
        assert f"`{view}`" in page
        if view in sections:
            for column in photale.sql(f"FROM {view} LIMIT 0", store=told).column_names:
                assert f"`{column}`" in shared + sections[view], (view, column)


def test_every_command_and_setting_is_described():
    commands, settings = ((DOCS / page).read_text() for page in ("commands.md", "settings.md"))
    assert [name for name in COMMANDS if f"`photale {name}" not in commands] == []
    assert [key for key in setting_keys() if f"`{key}`" not in settings] == []
