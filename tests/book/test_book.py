import json
import re
import runpy
import shutil
from html import escape, unescape
from pathlib import Path

import pytest
from PIL import Image
from stages import run_stages
from told import rows

import photale

HOSTILE = '<script>document.title = "run"</script> & <img src=x>'


def page_of(index, album):
    ((album_id,),) = rows("SELECT album_id FROM stories WHERE album = ?", album)
    return index.with_name(f"{album_id}.html")


def written(folder):
    return {file: file.stat().st_mtime_ns for file in folder.rglob("*") if file.is_file()}


def test_pages_show_each_story_and_give_nothing_private_away(library, cli):
    code, out, _ = cli("book", "--profile", "tiny")
    index = Path(out.strip())
    beach, contents = page_of(index, "beach").read_text(), index.read_text()

    assert code == 0 and contents.index("4 July 2021") < contents.index('<h2 id="Undated"')
    told = rows("SELECT text FROM sentences WHERE album = 'beach' ORDER BY number")
    assert re.findall(r'class="sentence"[^>]*>(.*)</p>', beach) == [text for (text,) in told]
    assert len(re.findall(r'<img src="photos/\w+\.jpg" alt="Photo showing \w', beach)) == 3
    for file in written(index.parent):
        for secret in (b"private", b"Exif", b"43.46", b"http"):
            assert secret not in file.read_bytes(), file
    with Image.open(next(index.parent.glob("photos/*.jpg"))) as thumbnail:
        assert not thumbnail.getexif()


def test_only_changed_pages_are_drawn_again_even_with_the_photos_gone(library):
    index = photale.book(profile="tiny")
    beach, park = page_of(index, "beach"), page_of(index, "park")
    before = written(index.parent)
    shutil.rmtree(library)

    photale.edit("beach", sentences={"2.jpg": "We swam."}, profile="tiny")
    after = written(index.parent)
    assert {file.name for file in after if after[file] != before[file]} == {
        beach.name,
        ".stamps.json",
    }
    assert "We swam." in beach.read_text() and beach.read_text().count("<img") == 3

    park.unlink()
    photale.book(profile="tiny")
    assert park.read_text().count("<img") == 4


def test_a_photo_that_was_out_of_reach_appears_once_it_is_back(library):
    photo = library / "beach" / "2.jpg"
    data = photo.read_bytes()
    shutil.copy(library / "park" / "1.jpg", photo)
    beach = page_of(photale.book(profile="tiny"), "beach")
    assert beach.read_text().count("<img") == 2

    photo.write_bytes(data)
    photale.book(profile="tiny")
    assert beach.read_text().count("<img") == 3


def test_a_bridge_shows_its_path_and_the_plans_it_beat_and_can_be_replaced(tmp_path, tiny):
    terms = tmp_path / "terms.json"
    nouns = "dog beach cake party car road bride church boy ball tree park".split()
    terms.write_text(
        json.dumps({f"a{n}": [nouns[n : n + 2], nouns[n + 3 : n + 5]] for n in range(8)})
    )
    run_stages(terms, profile=tiny)
    (album, head, tail, perplexity), *_ = rows(
        """SELECT album, head, tail, perplexity FROM rankings
           JOIN paths p USING (album, position) WHERE chosen AND p.rank = path_rank"""
    )
    ((plain,),) = rows("SELECT perplexity FROM rankings WHERE album = ? AND bridge IS NULL", album)

    panel = page_of(photale.book(profile=tiny), album).read_text().split('class="bridge"')[1]
    drawing, table = panel.split("</svg>")
    assert f">{head}</text>" in drawing and f">{tail}</text>" in drawing
    assert table.index(f"{perplexity:,.1f}") < table.index("No bridge")
    assert f"{plain:,.1f}" in table

    story = photale.edit(album, sentences={2: "Then we set off."}, profile=tiny)
    assert story.sentences[1] == photale.Sentence("Then we set off.", None)
    run_stages(profile=tiny, stages=["rank", "generate"], settings={"bridges": 0})
    assert [s.photo is None for s in photale.edit(album, profile=tiny).sentences] == [0, 1, 0]
    assert len(photale.edit(album, sentences={2: ""}, profile=tiny).sentences) == 2


PROBE = """<!doctype html><body>{frames}<script>
onload = () => document.body.textContent = JSON.stringify(Array.from(frames, frame => {{
  const page = frame.document;
  page.querySelectorAll("details").forEach(panel => panel.open = true);
  return {{
    title: page.title,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    widths: [...page.querySelectorAll("article img")].map(image => image.naturalWidth),
    scripts: page.scripts.length,
    paper: getComputedStyle(page.body).backgroundColor,
  }};
}}));
</script>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_pages_fit_a_phone_offline_and_a_users_text_stays_text(library, tmp_path, pytestconfig):
    chromium = runpy.run_path(pytestconfig.rootpath / "scripts" / "screenshot.py")["chromium"]
    photale.edit("beach", title=HOSTILE, sentences={1: HOSTILE + "w" * 200}, profile="tiny")
    index, single = photale.book(profile="tiny"), tmp_path / "beach.html"
    photale.export("beach", output=single, profile="tiny")
    pages = {index: "light", page_of(index, "beach"): "light", single: "dark"}
    frames = "".join(
        f'<iframe width="320" style="color-scheme: {mode}" src="{escape(page.as_uri())}"></iframe>'
        for page, mode in pages.items()
    )
    (probe := tmp_path / "probe.html").write_text(PROBE.format(frames=frames))

    dom = chromium("--allow-file-access-from-files", "--dump-dom", probe.as_uri())
    seen = json.loads(unescape(re.search("<body>(.*)</body>", dom, re.DOTALL)[1]))
    assert [(page["overflow"], page["scripts"]) for page in seen] == [(0, 0)] * 3
    assert [(page["title"], page["widths"]) for page in seen[1:]] == [(HOSTILE, [320] * 3)] * 2
    assert [page["paper"] for page in seen[1:]] == ["rgb(251, 248, 242)", "rgb(25, 23, 20)"]


def test_tell_builds_the_book_and_keeps_its_path_out_of_the_json(library, tiny, cli):
    code, out, err = cli("tell", library / "beach", "--json", "--profile", tiny)
    index = Path(err.rpartition("storybook: ")[2].strip())
    assert code == 0 and json.loads(out)[0]["sentences"][0]["text"] in index.read_text()
