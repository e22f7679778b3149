"""Random models of the real architectures, small enough to run hundreds of times.

Their stories are nonsense, but every stage runs its real code, with nothing downloaded.
"""

import json
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from tokenizers import ByteLevelBPETokenizer

from photale.models.checker import ROLES
from photale.models.scenes import PAD, Scenes, Token

WIDTH = 64
WORDS = {
    "person": ["man", "woman", "child"],
    "animal": ["dog", "horse"],
    "place": ["beach", "park", "street", "water", "field", "mountain"],
    "thing": ["ball", "tree", "car", "cake", "table", "rock", "building", "bike"],
    "action": ["play", "walk", "run"],
}


def build(folder: Path) -> Path:
    """Write the models and a profile that uses them; return the profile's path."""
    import torch
    from transformers import LlamaConfig, LlamaForCausalLM, SiglipConfig, SiglipModel

    torch.manual_seed(0)
    random = np.random.default_rng(0)
    words = [[word, role, f"{word}s"] for role, some in WORDS.items() for word in some]
    tokenizer = ByteLevelBPETokenizer()
    text = " ".join(f"{word} {word.title()}" for word, *_ in words) + " We saw the a and it ."
    tokenizer.train_from_iterator([" " + text] * 9, vocab_size=600, show_progress=False)

    size = {"hidden_size": WIDTH, "intermediate_size": 2 * WIDTH, "num_attention_heads": 2}
    vision = size | {"num_hidden_layers": 3, "image_size": 64, "patch_size": 8}
    text = size | {"num_hidden_layers": 1, "vocab_size": tokenizer.get_vocab_size()}
    text |= {"bos_token_id": None, "eos_token_id": None}
    SiglipModel(SiglipConfig(text_config=text, vision_config=vision)).save_pretrained(
        folder / "eye"
    )
    text |= {"num_hidden_layers": 2, "num_key_value_heads": 1, "initializer_range": 0.2}
    llama = LlamaForCausalLM(LlamaConfig(**text))
    # Only whole words and full stops get an opinion; other tokens rarely come out on top.
    for piece, index in tokenizer.get_vocab().items():
        llama.lm_head.weight.data[index] *= len(piece) > 2 or piece == "."
    llama.save_pretrained(folder / "pen")
    for model in ("eye", "pen"):
        tokenizer.save(str(folder / model / "tokenizer.json"))

    _distiller(folder / "distiller.safetensors", words, random)
    name = "model.layers.0.self_attn.v_proj.weight"
    adapter = {
        f"{name}.down": random.normal(0, 0.2, (2, WIDTH)).astype(np.float16),
        f"{name}.up": random.normal(0, 0.2, (WIDTH // 2, 2)).astype(np.float16),
    }
    things = {word: word for word, role, _ in words if role != "action"}
    wording = json.dumps({"things": things, "habits": {}})
    save_file(adapter, folder / "writer.safetensors", {"wording": wording})

    profile = folder / "tiny.toml"
    profile.write_text(
        '[extract]\nmodel = "eye"\n'
        '[distill]\nweights = "distiller.safetensors"\n'
        '[generate]\nmodel = "pen"\nadapter = "writer.safetensors"\n'
    )
    return profile


def _distiller(path, words, random):
    """Its scenes are "actor action on place with thing", and any word with some votes is true."""
    count = len(words)
    tokens = [PAD, Token("on", "on", "link"), Token("with", "with", "link")]
    places = {role: [] for role in WORDS}
    for i, (word, role, _) in enumerate(words):
        places[role].append(len(tokens))
        tokens.append(Token(word, word, role, i, closes=True))
    slots = [places["person"] + places["animal"], places["action"], [1], places["place"]]
    slots += [[2], places["thing"], [0]]
    texts = np.column_stack([random.choice(slot, 40) for slot in slots])
    scenes = Scenes(random.normal(0, 0.03, (40, WIDTH)), texts, tokens)
    tensors = scenes.pack() | {
        "heads": random.normal(0, 0.1, (3, WIDTH + 1, count)).astype(np.float16),
        "rates": np.full(count, 0.1, np.float32),
        "judge.0": np.eye(10, 1, -2, np.float32),
        "judge.1": np.array([[2], [-0.5]], np.float32),
        "checker.0": np.eye(len(ROLES) + 24, 1, dtype=np.float32),
        "checker.1": np.array([[3], [5]], np.float32),
        "records": np.zeros(len(tokens), np.float32),
        "alike": np.eye(count, dtype=bool),
    }
    save_file(tensors, path, {"words": json.dumps(words), "tokens": json.dumps(tokens)})
