"""Write stories from outlines, many at once."""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from safetensors import safe_open
from tokenizers import Tokenizer

from photale.configs.settings import GenerateSettings
from photale.models import hub
from photale.models.devices import use_cuda
from photale.models.draft import Draft, Story, Vocabulary
from photale.models.language import BatchTooLargeError, LanguageModel, Row
from photale.models.outline import Outline
from photale.models.rules import Wording


class Writer:
    def __init__(self, model: LanguageModel, tokenizer: Tokenizer, wording: Wording):
        self.model, self.vocabulary = model, Vocabulary(tokenizer, wording)

    def write(self, outlines: Sequence[Outline], settings: GenerateSettings) -> list[Story]:
        while True:
            with suppress(BatchTooLargeError):  # The next try has smaller batches.
                drafts = [Draft(outline, self.vocabulary, settings) for outline in outlines]
                for batch in self._batches(drafts, settings.beams):
                    self._decode(batch, settings.beams)
                return [draft.story() for draft in drafts]

    def _batches(self, drafts: list[Draft], beams: int) -> Iterator[list[Draft]]:
        """Drafts of like length together, as many as the cache holds."""
        drafts = sorted(drafts, key=lambda draft: -draft.max_tokens)
        while drafts:
            size = max(1, self.model.capacity // (drafts[0].max_tokens * beams))
            size = math.ceil(len(drafts) / math.ceil(len(drafts) / size))  # No small last batch.
            yield drafts[:size]
            drafts = drafts[size:]

    def _decode(self, drafts: list[Draft], beams: int) -> None:
        self.model.start(1, len(drafts) * beams, drafts[0].max_tokens)
        while drafts:
            rows: list[Row] = []
            for draft in drafts:
                rows += draft.rows(first=len(rows))
            ids, scores = self.model.step(rows)
            choices = zip(ids.tolist(), scores.tolist(), strict=True)
            for draft in drafts:
                draft.advance(choices)
            drafts = [draft for draft in drafts if not draft.finished]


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
