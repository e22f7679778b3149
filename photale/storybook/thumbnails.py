"""The book's own copies of photos: small, upright, and nothing but pixels."""

import io
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from PIL import Image, ImageOps

from photale.library.images import BadPhotoError, decode, photo_id
from photale.library.names import on_disk
from photale.storage.files import names_in
from photale.storybook.chapters import Chapter, Passage
from photale.storybook.files import write_whole

#: A quarter of a 12-megapixel JPEG's shorter side, so that it decodes at a sixteenth of the cost.
SHORTER_SIDE = 750
LARGEST = (1400, 1400)
COVER = (480, 360)


class Thumbnails:
    """A thumbnail is named for its photo's content, so it is made once and never goes stale."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.names = folder, names_in(folder)

    def file(self, passage: Passage) -> Path | None:
        name = f"{passage.photo_id}.jpg"
        return self.folder / name if name in self.names else None

    def make(self, chapters: Iterable[Chapter]) -> None:
        """Make those that are missing. A photo out of reach is tried again next time."""
        self.folder.mkdir(parents=True, exist_ok=True)
        missing = {
            passage.photo_id: passage.path
            for chapter in chapters
            for passage in chapter.photos
            # Terms given in place of a photo have a name, not a path.
            if passage.path and not self.file(passage) and on_disk(passage.path).is_absolute()
        }
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(self._make, missing, missing.values()))

    def cover(self, chapter: Chapter) -> Path | None:
        """The story's first photo, cropped for the index."""
        if not (first := next(filter(None, map(self.file, chapter.photos)), None)):
            return None
        cover = first.with_stem(f"{first.stem}-cover")
        if cover.name not in self.names:
            image = decode(first.read_bytes(), COVER[1])
            # Faces are more often above the middle than below it.
            self._save(ImageOps.fit(image, COVER, centering=(0.5, 0.35)), cover)
        return cover

    def _make(self, id: str | None, path: str) -> None:
        try:
            data = on_disk(path).read_bytes()
            if photo_id(data) != id:  # Another photo has taken its name.
                return
            image = decode(data, SHORTER_SIDE)
        except (OSError, BadPhotoError):
            return
        image.thumbnail(LARGEST)
        self._save(image, self.folder / f"{id}.jpg")

    def _save(self, image: Image.Image, file: Path) -> None:
        image.info.clear()  # Pillow would carry a JPEG's comment over.
        data = io.BytesIO()
        image.save(data, "JPEG", quality=84)
        write_whole(file, data.getvalue())
        self.names.add(file.name)
