"""SigLIP's text tower in int8. Only training runs it: the distiller keeps what it needs."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from photale.models import hub, int8
from photale.models.devices import cores
from photale.models.int8_graph import Weights
from photale.models.siglip import unit
from photale.models.siglip_onnx import Tower

END = 1


def embed_texts(model: str, texts: list[str]) -> np.ndarray:
    folder = hub.pretrained(model)
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    session = int8.session(f"text-{hub.fingerprint(model)}", lambda: _convert(folder), threads=1)
    (length,) = session.get_inputs()[0].shape

    def embed(text: str) -> np.ndarray:
        # SigLIP was trained on texts padded to full length with its end token, and reads the last.
        ids = (tokenizer.encode(text).ids[: length - 1] + [END] * length)[:length]
        return session.run(None, {"ids": np.array(ids, np.int64)})[0][0]

    with ThreadPoolExecutor(cores()) as pool:
        return unit(np.array(list(pool.map(embed, texts))))


class _TextTower(Tower):
    prefix = "text_model"


def _convert(folder: Path) -> bytes:
    config = json.loads((folder / "config.json").read_text())["text_config"]
    tower = _TextTower(Weights(folder / "model.safetensors"), config.get("num_attention_heads", 12))
    g, ids = tower.g, tower.g.input("ids", np.int64, [tower.tokens])
    x = g.Gather(tower.get("embeddings.token_embedding.weight"), ids)
    x = g.Add(x, tower.get("embeddings.position_embedding.weight"))
    sizes = g.constant(np.ones((tower.tokens, 1)))
    layers = config.get("num_hidden_layers", 12)
    for i in range(layers):
        layer = f"encoder.layers.{i}"
        q, k, v = tower.project(x, layer)
        if i == layers - 1:
            q, x = g.Gather(q, [-1]), g.Gather(x, [-1])
        attended = tower.attend(q, k, v, sizes)
        x = g.Add(x, g.linear(attended, *tower.pair(f"{layer}.self_attn.out_proj")))
        x = g.Add(x, tower.mlp(tower.norm(x, f"{layer}.layer_norm2"), f"{layer}.mlp"))
    g.output("embedding", g.Gemm(tower.norm(x, "final_layer_norm"), *tower.pair("head"), transB=1))
    return g.serialize()
