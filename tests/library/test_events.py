from datetime import datetime, timedelta

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from photale.library.events import form_events
from photale.library.looks import Look
from photale.library.photo import Photo
from photale.library.picking import PICKED, SHORTLIST, judge, shortlist, split_by_content
from photale.library.timeline import in_order

HOME, ACROSS_TOWN, ROME, NAPLES = (51.5, -0.1), (51.55, 0.05), (41.9, 12.5), (40.85, 14.27)


def photo(name, taken=None, at=(None, None), **facts):
    where = {"latitude": at[0], "longitude": at[1]}
    return Photo(name, name, f"{hash(taken):x}{name}", taken_at=taken, **where, **facts)


def outing(name, start, at=(None, None), count=5, minutes=10):
    first = datetime.fromisoformat(start)
    return [photo(f"{name}{n}", first + timedelta(minutes=n * minutes), at) for n in range(count)]


def groups(folder, *outings):
    events = form_events(folder, [each for some in outings for each in some])
    return ["".join(dict.fromkeys(p.path[0] for p in event.photos)) for event in events]


def test_a_roll_is_split_at_home_and_kept_together_on_a_trip():
    assert groups(
        "/roll",
        outing("a", "2021-03-06 10:00", HOME),
        outing("b", "2021-03-07 10:00", HOME),
        outing("c", "2021-03-07 12:30", ACROSS_TOWN),
        outing("d", "2021-04-01 08:00", HOME),
        outing("e", "2021-04-01 15:00", ROME),
        outing("f", "2021-04-02 15:00"),
        outing("g", "2021-04-04 11:00", NAPLES),
        outing("h", "2021-04-05 11:00", HOME),
    ) == ["a", "b", "c", "d", "efg", "h"]


def test_busy_days_on_end_are_a_trip_without_gps():
    days = [outing("b", f"2021-08-0{day} 10:00", count=8, minutes=60) for day in (1, 2, 3)]
    assert groups("/2021", outing("a", "2021-06-01 10:00"), *days) == ["a", "b"]


def test_a_folder_that_its_owner_named_stays_whole_but_a_roll_does_not():
    def weekend():
        return outing("a", "2021-06-05 10:00", count=9), outing("b", "2021-06-06 10:00", count=9)

    assert groups("/Wedding", *weekend(), outing("x", "2004-01-01 09:00", count=1)) == ["xab"]
    assert groups("/Camera Roll", *weekend()) == ["a", "b"]


def test_twelve_photos_are_one_album_whatever_their_dates():
    years = [outing(name, f"20{n + 10}-06-05 10:00", count=4) for n, name in enumerate("abc")]
    assert groups("/DCIM", *years) == ["abc"]


def test_undated_photos_and_screenshots_join_no_day_of_a_roll():
    shot = photo("s", datetime(2021, 6, 5, 10, 5), screenshot=True)
    days = outing("a", "2021-06-05 10:00", count=7), outing("b", "2021-07-05 10:00", count=7)
    assert groups("/roll", *days, [photo("u"), shot]) == ["a", "b", "u", "s"]


def test_clocks_in_different_zones_are_put_in_true_order():
    tokyo = photo("tokyo", datetime(2021, 6, 5, 18), utc_offset=540)
    hawaii = photo("hawaii", datetime(2021, 6, 5, 7), utc_offset=-600)
    assert in_order([hawaii, tokyo]) == [tokyo, hawaii]

    camera = photo("camera", datetime(2021, 6, 5, 19))
    sidecar = photo("sidecar", datetime(2021, 6, 5, 9, 30), dated_by="takeout")
    assert in_order([camera, sidecar, tokyo]) == [tokyo, sidecar, camera]
    assert sidecar.taken_at == datetime(2021, 6, 5, 18, 30)

    later = photo("later", datetime(2022, 1, 5, 22), ROME, dated_by="takeout")
    assert in_order([later, tokyo]) == [tokyo, later]
    assert later.taken_at == datetime(2022, 1, 5, 23)


def test_undated_photos_are_in_natural_name_order():
    names = ["a/IMG 2.jpg", "a/img 2 (1).jpg", "a/IMG 10.jpg", "b/1.jpg"]
    assert [each.path for each in in_order([photo(name) for name in names[::-1]])] == names


@given(
    st.lists(st.tuples(st.none() | st.integers(0, 500), st.sampled_from([HOME, ROME])), min_size=1)
)
def test_every_photo_is_in_exactly_one_event(shots):
    start = datetime(2021, 1, 1)
    photos = [
        photo(str(n), None if hour is None else start + timedelta(hours=hour), at)
        for n, (hour, at) in enumerate(shots * 4)
    ]
    events = form_events("/roll", photos)
    assert sorted(p.path for e in events for p in e.photos) == sorted(p.path for p in photos)
    assert len({event.key for event in events}) == len(events)


def looks_of(photos, subject, random):
    """Photos of one subject have a cosine near 0.7."""
    theme = np.random.default_rng(subject).normal(size=256)
    vectors = [theme + 0.65 * random.normal(size=256) for _ in photos]
    return {
        each.photo_id: Look(vector / np.linalg.norm(vector), 20, random.bytes(432))
        for each, vector in zip(photos, vectors, strict=True)
    }


def test_a_pause_splits_an_outing_only_if_the_subject_changes():
    stops = [
        outing(name, f"2021-06-05 {hour}:00")
        for name, hour in zip("abc", (10, 12, 14), strict=True)
    ]
    (event,) = form_events("/roll", [each for stop in stops for each in stop])
    random, looks = np.random.default_rng(9), {}
    for stop, subject in zip(stops, (1, 1, 2), strict=True):
        looks |= looks_of(stop, subject, random)
    assert list(split_by_content(event, looks)) == [stops[0] + stops[1], stops[2]]


def test_a_large_event_gives_a_handful_that_spans_it_without_its_documents():
    photos = outing("a", "2021-06-05 10:00", count=300, minutes=1)
    (event,) = form_events("/Fair", photos)
    listed = shortlist(event)
    looks = looks_of(listed, 1, np.random.default_rng(9))
    for each in listed[::3]:
        looks[each.photo_id].paperwork = True
    reasons = judge(event, looks, set(), most=12, handful=6)

    picks = [n for n, each in enumerate(photos) if reasons[each] == PICKED]
    assert len(listed) == SHORTLIST and len(picks) == 6 and picks[0] < 75 and picks[-1] > 225
    assert {reasons[each] for each in listed[::3]} == {"a document or a screen"}

    (grown,) = form_events("/Fair", [*photos, photo("new", datetime(2021, 6, 5, 11, 0, 30))])
    assert {each.path for each in set(shortlist(grown)) - set(listed)} <= {"new"}
