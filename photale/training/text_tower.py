"""SigLIP's text tower. Only training runs it: the distiller keeps what it needs of the result."""

from functools import cache
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from transformers import SiglipTextModel

from photale.configs.settings import Settings
from photale.models import hub
from photale.models.devices import use_cuda
from photale.models.siglip import unit
from photale.models.torch_loading import load_pretrained

END = 1


def embed_texts(settings: Settings, texts: list[str]) -> np.ndarray:
    tokenizer, model = _load(settings.extract.model, use_cuda(settings.device))
    # SigLIP was trained on texts padded to full length with its end token, and reads the last.
    length = model.config.max_position_embeddings
    ids = [(tokenizer.encode(text).ids[: length - 1] + [END] * length)[:length] for text in texts]
    with torch.inference_mode():
        return unit(
            model(torch.tensor(ids, device=model.device)).pooler_output.float().cpu().numpy()
        )


@cache
def _load(name: str, cuda: bool) -> tuple[Tokenizer, Any]:
    folder = hub.pretrained(name)
    model = load_pretrained(SiglipTextModel, folder, "cuda" if cuda else "cpu")
    return Tokenizer.from_file(str(folder / "tokenizer.json")), model
