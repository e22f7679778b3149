"""`forget`: purge an album from the store."""

from pathlib import Path

from photale.api.albums import find_album, told_profile
from photale.flows.history import erase_history
from photale.storage.purge import Forgotten, purge_album
from photale.storage.store import Store
from photale.storybook.build import rebuild_books


def forget(album: str, *, store: str | Path | None = None, profile: str = "default") -> Forgotten:
    """Delete an album's rows, history, thumbnails and pages, and keep it from coming back.

    `profile` only says where to look the album up: it leaves every profile. No photo is touched.
    """
    target = Store(store)
    name = told_profile(target, profile)
    with target.lock():
        with target.connect(name) as db:
            album_id = find_album(db, album)
        forgotten = purge_album(target, name, album_id)
        rebuild_books(target)
        erase_history(target)
    return forgotten
