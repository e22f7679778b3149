"""Photale beside SmolVLM-256M, in one run, on the same photos and cores.

    python benchmarks/speed.py [PHOTOS] [--albums 200] [--peer-albums 3] [--peer-batch 4]

PHOTOS is a folder or a zip of JPEGs, dealt into albums of five; without it, crops of scikit-image's
samples are. Photale is timed as a whole process on a new store, start-up included. The peer's rate
leaves its start-up out, so a few albums measure it and the ratio errs in its favour. Models are on
disk before the clock starts. The times for one album are medians, over several albums.
"""

import argparse
import contextlib
import io
import json
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import matrix
from albums import deal
from timing import PHOTALE, row, table, timed

import photale
from photale.models import hub
from photale.models.devices import cores

PEER_MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
PEER_FILES = ("generation_config.json", "tokenizer_config.json")
ON_CPU = {"device": "cpu"}


def tell(albums, store):
    library = store.with_name(f"{store.name}-photos")
    for album in albums:
        shutil.copytree(album, library / album.name)
    run = timed(*PHOTALE, "tell", library, "--store", store, "--json", "--set", "device=cpu")
    assert len(json.loads(run.output)) == len(albums)
    return run


def peer(*arguments):
    model = hub.pretrained(PEER_MODEL, (*hub.FILES, *PEER_FILES))
    return timed(sys.executable, Path(__file__).with_name("peer.py"), model, *arguments)


def warm_seconds(albums, store):
    """For each album but the first, which downloads and loads the models."""
    seconds = []
    for album in albums:
        start = time.perf_counter()
        with contextlib.redirect_stderr(io.StringIO()):
            photale.tell(album, store=store, settings=ON_CPU)
        seconds.append(time.perf_counter() - start)
    return seconds[1:]


def peers(albums, alone, batch):
    """Each setting's seconds an album, with its whole run."""
    settings = {"plain": albums[:alone], "int8": [*albums[:alone], "--int8"]}
    batched = [*albums[:batch], "--batch", batch]
    settings |= {f"batches of {batch}": batched, f"int8, batches of {batch}": [*batched, "--int8"]}
    runs = {name: peer(*arguments) for name, arguments in settings.items()}
    return {name: (json.loads(run.output)["seconds_per_album"], run) for name, run in runs.items()}


def stages(store, albums, whole, profiles, peak):
    table("stage", "seconds", "share", "int8 rate", f"of the {peak / 1e9:.0f} G/s peak")
    query = "SELECT stage, sum(seconds) FROM runs GROUP BY 1 ORDER BY min(started_at)"
    seconds = dict(map(dict.values, photale.sql(query, store=store).to_pylist()))
    seconds["start-up, flows, storybook"] = whole - sum(seconds.values())
    for stage, spent in seconds.items():
        rate = profiles[stage][0] * albums / spent if stage in profiles else None
        rates = (f"{rate / 1e9:.0f} G/s", f"{rate / peak:.0%}") if rate else ("", "")
        row(stage, f"{spent:.1f}", f"{spent / whole:.0%}", *rates)


def main(folder):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, nargs="?")
    parser.add_argument("--albums", type=int, default=200)
    parser.add_argument("--peer-albums", type=int, default=3)
    parser.add_argument("--peer-batch", type=int, default=4)
    args = parser.parse_args()
    if args.albums < max(2, args.peer_albums, args.peer_batch):
        parser.error("--albums must be at least 2, and as many as the peer tells")
    albums = deal(args.photos, folder / "albums", args.albums)

    warm = statistics.median(warm_seconds(albums[:6], folder / "warm"))
    one = statistics.median(tell([album], folder / album.name).seconds for album in albums[:3])
    peer_one = statistics.median(peer(album).seconds for album in albums[:3])
    tenth = tell(albums[: max(1, args.albums // 10)], folder / "tenth")
    ours = tell(albums, folder / "all")
    each = ours.seconds / args.albums
    rates = peers(albums, args.peer_albums, args.peer_batch)
    plain, best = rates["plain"][0], min(rate for rate, _ in rates.values())
    imports = timed(sys.executable, "-c", "from transformers import LlamaForCausalLM").seconds
    usage = timed(*PHOTALE, "--help").seconds
    query = timed(*PHOTALE, "sql", "SELECT title FROM stories", "--store", folder / "all").seconds

    table(f"on {cores()} cores", "seconds an album", "peak memory", "Photale is")
    row(f"Photale, {args.albums} albums", f"{each:.2f}", f"{ours.gigabytes:.2f} GB", "")
    for name, (rate, run) in rates.items():
        row(f"peer, {name}", f"{rate:.2f}", f"{run.gigabytes:.2f} GB", f"{rate / each:.1f} times")

    table("work", "measured", "against", "ratio", "target")
    for work, measured, against, target in [
        ("albums a second, against the plain peer", 1 / each, 1 / plain, "at least 10"),
        ("albums a second, against its best", 1 / each, 1 / best, "at least 4"),
        ("one album, whole process, seconds", one, peer_one, "at most 0.5"),
        ("one more album, warm API, seconds", warm, plain, "at most 0.25"),
        ("against a tenth of the albums, seconds", ours.seconds, tenth.seconds, "at most 11"),
        ("against a tenth of the albums, GB", ours.gigabytes, tenth.gigabytes, "at most 1.2"),
        ("--help against importing transformers, seconds", usage, imports, "at most 0.2"),
        ("sql against importing transformers, seconds", query, imports, "at most 0.2"),
    ]:
        row(work, f"{measured:.2f}", f"{against:.2f}", f"{measured / against:.2f}", target)

    # The arithmetic is counted on a sample, since the profiler slows a run down.
    profiles = matrix.profile(albums[:10], folder)
    stages(folder / "all", args.albums, ours.seconds, profiles, matrix.peak_rate())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
