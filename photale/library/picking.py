"""Choose the photos that tell an event, and give a reason for every other."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from statistics import median

import numpy as np

from photale.library.events import Event
from photale.library.looks import Look
from photale.library.outings import SHORT_PAUSE
from photale.library.photo import LONGEST_STORY, Photo, distinct, pause, runs, seconds_apart

Looks = Mapping[str, Look]

#: The most photos of an event that are embedded: several for each that will be picked.
SHORTLIST = 36
#: Shots this close, in seconds, may be a burst; a pause this long starts another scene.
BURST, SCENE = 3, 20 * 60
#: With less than this share of its event's usual sharpness, a photo is blurred.
BLURRED = 0.3

PICKED = "picked"


def shortlist(event: Event) -> list[Photo]:
    """The photos worth embedding, known without decoding any: some from every scene."""
    photos = [p for p in distinct(event.photos) if event.kind == "given" or not p.screenshot]
    if len(photos) <= SHORTLIST:
        return photos
    # Blur compresses well, so a burst's largest file is its best bet.
    best = [max(burst, key=lambda photo: photo.bytes or 0) for burst in runs(photos, _not_a_burst)]
    turns = {best[0]: -1, best[-1]: -1}
    for scene in runs(best, lambda a, b: seconds_apart(a, b) > SCENE):
        # Drawn by content hash, so that a new photo displaces one other, not all.
        for turn, photo in enumerate(sorted(scene, key=lambda photo: photo.photo_id)):
            turns.setdefault(photo, turn)
    drawn = set(sorted(photos, key=lambda p: (turns.get(p, np.inf), p.photo_id))[:SHORTLIST])
    return [photo for photo in photos if photo in drawn]


def _not_a_burst(a: Photo, b: Photo) -> bool:
    seconds = pause(a, b)
    return seconds is None or seconds > BURST


def split_by_content(event: Event, looks: Looks) -> Iterator[list[Photo]]:
    """Cut an outing at each pause after which the photos are of something else."""
    if event.kind != "outing":
        yield event.photos
        return
    stops = runs(event.photos, lambda a, b: seconds_apart(a, b) > SHORT_PAUSE / 2)
    album = stops[0]
    for stop in stops[1:]:
        if _unalike(_embeddings(album, looks), _embeddings(stop, looks)):
            yield album
            album = []
        album = album + stop
    yield album


def _embeddings(photos: list[Photo], looks: Looks) -> np.ndarray:
    # One shot of each burst, or a burst would pass for a scene of one subject.
    shots = [p for burst in runs(photos, _not_a_burst) for p in _seen(burst, looks)[:1]]
    return np.array([looks[photo.photo_id].embedding for photo in distinct(shots)])


def _seen(photos: list[Photo], looks: Looks) -> list[Photo]:
    return [photo for photo in photos if photo.photo_id in looks]


def _unalike(before: np.ndarray, after: np.ndarray) -> bool:
    """Whether each side is far more like itself than like the other."""
    if min(len(before), len(after)) < 3:
        return False
    within = [(side @ side.T)[np.triu_indices(len(side), 1)].mean() for side in (before, after)]
    return bool(min(within) - (before @ after.T).mean() > 0.15)


def judge(
    album: Event, looks: Looks, failed: set[str], most: int, handful: int
) -> dict[Photo, str]:
    """Why each photo of an album is told or not. Up to `most` are all kept; of more, a handful."""
    unique, kind = distinct(album.photos), album.kind
    reasons = dict.fromkeys(album.photos, "a copy of another photo")
    if unique[0].given_position is not None and len(unique) <= LONGEST_STORY:
        most = LONGEST_STORY  # A manifest says outright which photos to tell.
    if kind == "given" and len(unique) <= most:
        return reasons | {
            p: "could not be read" if p.photo_id in failed else PICKED for p in unique
        }

    bursts = {p for pair in pairwise(unique) if not _not_a_burst(*pair) for p in pair}
    for photo in unique:
        reasons[photo] = _ruled_out(photo, looks, failed, photo in bursts)
    left = [photo for photo in unique if not reasons[photo]]
    reasons |= _repeats(left, looks, handpicked=kind == "folder" and len(unique) <= most)
    left = [photo for photo in left if not reasons[photo]]

    if kind == "folder" and len(left) <= most and len(unique) <= SHORTLIST:
        return reasons | dict.fromkeys(left, PICKED)
    if not left or (kind not in ("given", "folder") and len(left) == 1):
        return reasons | dict.fromkeys(left, "the only photo of its event")
    usual = median(looks[photo.photo_id].sharpness for photo in left)
    sharp = [photo for photo in left if looks[photo.photo_id].sharpness >= BLURRED * usual]
    reasons |= dict.fromkeys(left, "blurred") | dict.fromkeys(sharp, "others tell this part")
    if len(sharp) > most or len(unique) > SHORTLIST:
        days = {photo.taken_at.date() for photo in sharp if photo.taken_at}
        sharp = _spread(sharp, looks, min(most, handful + len(days) // 2))
    return reasons | dict.fromkeys(sharp, PICKED)


def _ruled_out(photo: Photo, looks: Looks, failed: set[str], in_burst: bool) -> str:
    if photo.screenshot:
        return "a screenshot"
    if photo.photo_id in failed:
        return "could not be read"
    if photo.photo_id not in looks:
        return "part of a burst" if in_burst else "not in the sample of a large event"
    return "a document or a screen" if looks[photo.photo_id].paperwork else ""


def _repeats(photos: list[Photo], looks: Looks, handpicked: bool) -> dict[Photo, str]:
    """All but the sharpest of each set of photos that show the same thing."""
    repeats, kept = {}, list[Photo]()
    for photo in sorted(photos, key=lambda photo: -looks[photo.photo_id].sharpness):
        look = looks[photo.photo_id]
        for other in kept:
            layout = look.same_layout(looks[other.photo_id])
            subject = look.same_subject(looks[other.photo_id])
            if handpicked:  # Its owner chose look-alikes, but not one photo at two sizes.
                twin = layout > 0.995 and subject > 0.9 and photo.width != other.width
            else:
                twin = layout > 0.98 or (layout > 0.75 and subject > 0.88)
            if not _not_a_burst(photo, other) and layout > 0.7:
                repeats[photo] = "part of a burst"
            elif twin:
                repeats.setdefault(photo, "a near-duplicate")
        if photo not in repeats:
            kept.append(photo)
    return repeats


def _spread(photos: list[Photo], looks: Looks, count: int) -> list[Photo]:
    """From each of `count` stretches of the event, the photo that is sharpest and most new."""
    embeddings = np.array([looks[photo.photo_id].embedding for photo in photos])
    sharpness = np.log1p([looks[photo.photo_id].sharpness for photo in photos])
    # Sharper than the usual photo only means busier, so that earns nothing more.
    merit = 0.2 * np.minimum(sharpness - np.median(sharpness), 0)
    chosen: list[int] = []
    for stretch in np.array_split(np.arange(len(photos)), min(count, len(photos))):
        if chosen:
            appeal = -(embeddings[stretch] @ embeddings[chosen].T).max(1)
        else:  # The opening photo should be typical of the event.
            appeal = embeddings[stretch] @ embeddings.mean(0)
        chosen.append(stretch[np.argmax(merit[stretch] + appeal)])
    return [photos[at] for at in chosen]
