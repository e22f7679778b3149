"""A graph's file as a stream, whatever it is compressed with and whatever it is called."""

import bz2
import codecs
import glob
import gzip
import io
import lzma
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
from tqdm import tqdm

from photale.errors import PhotaleError
from photale.spreadsheet import decode

BLOCK = 1 << 24
DECOMPRESSORS: dict[bytes, Callable[[BinaryIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda file: pa.CompressedInputStream(file, "zstd"),
}
ZIP = b"PK\x03\x04"


@dataclass(frozen=True)
class GraphFile:
    path: Path
    name: str  # what messages call it: the user's path, or the address that it came from
    scratch: Path  # a folder on disk with room for an unpacked copy

    def start(self) -> bytes:
        """Enough of the content to tell its layout."""
        with self._open() as (_, content):
            return content.read(1 << 16)

    def text(self) -> str:
        try:
            with self._open() as (_, content):
                return decode(content.read())
        except UnicodeDecodeError as error:
            cause = "is not text in a known encoding; save it as UTF-8"
            raise PhotaleError(f"{self.name} {cause}") from error

    def blocks(self) -> Iterator[pa.Table]:
        """Tables of `line` (its number) and `bytes`, for files that are larger than memory."""
        size, first = self.path.stat().st_size, 1
        with (
            self._open() as (packed, content),
            tqdm(desc="import", total=size, unit="B", unit_scale=True, disable=None) as bar,
            ThreadPoolExecutor(1) as reader,
        ):
            if content.peek(3).startswith(codecs.BOM_UTF8):
                content.read(3)

            def read() -> bytes:
                return content.read(BLOCK) + content.readline()

            ahead = reader.submit(read)
            while block := ahead.result():
                bar.update(packed.tell() - bar.n)
                ahead = reader.submit(read)  # Decompress the next block while this one is used.
                block += b"" if block.endswith(b"\n") else b"\n"
                # Arrow takes the block as it is, given where each line ends.
                ends = np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n")) + 1
                buffers = [None, pa.py_buffer(np.insert(ends, 0, 0)), pa.py_buffer(block)]
                lines = pa.Array.from_buffers(pa.large_binary(), len(ends), buffers)
                yield pa.table({"line": np.arange(first, first + len(ends)), "bytes": lines})
                first += len(ends)

    @contextmanager
    def unpacked(self) -> Iterator[str]:
        """A pattern by which DuckDB finds the uncompressed content."""
        with self._open() as (packed, content), ExitStack() as stack:
            path = self.path
            if content is not packed:
                folder = stack.enter_context(tempfile.TemporaryDirectory(dir=self.scratch))
                with (path := Path(folder, "unpacked")).open("wb") as copy:
                    shutil.copyfileobj(content, copy, 1 << 20)
            yield glob.escape(str(path.resolve()))

    @contextmanager
    def _open(self) -> Iterator[tuple[io.BufferedReader, io.BufferedReader]]:
        """The file, and its content."""
        try:
            with self.path.open("rb") as packed:
                magic = packed.peek(8)
                content: Any = self._member(packed) if magic.startswith(ZIP) else None
                for signature, decompress in DECOMPRESSORS.items():
                    if magic.startswith(signature):
                        content = decompress(packed)
                yield packed, packed if content is None else io.BufferedReader(content)
        except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
            cause = getattr(error, "strerror", None) or f"it is damaged or cut short ({error})"
            raise PhotaleError(f"cannot read {self.name}: {cause}") from error

    def _member(self, packed: BinaryIO) -> Any:
        archive = zipfile.ZipFile(packed)
        if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
            raise PhotaleError(f"{self.name} is a workbook or document; save it as CSV or text")
        members = [
            member
            for member in archive.infolist()
            # macOS adds hidden files to every archive.
            if not member.is_dir() and not PurePosixPath(member.filename).name.startswith(".")
        ]
        if len(members) != 1:
            raise PhotaleError(f"{self.name} holds {len(members)} files; unpack it and name one")
        if members[0].flag_bits & 1:
            raise PhotaleError(f"{self.name} is encrypted; unpack it first")
        return archive.open(members[0])
