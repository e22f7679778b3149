"""Find the album that a user names."""

from duckdb import DuckDBPyConnection as Database

from photale.configs.profile import profile_name
from photale.errors import PhotaleError
from photale.storage.files import locate
from photale.storage.store import Store


def told_profile(store: Store, profile: str) -> str:
    """The name of a profile that has run in this store."""
    name, known = profile_name(profile), store.manifest().profiles
    if name not in known:
        hint = f"try --profile {' or '.join(known)}" if known else "`photale tell` writes some"
        raise PhotaleError(f"this store has no stories of the profile {name!r}: {hint}")
    return name


def find_album(db: Database, album: str) -> str:
    """The id of the album with this id, name or folder."""
    found = db.execute(
        """
        SELECT DISTINCT album_id, event FROM picks
        WHERE position = 0 AND (album_id = $1 OR album = $1 OR event = $2) ORDER BY event
        """,
        [album, str(locate(album).expanduser().resolve())],
    ).fetchall()
    if not found:
        raise PhotaleError(f"no album {album!r}: the view `stories` lists them")
    if len(found) > 1:
        choices = ", ".join(f"{id} ({event})" for id, event in found[:5])
        raise PhotaleError(f"{len(found)} albums are called {album!r}; give one's id: {choices}")
    return found[0][0]
