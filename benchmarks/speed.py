"""Photale beside SmolVLM-256M, in one run, on the same photos and cores.

python benchmarks/speed.py PHOTOS [--albums 100] [--peer-albums 3] [--best-peer]

PHOTOS is a folder or a zip of JPEGs, dealt into albums of five. Photale is timed as a whole
process on a new store, start-up included. The peer's rate leaves its start-up out, so a few albums
measure it and the ratio errs in its favour. Models are on disk before the clock starts.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
import zipfile
from dataclasses import dataclass
from pathlib import Path

import psutil
from huggingface_hub import snapshot_download

import photale

PHOTALE = [sys.executable, "-m", "photale"]
PEER = [sys.executable, str(Path(__file__).with_name("peer.py"))]


@dataclass
class Timed:
    seconds: float
    gigabytes: float
    output: str


def timed(*command):
    """Run a command. Its memory is the peak of the sum over it and its children."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(list(map(str, command)), stdout=output, stderr=errors)
        while True:
            try:
                code = process.wait(0.25)
                break
            except psutil.TimeoutExpired:
                peak = max(peak, resident(process))
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if code:
            sys.exit(errors.read())
        return Timed(seconds, peak / 1e9, output.read())


def resident(process):
    try:
        return sum(each.memory_info().rss for each in [process, *process.children(recursive=True)])
    except psutil.NoSuchProcess:
        return 0


def deal(source, folder, count):
    root = zipfile.Path(source) if source.is_file() else source
    photos = sorted((p for p in root.iterdir() if p.suffix.lower() == ".jpg"), key=lambda p: p.name)
    if len(photos) < 5 * count:
        sys.exit(f"{source} has {len(photos)} JPEGs, and this run needs {5 * count}")
    albums = [folder / f"{number:04}" for number in range(count)]
    for index, photo in enumerate(photos[: 5 * count]):
        albums[index // 5].mkdir(parents=True, exist_ok=True)
        (albums[index // 5] / f"{index % 5}.jpg").write_bytes(photo.read_bytes())
    return albums


def main(folder):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--albums", type=int, default=100)
    parser.add_argument("--peer-albums", type=int, default=3)
    parser.add_argument("--best-peer", action="store_true", help="also run it batched and in int8")
    parser.add_argument("--store", type=Path, default=folder / "store", help="a new store to keep")
    args = parser.parse_args()
    *albums, spare = deal(args.photos, folder / "dealt", args.albums + 1)
    spare = spare.rename(folder / "spare")

    snapshot_download(
        "HuggingFaceTB/SmolVLM-256M-Instruct", allow_patterns=["*.json", "*.safetensors"]
    )
    photale.tell(spare, store=folder / "warm")
    start = time.perf_counter()
    photale.tell(albums[0], store=folder / "warm")
    warm = time.perf_counter() - start

    peers = {"plain": timed(*PEER, *albums[: args.peer_albums])}
    if args.best_peer:
        some = [*albums[: args.peer_albums], "--batch", args.peer_albums]
        peers |= {"batched": timed(*PEER, *some), "batched, int8": timed(*PEER, *some, "--int8")}
    rates = {name: json.loads(run.output)["seconds_per_album"] for name, run in peers.items()}
    ours = timed(*PHOTALE, "tell", folder / "dealt", "--store", args.store, "--json")
    assert len(json.loads(ours.output)) == args.albums

    each = ours.seconds / args.albums
    print(f"{args.albums} albums: {each:.2f} s an album, {ours.gigabytes:.2f} GB")
    query = "SELECT stage, sum(seconds) AS seconds FROM runs GROUP BY 1 ORDER BY min(started_at)"
    for row in photale.sql(query, store=args.store).to_pylist():
        print(f"  {row['stage']:9}{row['seconds']:7.1f} s")
    for name, rate in rates.items():
        memory = peers[name].gigabytes
        print(f"peer, {name}: {rate:.1f} s an album, {memory:.2f} GB; we are {rate / each:.1f}x")

    one = timed(*PHOTALE, "tell", spare, "--store", folder / "one").seconds
    peer_one = peers["plain"].seconds - (args.peer_albums - 1) * rates["plain"]
    print(f"one album, whole process: {one:.1f} s, {one / peer_one:.2f} of the peer's")
    print(f"one more album, warm API: {warm:.1f} s, {warm / rates['plain']:.2f} of the peer's")
    imports = timed(sys.executable, "-c", "from transformers import LlamaForCausalLM").seconds
    for command in (["--help"], ["sql", "SELECT title FROM stories", "--store", args.store]):
        seconds = timed(*PHOTALE, *command).seconds
        print(f"{command[0]}: {seconds:.2f} s, {seconds / imports:.2f} of importing transformers")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
