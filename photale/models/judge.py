"""Judge each word of the lexicon: the chance that a person would use it of a photo.

The scenes' vote and three linear heads each have an opinion on every word. One small network,
which all words share, weighs them.
"""

from collections.abc import Sequence

import numpy as np

from photale.models.scenes import Votes


def affine(x: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """`weight`'s last row is the bias."""
    return x @ weight[..., :-1, :] + weight[..., -1:, :]


def network(x: np.ndarray, layers: Sequence[np.ndarray]) -> np.ndarray:
    """The logits of a network with one hidden layer."""
    return affine(np.tanh(affine(x, layers[0])), layers[1])[..., 0]


def sigmoid(x: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-x))


def evidence(heads: np.ndarray, votes: Votes, rates: np.ndarray) -> np.ndarray:
    """What the judge sees: (3, photos, words) and votes to (photos, words, 9), near unit size."""
    cosine, from_text, from_photos = heads
    # A rare word is believable when nothing else fits the photo as well as it does.
    lead = cosine - cosine.max(1, keepdims=True)
    standing = (cosine - cosine.mean(1, keepdims=True)) / cosine.std(1, keepdims=True)
    rarity = np.broadcast_to(np.log(rates) / 2 + 2, cosine.shape)
    seen = [30 * cosine, 30 * lead, standing, 10 * from_text, 10 * from_photos, rarity]
    return np.stack([*seen, 3 * votes.share, np.log(votes.share + 1e-3) / 3, votes.lag / 4], -1)


def opinions(features: np.ndarray, judge: Sequence[np.ndarray]) -> np.ndarray:
    """For each word, the heads' part of the `evidence`, and last the judge's logit."""
    return np.concatenate([features[..., :6], network(features, judge)[..., None]], -1)
