import csv

import pytest
from photos import make_photo
from PIL import Image

import photale

ALBUMS = [f"secret-{n}" for n in range(8)]


@pytest.fixture
def systems(save):
    return [
        save("ours.json", dict.fromkeys(ALBUMS, "We didn't go. Good!")),
        save("theirs.json", dict.fromkeys([*ALBUMS, "other"], "=1+1 <img src=x> was n't bad .")),
    ]


def rows_of(folder):
    with (folder / "votes.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def vote(path, rows, rank, encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, rows[0], **dialect)
        writer.writeheader()
        writer.writerows(row | {"rank": rank(row)} for row in rows)
    return path


def prefers_ours(row):
    return 1 if "good" in row["text"] else 2


@pytest.fixture
def rows(systems, tmp_path):
    return rows_of(photale.export_sheet(*systems, folder=tmp_path / "sheet").folder)


def test_a_sheet_gives_nothing_away_and_keeps_text_as_text(cli, systems, tmp_path):
    for album in ALBUMS:
        make_photo(tmp_path / "photos" / album / "private.jpg", 1, "2020:01:01 10:00:00")
    sheet = tmp_path / "sheet"
    assert cli("evaluate", *systems, "--sheet", sheet, "--photos", tmp_path / "photos")[0] == 0

    page, table = ((sheet / name).read_text() for name in ("index.html", "votes.csv"))
    everything = page + table + " ".join(path.name for path in sheet.rglob("*"))
    for leak in ("ours", "theirs", "secret", "private", str(tmp_path), "We ", " n't"):
        assert leak not in everything
    assert "&lt; img" in page and page.count("<img") == len(ALBUMS)
    assert {row["text"][:2] for row in rows_of(sheet)} == {"we", "'="}
    with Image.open(sheet / "photos/1-1.jpg") as photo:
        assert not photo.getexif()


def test_the_order_follows_the_seed_alone(systems, rows, tmp_path):
    assert rows_of(photale.export_sheet(*systems[::-1], folder=tmp_path / "same").folder) == rows
    other = rows_of(photale.export_sheet(*systems, folder=tmp_path / "other", seed=1).folder)
    assert [row["text"] for row in other] != [row["text"] for row in rows]
    assert {row["story"] for row in rows if prefers_ours(row) == 1} == {"A", "B"}
    assert len(photale.sql("FROM sheet_keys")) == 2 * len(rows)


def test_votes_become_preferences_and_count_once(rows, tmp_path):
    ann = vote(tmp_path / "ann.csv", rows, prefers_ours)
    tied = {"1": "1,0"}
    bob = vote(tmp_path / "bob.csv", rows, lambda r: tied.get(r["album"]), "cp1252", delimiter=";")
    photale.count_votes(ann)
    best, worst = photale.count_votes(ann, bob)
    assert (best.system, best.wins, best.losses, best.ties, best.mean_rank) == ("ours", 8, 0, 1, 1)
    assert (worst.system, worst.wins, worst.losses) == ("theirs", 0, 8)

    best, _ = photale.count_votes(vote(ann, rows, lambda row: 3 - prefers_ours(row)))
    assert (best.system, best.wins, best.losses) == ("theirs", 8, 0)


def test_votes_saved_as_excels_unicode_text_are_read(rows, tmp_path):
    votes = vote(tmp_path / "ann.txt", rows, prefers_ours, "utf-16", delimiter="\t")
    assert photale.count_votes(votes)[0].wins == len(ALBUMS)


@pytest.mark.parametrize(
    ("rank", "message"),
    [
        (lambda row: "", "holds no votes"),
        (lambda row: "best", "line 2: the rank 'best' is not 1 to 2"),
        (lambda row: 3, "is not 1 to 2"),
        (lambda row: 1 if row["story"] == "A" else "", "rank every story of album 1"),
    ],
)
def test_a_faulty_file_keeps_no_votes(cli, rows, tmp_path, rank, message):
    good, bad = vote(tmp_path / "a.csv", rows, prefers_ours), vote(tmp_path / "b.csv", rows, rank)
    code, _, err = cli("evaluate", "--votes", good, bad)
    assert code == 1 and message in err and not len(photale.sql("FROM votes"))


def test_votes_for_another_stores_sheet_are_refused(rows, tmp_path):
    foreign = [row | {"sheet": "sheet-0"} for row in rows]
    with pytest.raises(photale.PhotaleError, match="the store that made the sheet"):
        photale.count_votes(vote(tmp_path / "a.csv", foreign, prefers_ours))


def test_exporting_never_replaces_votes(systems, rows, tmp_path):
    filled = vote(tmp_path / "sheet/votes.csv", rows, prefers_ours).read_bytes()
    with pytest.raises(photale.PhotaleError, match="not empty"):
        photale.export_sheet(*systems, folder=tmp_path / "sheet")
    assert (tmp_path / "sheet/votes.csv").read_bytes() == filled
