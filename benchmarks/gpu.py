"""The GPU path beside transformers, on the same weights: agreement with the CPU, then speed.

    python benchmarks/gpu.py [--stories 128] [--tokens 96] [--photos 512] [--device cuda]

It needs only torch and transformers, not an installed Photale. Both sides search the same number
of beams for the same number of tokens. The decoding rules are left out of both.
"""

import argparse
import sys
import time
from pathlib import Path
from types import ModuleType

import numpy as np
import torch
from huggingface_hub import snapshot_download
from transformers import AutoModelForCausalLM, AutoTokenizer

# The package's own __init__ is the API, with its dependencies. The networks need none of them.
PACKAGE = Path(__file__).resolve().parents[1] / "photale"
sys.modules["photale"] = ModuleType("photale")
sys.modules["photale"].__path__ = [str(PACKAGE)]

from photale.models.language import CHOICES, Row  # noqa: E402
from photale.models.llama import adapter_factors  # noqa: E402
from photale.models.llama_torch import TorchModel  # noqa: E402
from photale.models.siglip_torch import Tower  # noqa: E402
from photale.models.torch_loading import load_pretrained  # noqa: E402

WORDS = "beach dog child park street water mountain ball tree car cake table bike horse".split()
#: bf16 against float32: the least cosine of embeddings, and the mean error of a log-probability.
COSINE, LOG_ERROR = 0.995, 0.1


def fetch(name):
    if Path(name).is_dir():
        return Path(name)
    return Path(snapshot_download(name, allow_patterns=["*.json", "model.safetensors"]))


def seconds(work):
    """The second of two runs, each of which ends with its results on the host."""
    work()
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def search(model, prompts, beams, tokens):
    """A plain beam search through `step`. Gives each prompt's best text."""
    count, length = prompts.shape
    model.start(1, count * beams, length + tokens)
    texts, parents = model.arrays.put(prompts), [0] * count
    totals, story = texts.new_zeros((count, 1)), model.arrays.put(np.arange(count)[:, None])
    for column in prompts.T[:-1].tolist():
        model.step([Row(*pair, False) for pair in zip(parents, column, strict=True)])
        parents = list(range(count))
    for _ in range(tokens):
        pairs = zip(parents, texts[:, -1].tolist(), strict=True)
        ids, scores = model.step([Row(*pair, True) for pair in pairs])
        totals = (totals.reshape(-1, 1) + scores).reshape(count, -1)
        chosen = (totals.topk(beams).indices + story * totals.shape[1]).ravel()
        totals, parents = totals.ravel()[chosen], (chosen // CHOICES).tolist()
        texts = torch.column_stack([texts[parents], ids.ravel()[chosen]])
    return texts[::beams].cpu().numpy()


def adapted(folder, adapter, device):
    model = load_pretrained(AutoModelForCausalLM, folder, device)
    for name, (up, down) in adapter_factors(adapter, folder).items():
        model.get_parameter(name).data += torch.from_numpy(up @ down).to(device)
    return model


@torch.no_grad()  # A CUDA graph recorded in inference mode can spoil the next one outside it.
def log_error(model, reference, texts):
    """Over our three likeliest tokens, at every place of `texts`."""
    expected = reference(torch.from_numpy(texts)).logits.log_softmax(-1).numpy()
    model.start(len(texts), *texts.shape)
    errors = []
    for place, column in enumerate(texts.T.tolist()):
        rows = [Row(row, token, True) for row, token in enumerate(column)]
        ids, scores = (each.cpu().numpy() for each in model.step(rows))
        errors.append(np.take_along_axis(expected[:, place], ids, 1)[:, :3] - scores[:, :3])
    return np.abs(errors).mean()


def extract(args, random):
    folder = fetch(args.encoder)
    tower = Tower(folder, args.device)
    coarse = torch.from_numpy(random.uniform(0, 255, (args.photos, 3, 7, 7)).astype(np.float32))
    smooth = torch.nn.functional.interpolate(coarse, tower.model.config.image_size, mode="bilinear")
    squares = smooth.byte().permute(0, 2, 3, 1).contiguous().numpy()
    pair = [
        torch.tensor(np.array(each.embed(squares[:8]))) for each in (tower, Tower(folder, "cpu"))
    ]
    cosine = torch.cosine_similarity(*pair).min().item()
    rate = args.photos / seconds(lambda: tower.embed(squares))
    print(f"| extract: least cosine to the CPU | {cosine:.4f} | | at least {COSINE} |")
    print(f"| extract: decoded photos a second | {rate:.1f} | | |", flush=True)
    return cosine >= COSINE


def generate(args, random):
    folder = fetch(args.writer)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    cues = [
        "Album: {} {}\n5 {} {} {}:".format(*random.choice(WORDS, 5, replace=False))
        for _ in range(args.stories)
    ]
    encoded = tokenizer(cues, add_special_tokens=False).input_ids
    prompts = np.array([ids[-min(map(len, encoded)) :] for ids in encoded])
    ours = TorchModel(folder, args.adapter, args.device, torch.bfloat16)
    texts = search(ours, prompts[:4], 4, args.tokens)
    error = log_error(ours, adapted(folder, args.adapter, "cpu"), texts)
    print(f"| generate: log-probability error | {error:.3f} | | at most {LOG_ERROR} |", flush=True)

    theirs = adapted(folder, args.adapter, args.device).to(torch.bfloat16)
    inputs = torch.from_numpy(prompts).to(args.device)
    options = {"attention_mask": torch.ones_like(inputs), "do_sample": False, "pad_token_id": 0}
    options |= {"min_new_tokens": args.tokens, "max_new_tokens": args.tokens}
    for beams in (4, 1):
        rates = [
            args.stories / seconds(work)
            for work in (
                lambda beams=beams: search(ours, prompts, beams, args.tokens),
                lambda beams=beams: theirs.generate(inputs, num_beams=beams, **options).cpu(),
            )
        ]
        print(
            f"| generate: stories a second, beam of {beams} | {rates[0]:.2f} | {rates[1]:.2f}"
            f" | {rates[0] / rates[1]:.1f} times; the aim is 3 |",
            flush=True,
        )
    return error <= LOG_ERROR


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--stories", type=int, default=128)
    parser.add_argument("--tokens", type=int, default=96)
    parser.add_argument("--photos", type=int, default=512)
    parser.add_argument("--encoder", default="google/siglip-base-patch16-224")
    parser.add_argument("--writer", default="HuggingFaceTB/SmolLM2-360M-Instruct")
    parser.add_argument("--adapter", type=Path, default=PACKAGE / "learned" / "writer.safetensors")
    args = parser.parse_args()
    if args.device != "cpu" and not torch.cuda.is_available():
        sys.exit("no CUDA GPU was found: --device cpu runs the same code without CUDA graphs")
    name = "CPU" if args.device == "cpu" else torch.cuda.get_device_name()
    print(
        f"| {name}, torch {torch.__version__} | Photale | transformers | |\n" + "| --- " * 4 + "|"
    )
    random = np.random.default_rng(0)
    if not all([extract(args, random), generate(args, random)]):
        sys.exit("the device does not agree with the CPU")


if __name__ == "__main__":
    main()
