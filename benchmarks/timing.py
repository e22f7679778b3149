"""Time a command as a whole process."""

import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil

PHOTALE = [sys.executable, "-m", "photale"]


@dataclass(order=True)
class Timed:
    seconds: float
    gigabytes: float
    output: str


def timed(*command):
    """Its memory is the peak of the sum over it and its children, Prefect's server among them."""
    sizes, ended = [0], threading.Event()

    def watch():
        while not ended.wait(0.25):
            with suppress(psutil.NoSuchProcess):
                family = psutil.Process(process.pid)
                sizes.append(sum(p.memory_info().rss for p in [family, *family.children(True)]))

    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=errors)
        threading.Thread(target=watch).start()
        try:
            code = process.wait()
        finally:
            ended.set()
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if code:
            sys.exit(errors.read())
        return Timed(seconds, max(sizes) / 1e9, output.read())


def table(*heads):
    print(f"\n| {' | '.join(heads)} |\n{'| --- ' * len(heads)}|")


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
