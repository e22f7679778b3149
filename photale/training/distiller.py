"""Learn the distiller's head from Flickr8k's pairs and VIST's text.

A few thousand photos cannot teach 600 words one by one, so three weak opinions are weighed by one
logistic regression that all words share, fitted on real photos:

1. SigLIP's own cosine between the photo and the word;
2. a ridge regression from what was written about a VIST photo, embedded as text and moved across
   the gap to where photos lie, to the words used. It knows weddings and parades;
3. a ridge regression from Flickr8k's photos to their captions' words. It knows real pixels.

All three are linear in the embedding, so they fold into one matrix.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

from photale.models.siglip import unit
from photale.training.lexicon import Word

#: Two words whose centred prompts have a greater cosine name much the same thing.
ALIKE = 0.4

#: A sentence as its (term, kind) pairs.
Sentence = Iterable[tuple[str, str]]


@dataclass
class Examples:
    embeddings: np.ndarray  # (photos, width)
    shares: np.ndarray  # (photos, words): the share of a photo's sentences that use each word


def mentions(sentences: Sequence[Sentence], words: list[Word]) -> np.ndarray:
    """(sentences, words): whether each sentence uses each word."""
    index = {(name, w.kind): i for i, w in enumerate(words) for name in (*w.synonyms, w.term)}
    used = np.zeros((len(sentences), len(words)), bool)
    for row, sentence in enumerate(sentences):
        used[row, [index[term] for term in sentence if term in index]] = True
    return used


def fit_head(
    prompts: np.ndarray, photos: Examples, texts: Examples
) -> tuple[np.ndarray, np.ndarray]:
    """The weight (words, width) and bias (words,) of each word's logit."""
    centre = photos.embeddings.mean(0)
    x, labels = photos.embeddings - centre, photos.shares > 0
    from_text = _ridge(texts.embeddings - texts.embeddings.mean(0), np.sqrt(texts.shares), 1.0)
    from_photos = _ridge(x, np.sqrt(photos.shares), 1.0)
    # Opinion 3 is weighed on photos that it has not seen, or it would look infallible.
    unseen = np.empty(labels.shape, np.float32)
    for fold in np.array_split(np.arange(len(x)), 5):
        rest = np.setdiff1d(np.arange(len(x)), fold)
        unseen[fold] = x[fold] @ _ridge(x[rest], np.sqrt(photos.shares[rest]), 1.0).T

    rate = _rate(photos)
    spread = np.sqrt(rate * (1 - rate))
    text_spread = np.sqrt(_rate(texts) * (1 - _rate(texts)))
    opinions = [
        x @ prompts.T,
        x @ from_text.T / text_spread,
        unseen / spread,
        np.broadcast_to(prompts @ centre, labels.shape),
        np.broadcast_to(np.log(rate), labels.shape),
    ]
    (a, b, c, d, e), intercept = _logistic(np.stack(opinions, -1), labels)
    weight = a * prompts + b * from_text / text_spread[:, None] + c * from_photos / spread[:, None]
    # Flickr8k is mostly dogs and children. People's albums are more like VIST.
    bias = d * prompts @ centre + e * np.log((rate + _rate(texts)) / 2) + intercept
    return weight, bias - weight @ centre


def _rate(examples: Examples) -> np.ndarray:
    return ((examples.shares > 0).sum(0) + 2) / len(examples.shares)


def _ridge(x: np.ndarray, y: np.ndarray, penalty: float) -> np.ndarray:
    return np.linalg.solve(x.T @ x + penalty * np.eye(x.shape[1]), x.T @ (y - y.mean(0))).T


def _logistic(features: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, float]:
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(C=1e4, solver="newton-cholesky")
    model.fit(features.reshape(labels.size, -1), labels.ravel())
    return model.coef_[0], model.intercept_[0]


def pair_tables(prompts: np.ndarray, used: np.ndarray, words: list[Word]) -> dict[str, np.ndarray]:
    """Which words name one thing, and which share sentences. `used` is from `mentions`."""
    centred = unit(prompts - prompts.mean(0))
    roles = np.array([word.role for word in words])
    alike = (centred @ centred.T > ALIKE) & (roles[:, None] == roles)
    alike |= np.outer(roles == "person", roles == "person")
    together = used.T.astype(np.float32) @ used
    fits = together >= 2
    # Whatever people do, any one of them can: a bride may dance though no caption says so.
    fits[np.ix_(roles == "action", roles == "person")] = True
    return {"alike": alike, "fits": fits}


def save(
    path: Path,
    words: list[Word],
    weight: np.ndarray,
    bias: np.ndarray,
    pairs: dict[str, np.ndarray],
) -> None:
    tensors = {"weight": np.ascontiguousarray(weight, np.float16), "bias": bias.astype(np.float32)}
    save_file(tensors | pairs, path, {"words": json.dumps([[w.term, w.role] for w in words])})
