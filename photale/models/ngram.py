"""A KenLM model of term sequences, which says how much a plan reads like a story.

A plan is one list of terms per sentence. The model sees it as one sequence with a separator
between sentences, so that it learns what follows across a sentence's end.
"""

import gzip
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import kenlm

from photale.models.kneser_ney import END, START, arpa_lines

SEPARATOR = "|"

Plan = Sequence[Sequence[str]]
Bridge = tuple[int, Sequence[str]]  # (gap, terms): a sentence between photos gap and gap + 1


def train(stories: Iterable[Plan], path: Path, order: int = 3) -> None:
    """Write a model of `stories` to `path` as gzipped ARPA. The same stories give the same file."""
    text = "".join(arpa_lines(map(tokens, stories), order))
    path.write_bytes(gzip.compress(text.encode(), mtime=0))


def tokens(plan: Plan) -> list[str]:
    """The sequence that the model sees for a plan, without <s> and </s>."""
    return [token for sentence in plan for token in (SEPARATOR, *map(_token, sentence))][1:]


@cache
def _token(term: str) -> str:
    # KenLM splits on white space and gives angle brackets a meaning; one term stays one token.
    return "_".join(term.split()).strip("<>") or "_"


class TermModel:
    """Per-term perplexities from the gzipped ARPA file that `train` writes."""

    def __init__(self, path: Path | str) -> None:
        config = kenlm.Config()
        config.show_progress = False
        config.arpa_complain = kenlm.ARPALoadComplain.NONE
        # KenLM reads gzip only where zlib's headers were present when it was compiled.
        with tempfile.TemporaryDirectory() as folder:
            arpa = Path(folder, "terms.arpa")
            with gzip.open(path) as packed, arpa.open("wb") as plain:
                shutil.copyfileobj(packed, plain)
            self._model = kenlm.Model(str(arpa), config)

    def __contains__(self, term: str) -> bool:
        return _token(term) in self._model

    def perplexity(self, plan: Plan) -> float:
        """The perplexity of a whole plan."""
        return self.perplexities(plan, [])[0]

    def perplexities(self, plan: Plan, bridges: Sequence[Bridge]) -> tuple[float, list[float]]:
        """The plan's perplexity as it stands, and with each bridge inserted alone."""
        sequence = [START, *tokens(plan), END]
        length = len(sequence) - 1  # <s> is given, not predicted
        total = self._model.score(" ".join(sequence[1:-1]))

        # An insertion changes only its own probabilities and those of the next order - 1 tokens.
        reach = self._model.order - 1
        windows = {}
        cut = 1
        for gap, sentence in enumerate(plan[:-1]):
            cut += len(sentence) + 1
            before = " ".join(sequence[max(0, cut - reach) : cut])
            after = " ".join(sequence[cut : cut + reach])
            windows[gap] = before, after, total - self._score(f"{before} {after}")

        bridged = []
        for gap, terms in bridges:
            before, after, rest = windows[gap]
            window = self._score(f"{before} {' '.join(map(_token, terms))} {SEPARATOR} {after}")
            bridged.append(10 ** (-(rest + window) / (length + len(terms) + 1)))
        return 10 ** (-total / length), bridged

    def _score(self, window: str) -> float:
        return self._model.score(window, bos=False, eos=False)
