"""Find the photos under a folder, and count what else is there."""

import os
import re
from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from photale.library.images import SUFFIXES, starts_like_a_photo
from photale.library.names import as_text
from photale.library.takeout import find_sidecar
from photale.storage import files

_VIDEOS = frozenset(".mov .mp4 .m4v .avi .mkv .mts .m2ts .3gp .mpg .mpeg .wmv .webm .mp".split())
_RAW = frozenset(
    ".dng .cr2 .cr3 .crw .nef .nrw .arw .sr2 .srf .raf .orf .rw2 .pef .srw .raw .rwl .x3f .3fr"
    " .iiq .erf .kdc .dcr .mrw .mef .mos .fff .gpr".split()
)
_SIDECARS = frozenset(".json .xmp .aae .thm .lrv .pp3 .dop".split())
#: What file servers, photo managers and systems keep among the photos.
_NOT_OURS = re.compile(
    r"\..*|@.*(eadir|recycle|thumb|snapshot).*|#recycle|#snapshot|\$recycle\.bin|__macosx"
    r"|_*thumb(nail)?s|.*\.lrdata|system volume information|lost\+found|node_modules",
    re.IGNORECASE,
)


@dataclass
class Walk:
    """One look through a library, which opens no photo."""

    #: The paths of photos met before, so that one without a photo's suffix is opened only once.
    known: Container[str] = ()
    passed_over: Counter[str] = field(default_factory=Counter)
    #: Each folder that could not be listed, with the cause. What it held is not gone.
    unreadable: dict[str, str] = field(default_factory=dict)
    #: The files of the folder that the walk is in, by path.
    _listed: dict[str, os.DirEntry[str]] = field(default_factory=dict, init=False)

    def photos(self, root: Path) -> Iterator[tuple[Path, str | None]]:
        """Each photo, with the name of its Takeout sidecar."""
        folders, visited = [root], set()
        while folders:
            folder = folders.pop()
            try:
                if (real := folder.resolve()) in visited:
                    continue
                visited.add(real)
                entries = {e.name: e for e in sorted(files.entries(folder), key=lambda e: e.name)}
            except OSError as error:
                self.unreadable[as_text(folder)] = error.strerror or str(error)
                continue
            if {"manifest.json", "views.sql", "parts"} <= entries.keys():
                self.passed_over["Photale stores"] += 1
            elif ".nomedia" in entries and folder != root:
                self.passed_over["thumbnail and system folders"] += 1
            else:
                self._listed = {e.path: e for e in entries.values() if self._sort(e, root, folders)}
                yield from self._photos_among(folder, [e.name for e in self._listed.values()])

    def stat(self, path: Path) -> os.stat_result:
        """From the listing if it is there, which in a bucket saves a request for each photo."""
        return self._listed.get(str(path), path).stat()

    def _sort(self, entry: os.DirEntry[str], root: Path, folders: list[Path]) -> bool:
        """Whether the entry is a file. A folder to look into goes on `folders`."""
        try:
            if entry.is_symlink():
                entry.stat()
            if not entry.is_dir():
                self.passed_over["other files"] += not entry.is_file()  # Reading a pipe hangs.
                return entry.is_file()
        except OSError as error:  # A link to a drive that is not there, or to itself.
            self.unreadable[as_text(entry.path)] = error.strerror or str(error)
            return False
        path = files.locate(entry.path)
        derived = path.parent.suffix == ".photoslibrary" and entry.name.lower() not in (
            "originals",
            "masters",
        )
        if derived or _NOT_OURS.fullmatch(entry.name):
            self.passed_over["thumbnail and system folders"] += 1
        elif not entry.is_symlink():
            folders.append(path)
        elif (real := path.resolve()).is_relative_to(root) or root.is_relative_to(real):
            self.passed_over["links back into the library"] += 1
        else:
            folders.insert(0, path)
        return False

    def _photos_among(self, folder: Path, names: list[str]) -> Iterator[tuple[Path, str | None]]:
        parts = {name: os.path.splitext(name.lower()) for name in names}  # noqa: PTH122
        stills = {stem for stem, suffix in parts.values() if suffix in SUFFIXES}
        sidecars = {name for name, (_, suffix) in parts.items() if suffix == ".json"}
        for name, (stem, suffix) in parts.items():
            if name.startswith("."):
                self.passed_over["hidden files"] += 1
            elif suffix in _VIDEOS:
                self.passed_over["Live Photo videos" if stem in stills else "videos"] += 1
            elif suffix in _RAW:
                self.passed_over["RAW files"] += 1
            elif suffix in _SIDECARS:
                self.passed_over["sidecars"] += 1
            elif (
                suffix in SUFFIXES
                or as_text(folder / name) in self.known
                or is_photo(folder / name)
            ):
                yield folder / name, find_sidecar(name, sidecars) if sidecars else None
            else:
                self.passed_over["other files"] += 1

    def summary(self) -> str:
        """Such as "2 videos, 1 RAW file"."""
        return ", ".join(
            f"{count:,} " + (re.sub(r"s\b", "", kind, count=1) if count == 1 else kind)
            for kind, count in (+self.passed_over).most_common()
        )


def is_photo(path: Path) -> bool:
    """By its suffix, or else by its first bytes."""
    suffix = path.suffix.lower()
    if suffix in SUFFIXES or suffix in _RAW:  # Most RAW files start like a TIFF.
        return suffix in SUFFIXES
    try:
        with path.open("rb") as file:
            return starts_like_a_photo(file.read(16))
    except OSError:
        return False
