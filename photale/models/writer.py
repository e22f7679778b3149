"""Write stories from outlines, many at once."""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np
from safetensors import safe_open
from tokenizers import Tokenizer

from photale.configs.settings import GenerateSettings
from photale.models import hub
from photale.models.beams import Beams
from photale.models.devices import use_cuda
from photale.models.draft import Draft, Story
from photale.models.language import CHOICES, BatchTooLargeError, LanguageModel, Row
from photale.models.outline import Outline
from photale.models.vocabulary import Vocabulary, Wording


class Writer:
    def __init__(self, model: LanguageModel, tokenizer: Tokenizer, wording: Wording):
        pieces = tokenizer.decode_batch([[i] for i in range(tokenizer.get_vocab_size())])
        self.model, self.tokenizer = model, tokenizer
        self.vocabulary = Vocabulary(pieces, wording, model.arrays)

    def write(self, outlines: Sequence[Outline], settings: GenerateSettings) -> list[Story]:
        while True:
            # After this error, the next try has smaller batches.
            with suppress(BatchTooLargeError), self.model.halving():
                drafts = [Draft(it, self._encode, self.vocabulary, settings) for it in outlines]
                for batch in self._batches(drafts, settings.beams):
                    self._decode(batch, settings)
                return [draft.story() for draft in drafts]

    def _encode(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False).ids

    def _batches(self, drafts: list[Draft], beams: int) -> Iterator[list[Draft]]:
        """Drafts of like length together, as many as the cache holds."""
        drafts = sorted(drafts, key=lambda draft: -draft.max_tokens)
        while drafts:
            size = max(1, self.model.capacity // (drafts[0].max_tokens * beams))
            size = math.ceil(len(drafts) / math.ceil(len(drafts) / size))  # No small last batch.
            yield drafts[:size]
            drafts = drafts[size:]

    def _decode(self, drafts: list[Draft], settings: GenerateSettings) -> None:
        self.model.start(1, len(drafts) * settings.beams, drafts[0].max_tokens)
        beams, put = Beams(self.vocabulary, settings, len(drafts)), self.model.arrays.put
        while any(draft.candidates for draft in drafts):
            rows: list[Row] = []
            wanted = np.zeros((len(drafts), settings.beams), bool)
            for story, draft in enumerate(drafts):
                own = draft.rows(first=len(rows))
                wanted[story, : len(own)] = [row.wanted for row in own]
                rows += own
            ids, scores = self.model.step(rows)
            # The other stories are finished, or are reading a cue.
            choosing = {story: drafts[story] for story in np.flatnonzero(wanted.any(1)).tolist()}
            if not choosing:
                continue
            jogs = np.zeros((*wanted.shape, CHOICES), np.float32)
            for story, draft in choosing.items():
                jogs[story] = draft.jogs()
            if new := {story: it for story, it in choosing.items() if not it.length}:
                beams.begin({story: it.rules.prices(it.line) for story, it in new.items()})
            grid = put(wanted.cumsum().reshape(wanted.shape) - 1)
            picks = beams.advance(ids[grid], scores[grid] + put(jogs), [it.length for it in drafts])
            for story, draft in choosing.items():
                draft.advance(picks[story])


@lru_cache(maxsize=1)
def load_writer(model: str, adapter: Path, device: str, _fingerprint: str) -> Writer:
    tokenizer = Tokenizer.from_file(str(hub.pretrained(model) / "tokenizer.json"))
    with safe_open(adapter, "np") as file:
        wording = Wording(**json.loads(file.metadata()["wording"]))
    if use_cuda(device):
        from photale.models.llama_torch import TorchModel

        return Writer(TorchModel(hub.pretrained(model), adapter, "cuda"), tokenizer, wording)
    from photale.models.llama_int8 import OnnxModel

    return Writer(OnnxModel(model, adapter), tokenizer, wording)
