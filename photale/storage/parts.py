"""Parquet parts. A part's name ends with its checksum, so that damage shows."""

import uuid
import zlib
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from photale.errors import PhotaleError
from photale.storage.files import write_file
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
    try:
        data = (root / part).read_bytes()
        fault = _damage(part, zlib.crc32(data))
    except FileNotFoundError:
        fault = "missing"
    if fault:
        raise PhotaleError(f"{root / part} is {fault}: the next run mends the store")
    return pq.read_table(pa.BufferReader(data), columns=columns)


def fault_in(root: Path, part: str) -> str | None:
    """Whether the part is missing or damaged. Any other error may pass, and is raised."""
    checksum = 0
    try:
        with (root / part).open("rb") as file:
            while block := file.read(1 << 20):
                checksum = zlib.crc32(block, checksum)
    except FileNotFoundError:
        return "missing"
    return _damage(part, checksum)


def _damage(part: str, checksum: int) -> str | None:
    recorded = Path(part).stem.partition("-")[2]
    return "damaged" if recorded and recorded != f"{checksum:08x}" else None
