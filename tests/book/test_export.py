import csv
import json
import re
from urllib.parse import unquote

import photale

TRICKY = "=1+1, *Zoë's* <b>dog</b> didn't [run](x)."


def test_every_format_carries_the_corrected_story_and_no_folder(library, tmp_path, cli):
    story = photale.edit("beach", title="#1 day", sentences={1: TRICKY}, profile="tiny")
    texts, out = [sentence.text for sentence in story.sentences], tmp_path / "shared out"
    for name in ("my book.md", "book.json", "book.csv"):
        assert cli("export", "beach", "-o", out / name, "--profile", "tiny")[0] == 0
        assert "private" not in (out / name).read_text()

    (exported,) = json.loads((out / "book.json").read_text())
    assert (exported["title"], exported["date"]) == ("#1 day", "2021-07-04")
    assert [sentence["text"] for sentence in exported["sentences"]] == texts

    table = list(csv.DictReader((out / "book.csv").read_text("utf-8-sig").splitlines()))
    assert [row["text"] for row in table] == ["'" + TRICKY, *texts[1:]]
    assert [row["photo"] for row in table if row["photo"]] == ["1.jpg", "2.jpg", "3.jpg"]

    markdown = (out / "my book.md").read_text()
    assert markdown.startswith("# \\#1 day\n")
    assert r"\=1+1, \*Zoë's\* \<b\>dog\</b\> didn't \[run\](x)." in markdown
    pictures = re.findall(r"^!\[.+\]\((\S+)\)$", markdown, re.MULTILINE)
    assert [(out / unquote(picture)).is_file() for picture in pictures] == [True] * 3


def test_a_vist_submission_has_normalized_text_for_each_photo_sequence(library, cli):
    photale.edit("beach", sentences={1: "Zoë's dog didn't run, though."}, profile="tiny")
    _, out, _ = cli("export", "--format", "vist", "--profile", "tiny")
    submission = json.loads(out)
    beach, park = submission["output_stories"]

    assert submission.keys() == {"team_name", "evaluation_info", "output_stories"}
    assert (beach["album_id"], beach["photo_sequence"]) == ("beach", ["1", "2", "3"])
    assert beach["story_text_normalized"].startswith("zoë 's dog did n't run , though . ")
    assert len(park["photo_sequence"]) == 4


def test_a_bad_request_is_refused_and_overwrites_nothing(library, tmp_path, cli):
    photo, notes = library / "beach" / "1.jpg", tmp_path / "notes.md"
    notes.write_text("mine")
    before = photo.read_bytes()
    for arguments, code, message in [
        (["nowhere", "-o", notes, "--profile", "tiny"], 1, "no album 'nowhere'"),
        (["-o", notes], 1, "try --profile tiny"),
        (["-o", tmp_path / "book.docx", "--profile", "tiny"], 2, "choose a format"),
        (["-f", "html", "-o", photo, "--profile", "tiny"], 2, "named like a photo"),
    ]:
        result, _, err = cli("export", *arguments)
        assert result == code and message in err
    assert notes.read_text() == "mine" and photo.read_bytes() == before
