"""What KAGS reads of an album, and a batch of albums as tensors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from photale.models.papers.kags_attention import Rows
from photale.models.papers.vocabulary import PAD, Vocabulary, padded

#: Head, relation and tail, each of one word or more.
Triple = tuple[str, str, str]
BLANK: Triple = ("", "", "")


class Photos(NamedTuple):
    """Many photos' features. The arrays may lie on the disk."""

    regions: np.ndarray  # R: (photos, regions, region width)
    mask: np.ndarray  # (photos, regions)
    maps: np.ndarray  # C: (photos, places, map width)
    triples: Sequence[Sequence[Triple]]  # K


class Album(NamedTuple):
    photos: Photos
    #: Which of them it has, in order.
    rows: Sequence[int]
    #: To learn from: each photo's words.
    sentences: Sequence[Sequence[str]] = ()


class Batch(NamedTuple):
    regions: Rows
    maps: Tensor
    triples: Rows  # of word ids: (photos, triples, 3, words)
    #: How many of the photos each album has.
    sizes: list[int]


def collate(albums: Sequence[Album], vocabulary: Vocabulary, device: torch.device) -> Batch:
    def gather(field: str) -> Tensor:
        arrays = [getattr(album.photos, field)[list(album.rows)] for album in albums]
        return torch.from_numpy(np.concatenate(arrays)).to(device)

    known = [album.photos.triples[row] for album in albums for row in album.rows]
    most = max(1, *map(len, known))
    parts = [
        vocabulary.encode(part.split()) or [PAD]
        for triples in known
        for triple in [*triples, *[BLANK] * (most - len(triples))]
        for part in triple
    ]
    words = padded(parts, device).view(len(known), most, 3, -1)
    regions = Rows(gather("regions").float(), gather("mask"))
    triples = Rows(words, (words != PAD).flatten(2).any(-1))
    # Attention needs something to attend to: a photo with nothing gets one blank row.
    regions.mask[:, 0] = triples.mask[:, 0] = True
    return Batch(regions, gather("maps").float(), triples, [len(album.rows) for album in albums])
