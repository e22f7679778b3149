"""The training data, parsed and embedded once and then kept as Parquet."""

import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from tqdm import tqdm

from photale.atomic import replacing
from photale.configs.settings import Settings
from photale.errors import PhotaleError
from photale.library.images import decode
from photale.models.siglip import load_encoder
from photale.text.corpora import read_captions, read_stories
from photale.training.text_tower import embed_texts

#: Name to (file under the data folder, reader, how many to read).
CORPORA = {
    "flickr_captions": ("flickr8k/train_captions.json", read_captions, None),
    "vist_captions": ("vist/references/val_desc_reference.json", read_captions, None),
    "vist_stories": ("vist/val.jsonl", read_stories, None),
    "roc_stories": ("rocstories/stories.jsonl", read_stories, 6000),
}
CHUNK = 1024


@dataclass(frozen=True)
class Workbench:
    data: Path
    out: Path
    settings: Settings

    def source(self, name: str) -> Path:
        if not (self.data / name).exists():
            raise PhotaleError(f"no {name} in {self.data}: docs/models.md lists the training data")
        return self.data / name

    def kept(self, name: str) -> Path:
        """A file of work in progress. Delete the folder to start afresh."""
        (self.out / "work").mkdir(parents=True, exist_ok=True)
        return self.out / "work" / name

    def sentences(self, corpus: str) -> pa.Table:
        """A corpus with its terms and events, as `text.annotate` gives them."""
        path = self.kept(f"{corpus}.parquet")
        if not path.exists():
            from photale.text.annotate import annotate

            file, read, count = CORPORA[corpus]
            _replace(path, annotate(islice(read(self.source(file)), count)))
        return pq.read_table(path)

    def texts(self, texts: Sequence[str]) -> np.ndarray:
        return self._embedded("texts", texts, partial(embed_texts, self.settings.extract.model))

    def photos(self, count: int) -> tuple[list[str], np.ndarray]:
        """The names and embeddings of Flickr8k's first `count` training photos."""
        archives = [
            zipfile.ZipFile(path) for path in sorted(self.source("flickr8k").glob("train*.zip"))
        ]
        where = {name: archive for archive in archives for name in archive.namelist()}
        names = list(where)[:count]

        def embed(some: list[str]) -> np.ndarray:
            encoder = load_encoder(self.settings.extract, self.settings.device)
            return np.array(encoder.embed(some, lambda n: decode(where[n].read(n), encoder.size)))

        return names, self._embedded("photos", names, embed)

    def _embedded(
        self, kind: str, names: Sequence[str], embed: Callable[[list[str]], np.ndarray]
    ) -> np.ndarray:
        path = self.kept(f"{kind}.parquet")
        known = (
            dict(zip(*pq.read_table(path).to_pydict().values(), strict=True))
            if path.exists()
            else {}
        )
        missing = [name for name in dict.fromkeys(names) if name not in known]
        for start in tqdm(range(0, len(missing), CHUNK), f"embedding {kind}", disable=None):
            some = missing[start : start + CHUNK]
            known.update(zip(some, embed(some).tolist(), strict=True))
            _replace(path, pa.table({"name": list(known), "embedding": list(known.values())}))
        return np.array([known[name] for name in names], np.float32)


def _replace(path: Path, rows: pa.Table) -> None:
    with replacing(path) as unfinished:
        pq.write_table(rows, unfinished)
