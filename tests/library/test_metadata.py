import json
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from photale.library.dates import parse_time, time_in_name
from photale.library.images import open_image
from photale.library.metadata import describe
from photale.library.names import as_text, on_disk
from photale.library.places import name_place
from photale.library.takeout import Sidecar, find_sidecar, read_sidecar

NOON = datetime(2021, 7, 4, 12, 30)
LONG = "a_very_long_name_that_google_will_cut_short_2021"


def facts(path, sidecar=None):
    with open_image(path) as image:
        return describe(image, path, sidecar or Sidecar())


@pytest.mark.parametrize(
    "text",
    [
        "2021:07:04 12:30:00\0",
        "2021-07-04T12:30:00.250",
        "2021/07/04 12:30",
        "2021: 7: 4 12:30: 0",
        "2021.07.04 12.30.00",
        "2021:07:04:12:30:00",
        "2021-07-04 12:30:00 PM",
        "20210704_123000",
        "Sun Jul 04 12:30:00 2021",
        b"2021:07:04 12:30:00",
    ],
)
def test_oddly_spelled_dates_are_read(text):
    assert parse_time(text) == (NOON, None)


@pytest.mark.parametrize(
    "text",
    [None, "", "0000:00:00 00:00:00", "    :  :     :  :  ", "1970:01:01 00:00:00", "2021:13:45"],
)
def test_a_zeroed_date_is_no_date(text):
    assert parse_time(text) == (None, None)


def test_offsets_are_read_from_their_tag_or_the_date_itself(tmp_path, shoot):
    assert facts(shoot(tmp_path / "a.jpg", 1, NOON, zone="-03:30"))["utc_offset"] == -210
    assert facts(shoot(tmp_path / "b.jpg", 1, "2021-07-04T12:30:00+0200"))["utc_offset"] == 120
    assert facts(shoot(tmp_path / "c.jpg", 1, NOON, zone="   :  "))["utc_offset"] is None


def test_only_the_time_of_taking_dates_a_photo(tmp_path, shoot):
    assert "taken_at" not in facts(shoot(tmp_path / "a.jpg", 1, DateTime="2024:01:02 03:04:05"))
    assert "taken_at" not in facts(shoot(tmp_path / "IMG-20240102-WA0001.jpg", 1))
    assert facts(shoot(tmp_path / "IMG_20210704_123000.jpg", 1))["taken_at"] == NOON


@pytest.mark.parametrize(
    ("name", "hour"),
    [
        ("WhatsApp Image 2021-07-04 at 10.30.00 PM.jpeg", 22),
        ("WhatsApp Image 2021-07-04 at 3.30.00 pm (1).jpeg", 15),
        ("WhatsApp Image 2021-07-04 at 12.30.00 AM.jpeg", 0),
        ("Image 2021-07-04 at 9.30.00\N{NARROW NO-BREAK SPACE}PM.png", 21),
        ("20210704_123000 am See.jpg", 12),
        ("20210704_123000 AMSTERDAM.jpg", 12),
    ],
)
def test_a_name_may_give_the_time_on_a_twelve_hour_clock(name, hour):
    assert time_in_name(name) == NOON.replace(hour=hour)


def test_gps_of_zero_zero_is_no_place(tmp_path, shoot):
    assert facts(shoot(tmp_path / "a.jpg", 1, at=(0, 0)))["latitude"] is None
    south_west = facts(shoot(tmp_path / "b.jpg", 1, at=(-33.5, -70.5)))
    assert (south_west["latitude"], south_west["longitude"]) == (-33.5, -70.5)


@pytest.mark.parametrize(
    ("photo", "sidecar"),
    [
        ("a.jpg", "a.jpg.json"),
        ("a.jpg", "a.json"),
        ("a.jpg", "a.jpg.supplemental-metadata.json"),
        ("a(1).jpg", "a.jpg(1).json"),
        ("a(1).jpg", "a(1).jpg.json"),
        ("a(2).jpg", "a.jpg.supplemental-metadata(2).json"),
        ("a-edited.jpg", "a.jpg.json"),
        ("PXL_20210704_123000123.MP.jpg", "PXL_20210704_123000123.MP.jpg.supplemental-met.json"),
        (f"{LONG[:47]}.jpg", f"{LONG[:46]}.json"),
        (f"{LONG[:47]}(1).jpg", f"{LONG[:46]}(1).json"),
    ],
)
def test_takeout_sidecars_are_found_under_each_of_their_names(photo, sidecar):
    assert find_sidecar(photo, {sidecar, "b.jpg.json", "metadata.json"}) == sidecar


def test_a_numbered_photo_never_takes_its_namesakes_sidecar():
    assert find_sidecar("a(1).jpg", {"a.jpg.json"}) is None
    assert find_sidecar(f"{LONG[:47]}(1).jpg", {f"{LONG[:46]}.json"}) is None
    both = {f"{LONG[:46]}.json", f"{LONG[:46]}(1).json"}
    assert find_sidecar(f"{LONG[:47]}(1).jpg", both) == f"{LONG[:46]}(1).json"


def test_a_sidecar_fills_in_but_never_overrides(tmp_path, shoot):
    record = {
        "photoTakenTime": {"timestamp": "1625394600"},
        "geoData": {"latitude": 0.0, "longitude": 0.0},
        "geoDataExif": {"latitude": 43.5, "longitude": 11.9},
    }
    (tmp_path / "a.json").write_text(json.dumps(record))
    sidecar = read_sidecar(tmp_path / "a.json")
    dated = facts(shoot(tmp_path / "a.jpg", 1, NOON), sidecar)
    assert (dated["taken_at"], dated["latitude"]) == (NOON, 43.5)
    assert facts(shoot(tmp_path / "b.jpg", 1), sidecar)["taken_at"] == NOON.replace(hour=10)
    for junk in ("", "[]", '{"photoTakenTime": 3, "geoData": null}'):
        (tmp_path / "a.json").write_text(junk)
        assert read_sidecar(tmp_path / "a.json") == Sidecar()


@given(st.binary(min_size=1).filter(lambda name: not set(name) & set(b"\0/\\.")))
def test_any_name_survives_as_text(name):
    path = name.decode(errors="surrogateescape")
    assert str(on_disk(as_text(path).encode().decode())) == path


def test_a_place_is_a_town_a_region_a_country_or_nothing():
    arezzo, siena, pisa, rome = (43.467, 11.885), (43.32, 11.33), (43.72, 10.4), (41.89, 12.49)
    eiffel_tower, venice = (48.858, 2.294), (45.434, 12.339)
    assert name_place([arezzo]) == "Arezzo"
    assert name_place([eiffel_tower]) == "Paris"
    assert name_place([arezzo, siena, pisa]) == "Tuscany"
    assert name_place([arezzo, rome, venice]) == "Italy"
    assert name_place([rome, eiffel_tower]) == "Italy and France"
    assert name_place([(30, -40)]) is name_place([]) is None
