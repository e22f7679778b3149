"""A full Prefect server on loopback, with its scheduler and web page, as a child of `serve`."""

import os
import socket
import sys
from pathlib import Path

from photale.flows.temporary_server import isolate, listen_on, start_from_blank
from photale.models.hub import cache_folder


def main(home: Path, port: int) -> None:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        print(f"port {port}: {os.strerror(error.errno or 0)}; choose another with --port")
        return
    home.mkdir(exist_ok=True)
    port = listener.getsockname()[1]
    isolate(home, keep=True)
    os.environ.update(
        # By default any web page that the user visits may call the API, and so run code.
        PREFECT_SERVER_CORS_ALLOWED_ORIGINS=f"http://127.0.0.1:{port}",
        PREFECT_SERVER_UI_API_URL="/api",
        PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT="false",
        PREFECT_SERVER_UI_STATIC_DIRECTORY=str(cache_folder() / "prefect-ui"),
    )
    start_from_blank(home / "prefect.db")
    listen_on(listener, ephemeral=False)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
