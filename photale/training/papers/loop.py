"""The one training loop of the papers' networks.

A step's batch, dropout and learning rate follow from the seed and the step's number alone. So a
run that is killed and resumed ends with the weights of one that was not.
"""

import math
import random
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import torch
from pydantic import Field
from tqdm import tqdm

from photale.configs.settings import Section
from photale.errors import PhotaleError
from photale.models.papers.network import Network
from photale.training.papers.progress import Progress

#: Examples are sorted by length within this many batches, which spares most of the padding.
POOL = 50


class Hyper(Section):
    seed: int = Field(0, ge=0, lt=2**31)
    epochs: int = Field(20, ge=1)
    batch_size: int = Field(64, ge=1)
    #: Adam's learning rate. With `warmup` steps it rises to this, then falls as 1 / sqrt(step).
    rate: float = Field(1e-3, gt=0)
    warmup: int = Field(0, ge=0)
    weight_decay: float = Field(0, ge=0)
    #: The gradient's greatest norm.
    clip: float = Field(5, gt=0)

    def rate_at(self, step: int) -> float:
        ratio = step / self.warmup if self.warmup else 1
        return self.rate * min(ratio, ratio**-0.5)


class Lesson(NamedTuple):
    name: str
    examples: Sequence[Any]
    epochs: int


@dataclass(frozen=True)
class Run:
    """Makes `model`.safetensors and `model`.curves.parquet in `folder`."""

    model: str
    folder: Path
    device: str = "cpu"
    #: The settings that shaped the examples. With others, a stopped run is not this one.
    inputs: tuple[str, ...] = ()
    #: The most seconds of work that a kill can lose.
    save_every: float = 60


def fit(
    network: Network,
    run: Run,
    hyper: Hyper,
    lessons: Sequence[Lesson],
    validation: Sequence[Any],
    length: Callable[[Any], int] | None = None,
) -> None:
    """Teach the lessons in turn, then keep and save the weights of the epoch that validated best.

    `length` gives an example's size, where batches of like sizes save time.
    """
    if not validation or not all(lesson.examples for lesson in lessons):
        raise PhotaleError(f"too little data to train and validate {run.model}")
    network.to(run.device)
    optimizer = torch.optim.Adam(network.parameters(), weight_decay=hyper.weight_decay, fused=True)
    precision = mixed_precision(run.device)
    scaler = torch.amp.GradScaler(run.device, enabled=precision == torch.float16)
    autocast = torch.autocast(run.device, precision, enabled=precision is not None)
    sizes = [(lesson.name, len(lesson.examples), lesson.epochs) for lesson in lessons]
    recipe = [dict(hyper), sizes, *run.inputs]
    progress = Progress(run.folder, run.model, network, optimizer, scaler, recipe)

    def learn(examples: list[Any], step: int) -> float:
        torch.manual_seed(random.Random(f"{hyper.seed} {step}").getrandbits(32))
        optimizer.param_groups[0]["lr"] = hyper.rate_at(step)
        optimizer.zero_grad()
        with autocast:
            loss = network.train().loss(examples)
        if not loss.isfinite():
            raise PhotaleError(f"{run.model} diverged at step {step}: try a lower rate")
        scaler.scale(loss).backward()
        scaler.unscale_(optimizer)
        torch.nn.utils.clip_grad_norm_(network.parameters(), hyper.clip)
        scaler.step(optimizer)
        scaler.update()
        return loss.item()

    step, saved = 0, time.monotonic()
    for lesson, epoch, batches in _epochs(lessons, hyper, length):
        label, where = f"{run.model}, {lesson.name} {epoch}", (lesson.name, epoch)
        for batch in tqdm(batches, label, leave=False, disable=None):
            if (step := step + 1) <= progress.step:
                continue
            loss = learn([lesson.examples[index] for index in batch], step)
            progress.log(*where, step, "train", loss, hyper.rate_at(step))
            if batch is batches[-1]:
                with autocast:
                    loss = validate(network, validation, hyper.batch_size)
                progress.log(*where, step, "validation", loss, hyper.rate_at(step))
                print(f"{label}/{lesson.epochs}: validation loss {loss:.3f}", file=sys.stderr)
            if batch is batches[-1] or time.monotonic() - saved >= run.save_every:
                progress.save()
                saved = time.monotonic()
    progress.finish()


def mixed_precision(device: str) -> torch.dtype | None:
    if device == "cpu":
        return None
    native = torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if native else torch.float16


@torch.no_grad()
def validate(network: Network, examples: Sequence[Any], batch_size: int) -> float:
    """The mean loss, each batch weighed by its examples."""
    network.eval()
    batches = _cut(range(len(examples)), batch_size)
    losses = (network.loss([examples[i] for i in batch]).item() * len(batch) for batch in batches)
    return math.fsum(losses) / len(examples)


def _epochs(
    lessons: Sequence[Lesson], hyper: Hyper, length: Callable[[Any], int] | None
) -> Iterator[tuple[Lesson, int, list[Sequence[int]]]]:
    shuffler = random.Random(hyper.seed)
    for lesson in lessons:
        sizes = list(map(length, lesson.examples)) if length else [0] * len(lesson.examples)
        for epoch in range(1, lesson.epochs + 1):
            order = shuffler.sample(range(len(sizes)), len(sizes))
            batches = [
                batch
                for pool in _cut(order, POOL * hyper.batch_size)
                for batch in _cut(sorted(pool, key=sizes.__getitem__), hyper.batch_size)
            ]
            yield lesson, epoch, shuffler.sample(batches, len(batches))


def _cut(indices: Sequence[int], size: int) -> list[Sequence[int]]:
    return [indices[start : start + size] for start in range(0, len(indices), size)]
