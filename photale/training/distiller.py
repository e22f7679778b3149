"""Learn the distiller's head from Flickr8k's pairs and VIST's text.

A few thousand photos cannot teach 600 words one by one, so four weak opinions are weighed by one
small network that all words share, fitted on real photos:

1. SigLIP's own cosine between the photo and the word;
2. a ridge regression from what was written about a VIST photo, embedded as text and moved across
   the gap to where photos lie, to the words used. It knows weddings and parades;
3. a ridge regression from Flickr8k's photos to their captions' words. It knows real pixels;
4. the vote of the scenes that match the photo best. It knows the rare words.
"""

import json
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from photale.models.distiller import affine, evidence
from photale.models.scenes import Scenes
from photale.models.siglip import unit
from photale.training.lexicon import Word, plural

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


def fit(
    prompts: np.ndarray, scenes: Scenes, photos: Examples, texts: Examples
) -> dict[str, np.ndarray]:
    """The distiller's heads, rates and judge. `prompts` embeds each word: (words, width)."""
    x, labels = photos.embeddings, photos.shares > 0
    moved = texts.embeddings - texts.embeddings.mean(0) + x.mean(0)
    heads = np.stack(
        [
            np.vstack([prompts.T, np.zeros(len(prompts))]),
            _ridge(moved, texts.shares),
            _ridge(x, photos.shares),
        ]
    )
    opinions = affine(x, heads)
    # The third head is judged on photos that it has not seen, or it would look infallible.
    for fold in np.array_split(np.arange(len(x)), 5):
        rest = np.setdiff1d(np.arange(len(x)), fold)
        opinions[2, fold] = affine(x[fold], _ridge(x[rest], photos.shares[rest]))
    # Flickr8k is mostly dogs and children. People's albums are more like VIST.
    rates = (_rates(photos) + _rates(texts)) / 2
    features = evidence(opinions, scenes.vote(x), rates)
    judge = _judge(features.reshape(labels.size, -1), labels.ravel())
    return {"heads": heads.astype(np.float16), "rates": rates.astype(np.float32)} | judge


def _rates(examples: Examples) -> np.ndarray:
    return ((examples.shares > 0).sum(0) + 2) / len(examples.shares)


def _ridge(x: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """(width + 1, words): predicts how far above its usual share each word is."""
    centred, y = x - x.mean(0), np.sqrt(shares)
    weight = np.linalg.solve(centred.T @ centred + np.eye(x.shape[1]), centred.T @ (y - y.mean(0)))
    return np.vstack([weight, -x.mean(0) @ weight])


def _judge(features: np.ndarray, labels: np.ndarray) -> dict[str, np.ndarray]:
    # Nearly all pairs are plain misses. One in twenty of those will do, at twenty times the weight.
    plain = ~labels & (features[:, 2] < 1)
    kept = ~plain | (np.arange(len(labels)) % 20 == 0)
    network = MLPClassifier([12], "tanh", solver="lbfgs", alpha=3, max_iter=150, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit(features[kept].astype(np.float32), labels[kept], np.where(plain, 20, 1)[kept])
    layers = zip(("hidden", "output"), network.coefs_, network.intercepts_, strict=True)
    return {name: np.vstack([weight, bias]) for name, weight, bias in layers}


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


def save(path: Path, words: list[Word], tensors: dict[str, np.ndarray]) -> None:
    tensors = {name: np.ascontiguousarray(tensor) for name, tensor in tensors.items()}
    listed = [[word.term, word.role, plural(word.term)] for word in words]
    save_file(tensors, path, {"words": json.dumps(listed)})
