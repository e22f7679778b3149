"""What an album's photos tell about each other, so that a funeral does not turn into a parade."""

import numpy as np

from photale.models.judge import sigmoid

#: How much a rare noun gains from being in a related photo too, for each unit of weight.
ECHO = 6
#: The logit that an occasion loses if it is not the album's.
RIVAL = 1.0


def shifts(
    embeddings: np.ndarray,
    logits: np.ndarray,
    occasions: np.ndarray,
    rare: np.ndarray,
    weight: float,
) -> np.ndarray:
    """What to add to each word's logit in each photo: (photos, words), as `logits` are."""
    # Unrelated photos have a cosine near 0.5, and those of one scene above 0.8.
    kinship = np.clip((embeddings @ embeddings.T - 0.5) / 0.3, 0, 1)
    chances, others = sigmoid(logits), kinship - np.diag(np.diag(kinship))
    # Only an occasion is doubted if no other photo has it. A thing is often in just one.
    shared = kinship @ logits / kinship.sum(1, keepdims=True)
    doubts = np.maximum(logits - shared, 0) * occasions
    # What is rare in the world is less so in an album that has shown it.
    echoes = (np.sqrt(others)[..., None] * chances).max(1) * rare
    # Related photos are of one occasion: that with the most support among them.
    support = np.sqrt(kinship) @ (chances * occasions)
    rivals = occasions & (np.arange(len(occasions)) != support.argmax(1)[:, None])
    return weight * (ECHO * echoes - doubts) - RIVAL * rivals * bool(weight)
