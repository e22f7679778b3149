"""Write files that a browser may be reading."""

from pathlib import Path

from photale.storage.files import holds, write_file


def write_whole(file: Path, data: bytes) -> None:
    """Replace the file in one step, and only if it would change."""
    if not holds(file, data):
        write_file(file, data, durable=False)
