"""Where the two networks spend their time, by ONNX Runtime's profiler, and how fast int8 can go.

python benchmarks/matrix.py [PHOTOS] [--albums 8]
"""

import argparse
import json
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from math import prod
from pathlib import Path
from unittest.mock import patch

import numpy as np
from albums import deal
from timing import row, table

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from stages import run_stages

from photale.models.devices import cores
from photale.models.int8 import onnxruntime  # Photale turns its telemetry off first.
from photale.models.int8_graph import CONTRIB, Graph
from photale.models.siglip import load_encoder
from photale.models.writer import load_writer

PRODUCT = "MatMulIntegerToFloat"


def peak_rate(seconds=2):
    """Multiply-adds a second, with every core on one well-shaped int8 product and nothing else."""
    rows, inner, columns = 192, 768, 3072
    random, g = np.random.default_rng(0), Graph()
    weights = random.integers(-63, 64, (inner, columns), np.int8)
    x = g.input("x", np.uint8)
    g.output("y", getattr(g, PRODUCT)(x, weights, 1.0, 1.0, np.uint8(128), domain=CONTRIB))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(g.serialize(), options)
    inputs = {"x": random.integers(0, 256, (rows, inner), np.uint8)}

    def rate(_core):
        start, runs = time.perf_counter(), 0
        while time.perf_counter() - start < seconds:
            session.run(None, inputs)
            runs += 1
        return runs * rows * inner * columns / (time.perf_counter() - start)

    with ThreadPoolExecutor(cores()) as pool:
        return sum(pool.map(rate, range(cores())))


def profile(albums, folder):
    """For `extract` and `generate`: int8 multiply-adds an album, and seconds by operator."""
    sessions = []

    class Profiled(onnxruntime.InferenceSession):
        def __init__(self, path, options, **others):
            options.enable_profiling = True
            options.profile_file_prefix = str(folder / Path(path).stem)
            super().__init__(path, options, **others)
            sessions.append(("extract" if "siglip" in Path(path).stem else "generate", self))

    load_encoder.cache_clear()
    load_writer.cache_clear()
    with patch.object(onnxruntime, "InferenceSession", Profiled):
        run_stages(*albums, profile="default", settings={"device": "cpu"}, store=folder / "store")
    profiles = {}
    for stage, session in sorted(sessions):
        products, seconds = 0, Counter()
        for event in json.loads(Path(session.end_profiling()).read_text()):
            if operator := event["args"].get("op_name"):
                seconds[operator] += event["dur"] / 1e6
            if operator == PRODUCT:
                (given,) = event["args"]["input_type_shape"][0].values()
                (made,) = event["args"]["output_type_shape"][0].values()
                products += prod(given) * made[-1]
        profiles[stage] = products / len(albums), seconds
    return profiles


def main(folder):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, nargs="?")
    parser.add_argument("--albums", type=int, default=8)
    args = parser.parse_args()
    profiles = profile(deal(args.photos, folder / "albums", args.albums), folder)
    print(f"int8 peak on {cores()} cores: {peak_rate() / 1e9:.0f} G multiply-adds a second")
    table("stage", "G multiply-adds an album", "time by operator")
    for stage, (products, seconds) in profiles.items():
        shares = [f"{name} {time / seconds.total():.0%}" for name, time in seconds.most_common(6)]
        row(stage, f"{products / 1e9:.1f}", ", ".join(shares))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
