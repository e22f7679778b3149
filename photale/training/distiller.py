"""Learn the distiller from Flickr8k's pairs and VIST's text.

A few thousand photos cannot teach 900 words one by one, so four weak opinions are weighed by one
small network that all words share, fitted on real photos:

1. SigLIP's own cosine between the photo and the word;
2. a ridge regression from what was written about a VIST photo, embedded as text and moved across
   the gap to where photos lie, to the words used. It knows weddings and parades;
3. a ridge regression from Flickr8k's photos to their captions' words. It knows real pixels;
4. the vote of the scenes that match the photo best. It knows the rare words.

The checker then learns from checked.tsv, where scenes' false words were marked beside their photos.
"""

import json
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import save_file
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from photale.errors import PhotaleError
from photale.models.checker import Clues, doubt
from photale.models.judge import affine, evidence, opinions
from photale.models.scenes import Match, Scenes
from photale.models.siglip import unit
from photale.training.lexicon import Word, plural

CHECKED = Path(__file__).parent / "checked.tsv"
#: Two words whose centred prompts have a greater cosine name much the same thing.
ALIKE = 0.4

#: A sentence as its (term, kind) pairs.
Sentence = Iterable[tuple[str, str]]


@dataclass
class Examples:
    embeddings: np.ndarray  # (photos, width)
    shares: np.ndarray  # (photos, words): the share of a photo's sentences that use each word


class Check(NamedTuple):
    """One scene as it was marked beside one photo. Both are given by their places."""

    photo: int
    scene: int
    false: frozenset[str]


def read_checks(photos: Sequence[str], scenes: Sequence[str]) -> list[Check]:
    """The rows of checked.tsv that are about these photos and scenes."""
    photo_at, scene_at = ({name: i for i, name in enumerate(names)} for names in (photos, scenes))
    lines = CHECKED.read_text(encoding="utf-8").splitlines()
    rows = [line.split("\t") for line in lines if not line.startswith("#")]
    return [
        Check(photo_at[photo], scene_at[scene], frozenset(false))
        for photo, scene, *false in rows
        if photo in photo_at and scene in scene_at
    ]


def mentions(sentences: Sequence[Sentence], words: list[Word]) -> np.ndarray:
    """(sentences, words): whether each sentence uses each word."""
    index = {(name, w.kind): i for i, w in enumerate(words) for name in (*w.synonyms, w.term)}
    used = np.zeros((len(sentences), len(words)), bool)
    for row, sentence in enumerate(sentences):
        used[row, [index[term] for term in sentence if term in index]] = True
    return used


def fit(
    prompts: np.ndarray, scenes: Scenes, photos: Examples, texts: Examples, checks: list[Check]
) -> dict[str, np.ndarray]:
    """The distiller's heads and networks. `prompts` embeds each word: (words, width)."""
    x, labels = photos.embeddings, photos.shares > 0
    moved = texts.embeddings - texts.embeddings.mean(0) + x.mean(0)
    heads = np.stack(
        [
            np.vstack([prompts.T, np.zeros(len(prompts))]),
            _ridge(moved, texts.shares),
            _ridge(x, photos.shares),
        ]
    )
    outputs = affine(x, heads)
    # The third head is judged on photos that it has not seen, or it would look infallible.
    for fold in np.array_split(np.arange(len(x)), 5):
        rest = np.setdiff1d(np.arange(len(x)), fold)
        outputs[2, fold] = affine(x[fold], _ridge(x[rest], photos.shares[rest]))
    # Flickr8k is mostly dogs and children. People's albums are more like VIST.
    rates = (_rates(photos) + _rates(texts)) / 2
    matches = scenes.match(x)
    features = evidence(outputs, scenes.vote(matches, len(prompts)), rates)
    judge = _judge(features.reshape(labels.size, -1), labels.ravel())
    clues, lemmas, true = marked(checks, matches, scenes, features, judge)
    checker, records = _checker(clues, lemmas, true, scenes.lemmas.max() + 1)
    layers = {"judge": judge, "checker": checker}
    tensors = {f"{name}.{i}": layer for name in layers for i, layer in enumerate(layers[name])}
    tensors["records"] = records
    return tensors | {"heads": heads.astype(np.float16), "rates": rates.astype(np.float32)}


def marked(
    checks: list[Check],
    matches: list[Match],
    scenes: Scenes,
    features: np.ndarray,
    judge: list[np.ndarray],
) -> list[np.ndarray]:
    """The clues for each marked token, its lemma, and whether it was true."""
    clues, rows = Clues(scenes), []
    for photo, scene, false in checks:
        match = matches[photo]
        tokens = scenes.spell(scenes.texts[scene])
        true = [false.isdisjoint(token.text.split()) for token in tokens]
        nouns = [i for i, token in enumerate(tokens) if token.role not in ("link", "quality")]
        voters = np.flatnonzero(match.scenes == scene)
        for seen in clues.of(match, opinions(features[photo], judge), voters):
            for i, token in enumerate(tokens):
                # A link or a quality is neither right nor wrong of something that is not there.
                around = [n for n in nouns if n < i][-1:] + [n for n in nouns if n > i][:1]
                around = {"link": around, "quality": around[-1:]}.get(token.role, [])
                if all(true[n] for n in around):
                    rows.append((seen[i], scenes.lemmas[scenes.texts[scene, i]], true[i]))
    if len({true for *_, true in rows}) < 2:
        raise PhotaleError(f"{CHECKED.name} marks no true and false words of these photos' scenes")
    return [np.array(column) for column in zip(*rows, strict=True)]


def _checker(
    clues: np.ndarray, lemmas: np.ndarray, true: np.ndarray, count: int
) -> tuple[list[np.ndarray], np.ndarray]:
    """Its layers, and each lemma's record: a bias that is fitted together with the last layer."""
    first, _ = _network(clues, true, size=16, alpha=15)
    hidden = np.tanh(affine(clues, first))
    own = sparse.diags(doubt(clues)) @ sparse.eye(count, format="csr")[lemmas]
    last = LogisticRegression(C=0.6, solver="newton-cg").fit(sparse.hstack([3 * hidden, own]), true)
    weights, records = np.split(last.coef_[0], [hidden.shape[1]])
    return [first, np.append(3 * weights, last.intercept_)[:, None]], records.astype(np.float32)


def _rates(examples: Examples) -> np.ndarray:
    return ((examples.shares > 0).sum(0) + 2) / len(examples.shares)


def _ridge(x: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """(width + 1, words): predicts how far above its usual share each word is."""
    centred, y = x - x.mean(0), np.sqrt(shares)
    weight = np.linalg.solve(centred.T @ centred + np.eye(x.shape[1]), centred.T @ (y - y.mean(0)))
    return np.vstack([weight, -x.mean(0) @ weight])


def _judge(features: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
    # Nearly all pairs are plain misses. One in fifty of those will do, at fifty times the weight.
    plain = ~labels & (features[:, 2] < 2) & (features[:, 6] < 0.03)
    kept = ~plain | (np.arange(len(labels)) % 50 == 0)
    return _network(features[kept], labels[kept], np.where(plain, 50, 1)[kept], size=12, alpha=3)


def _network(
    x: np.ndarray, y: np.ndarray, weights: np.ndarray | None = None, *, size: int, alpha: float
) -> list[np.ndarray]:
    """The layers that `models.judge.network` takes."""
    net = MLPClassifier([size], "tanh", solver="lbfgs", alpha=alpha, max_iter=150, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        net.fit(x.astype(np.float32), y, weights)
    return [np.vstack(layer) for layer in zip(net.coefs_, net.intercepts_, strict=True)]


def alike(prompts: np.ndarray, words: list[Word]) -> np.ndarray:
    """(words, words): which name one thing."""
    centred = unit(prompts - prompts.mean(0))
    roles = np.array([word.role for word in words])
    close = (centred @ centred.T > ALIKE) & (roles[:, None] == roles)
    return close | np.outer(roles == "person", roles == "person")


def save(path: Path, words: list[Word], scenes: Scenes, tensors: dict[str, np.ndarray]) -> None:
    tensors = {name: np.ascontiguousarray(each) for name, each in (scenes.pack() | tensors).items()}
    listed = [[word.term, word.role, plural(word.term)] for word in words]
    save_file(tensors, path, {"words": json.dumps(listed), "tokens": json.dumps(scenes.tokens)})
