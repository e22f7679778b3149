"""Prefect's temporary server, as a child that prints its address and dies with its parent.

Prefect can start one by itself, but only once the client is imported, which doubles the wait. That
one also outlives a killed parent, and shares a database that a kill can leave half migrated.
"""

import asyncio
import gc
import os
import shutil
import socket
import sqlite3
import sys
import tempfile
import threading
from contextlib import closing
from pathlib import Path

from photale.atomic import replacing
from photale.models.hub import cache_folder, converted


def main() -> None:
    gc.disable()  # Starting up makes a million objects and next to no garbage.
    home = Path(tempfile.mkdtemp(prefix="photale-prefect-"))
    isolate(home, keep=False)
    os.environ.update(
        PREFECT_SERVER_DATABASE_MIGRATE_ON_START="false", PREFECT_SERVER_UI_ENABLED="false"
    )
    start_from_blank(home / "prefect.db")
    listen_on(socket.create_server(("127.0.0.1", 0)), ephemeral=True)


def isolate(home: Path, keep: bool) -> None:
    """Live in `home`, for as long as the parent does. Call this before importing Prefect."""
    threading.Thread(target=_follow_parent, args=[home, keep], daemon=True).start()
    for name in [name for name in os.environ if name.startswith("PREFECT_")]:
        del os.environ[name]  # The user's own database, above all, is not ours to write.
    os.environ.update(
        PHOTALE_CACHE=str(cache_folder()),
        PREFECT_HOME=str(home),
        PREFECT_SERVER_ANALYTICS_ENABLED="false",
        PREFECT_SERVER_REGISTER_BLOCKS_ON_START="false",
    )
    os.chdir(home)  # Nor are the settings in a .env or prefect.toml of the working directory.


def start_from_blank(database: Path) -> None:
    import prefect

    if not database.exists():
        blank = converted(f"prefect-{prefect.__version__}.sqlite", lambda: _migrate(database))
        if not database.exists():
            with replacing(database) as unfinished:
                shutil.copyfile(blank, unfinished)


def listen_on(listener: socket.socket, ephemeral: bool) -> None:
    import uvicorn
    from prefect.server.api.server import create_app

    app = create_app(ephemeral=ephemeral, final=True)
    # Or each answer's body waits 40 ms for the client to acknowledge its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/api", flush=True)
    # The lifespan's services record and act on history, which a temporary server throws away.
    config = uvicorn.Config(app, log_level="critical", lifespan="off" if ephemeral else "on")
    gc.freeze()
    gc.enable()
    uvicorn.Server(config).run([listener])


def _migrate(database: Path) -> bytes:
    """Run Prefect's migrations, which take seconds, and return the blank database to keep."""
    from prefect.server.database import provide_database_interface

    asyncio.run(provide_database_interface().create_db())
    with closing(sqlite3.connect(database)) as connection:
        return connection.serialize()


def _follow_parent(home: Path, keep: bool) -> None:
    sys.stdin.read()  # Returns when the parent's end of the pipe closes, however it ends.
    if not keep:
        shutil.rmtree(home, ignore_errors=True)
    os._exit(0)


if __name__ == "__main__":
    main()
