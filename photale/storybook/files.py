"""Write files that a browser may be reading."""

from pathlib import Path


def write_whole(file: Path, data: bytes) -> None:
    """Replace the file in one step, and only if it would change."""
    if not file.exists() or file.read_bytes() != data:
        unfinished = file.with_name(f".{file.name}.part")
        unfinished.write_bytes(data)
        unfinished.replace(file)
