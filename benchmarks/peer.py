"""The peer: SmolVLM tells albums in one prompt each. Prints its time and stories as JSON.

python benchmarks/peer.py MODEL ALBUM... [--batch N] [--int8]
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoTokenizer

PROMPT = (
    "These five photos are from one album, in order. Write a short story of five sentences, one"
    " sentence for each photo."
)
# What its processor makes of an unsplit photo, spelled out so that torchvision is not needed.
SIZE = 512
PHOTO = "<fake_token_around_image><global-img>" + "<image>" * 64 + "<fake_token_around_image>"


def pixels(path):
    image = Image.open(path).convert("RGB").resize((SIZE, SIZE), Image.Resampling.LANCZOS)
    return np.asarray(image, np.float32).transpose(2, 0, 1) / 127.5 - 1


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("albums", nargs="+", type=Path)
    parser.add_argument("--batch", type=int, default=1)
    parser.add_argument("--int8", action="store_true")
    args = parser.parse_args()

    tokenizer = AutoTokenizer.from_pretrained(args.model)
    model = AutoModelForImageTextToText.from_pretrained(args.model, dtype=torch.float32).eval()
    if args.int8:
        model = torch.ao.quantization.quantize_dynamic(model, {torch.nn.Linear}, inplace=True)
    prompt = f"<|im_start|>User:{PHOTO * 5}{PROMPT}<end_of_utterance>\nAssistant:"
    stories, start = [], time.perf_counter()
    for first in range(0, len(args.albums), args.batch):
        albums = args.albums[first : first + args.batch]
        photos = np.array([[pixels(path) for path in sorted(album.iterdir())] for album in albums])
        inputs = tokenizer([prompt] * len(albums), return_tensors="pt", add_special_tokens=False)
        with torch.inference_mode():
            tokens = model.generate(
                **inputs, pixel_values=torch.from_numpy(photos), do_sample=False, max_new_tokens=100
            )
        stories += tokenizer.batch_decode(tokens[:, inputs.input_ids.shape[1] :], True)
    seconds = (time.perf_counter() - start) / len(args.albums)
    print(json.dumps({"seconds_per_album": seconds, "stories": stories}))


if __name__ == "__main__":
    main()
