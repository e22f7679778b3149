"""Parquet parts on the disk. A part's name ends with its checksum, so that damage shows."""

import os
import uuid
import zlib
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from photale.errors import PhotaleError
from photale.storage.schemas import conform


def write_part(root: Path, table: str, rows: pa.Table) -> str:
    """Write a new part, and return its path from the store's root."""
    buffer = pa.BufferOutputStream()
    pq.write_table(conform(table, rows), buffer, compression="zstd", row_group_size=16_384)
    data = buffer.getvalue()
    part = f"parts/{table}/{uuid.uuid4().hex[:20]}-{zlib.crc32(data):08x}.parquet"
    write_file(root / part, data)
    return part


def read_part(root: Path, part: str, columns: list[str] | None = None) -> pa.Table:
    """Checked first: a rewrite would give damaged rows a sound checksum."""
    if fault := fault_in(root, part):
        raise PhotaleError(f"{root / part} is {fault}: the next run mends the store")
    with (root / part).open("rb") as file:
        return pq.read_table(file, columns=columns)


def fault_in(root: Path, part: str) -> str | None:
    """Whether the part is missing or damaged. Any other error may pass, and is raised."""
    checksum = 0
    try:
        with (root / part).open("rb") as file:
            while block := file.read(1 << 20):
                checksum = zlib.crc32(block, checksum)
    except FileNotFoundError:
        return "missing"
    recorded = Path(part).stem.partition("-")[2]
    return "damaged" if recorded and recorded != f"{checksum:08x}" else None


def write_file(path: Path, data: bytes | pa.Buffer) -> None:
    """Put a whole file in place in one step, and wait until the disk has it."""
    unfinished = path.with_name(f".{path.name}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with unfinished.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        unfinished.unlink(missing_ok=True)
        raise PhotaleError(
            f"cannot write to {path.parent}: {error.strerror}; the next run carries on from here"
        ) from error
    unfinished.replace(path)
    if os.name == "posix":  # After a power cut, a manifest must not name a part that is not there.
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
