"""Fine-tune the writer on outlines and their stories, as a low-rank adapter."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import torch
from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from transformers import AutoModelForCausalLM

from photale.atomic import replacing
from photale.models import hub
from photale.models.outline import Outline
from photale.models.torch_loading import load_pretrained
from photale.models.vocabulary import Wording

RANK, SCALE = 12, 2.0
BATCH = 4
CHECKPOINT_EVERY = 10
#: A slip is pushed down until its log-probability is well below this, as hard as this many tokens.
UNLIKELY, SLIP_WEIGHT = -4.0, 3.0


class Slip(NamedTuple):
    """Where the writer once went wrong: how a line's sentence started, and the bad words."""

    line: int
    start: str
    words: str


@dataclass(frozen=True)
class Example:
    outline: Outline
    #: One sentence for each line, and then the title if the story has one.
    texts: Sequence[str]
    slips: Sequence[Slip] = ()


class Trainer:
    """Runs lessons in order. With the same `checkpoint`, it resumes where it was stopped."""

    def __init__(self, model: str, checkpoint: Path, device: str = "cpu", rank: int = RANK) -> None:
        torch.manual_seed(0)
        folder = hub.pretrained(model)
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.base = load_pretrained(AutoModelForCausalLM, folder, device)
        config = LoraConfig(r=rank, lora_alpha=rank * SCALE, target_modules="all-linear")
        get_peft_model(self.base, config)
        self.factors = {n: p for n, p in self.base.named_parameters() if p.requires_grad}
        self.optimizer = torch.optim.AdamW(self.factors.values(), betas=(0.9, 0.98))
        self.checkpoint, self.steps = checkpoint, dict[str, int]()
        if checkpoint.exists():
            state = torch.load(checkpoint, map_location=device)
            self.base.load_state_dict(state["factors"], strict=False)
            self.optimizer.load_state_dict(state["optimizer"])
            self.steps = state["steps"]

    def teach(self, lesson: str, examples: Sequence[Example], rate: float) -> Iterator[float]:
        """One pass, the rate warming up and then falling to nothing. Yields each step's loss."""
        starts = range(0, len(examples), BATCH)
        for step in range(self.steps.get(lesson, 0), len(starts)):
            for group in self.optimizer.param_groups:
                group["lr"] = rate * min((step + 1) / 5, 1, 1.5 * (1 - step / len(starts)))
            batch, total = examples[starts[step] : starts[step] + BATCH], 0.0
            for example in batch:  # One at a time, since a CPU would pay in full for padding.
                loss = self.loss(example) / len(batch)
                loss.backward()
                total += loss.item()
            torch.nn.utils.clip_grad_norm_(self.factors.values(), 1.0)
            self.optimizer.step()
            self.optimizer.zero_grad()
            self.steps[lesson] = step + 1
            if (step + 1) % CHECKPOINT_EVERY == 0 or step + 1 == len(starts):
                self._save_checkpoint()
            yield total

    def loss(self, example: Example) -> Any:
        """Mean loss over the story's own tokens, and a charge for each slip that is likely."""
        tokens: list[int] = []
        parents: list[int] = []  # The token that each follows. A slip branches off its line's cue.
        cue_ends = []

        def add(text: str, after: int) -> list[int]:
            ids = self.tokenizer.encode(text, add_special_tokens=False).ids
            places = list(range(len(tokens), len(tokens) + len(ids)))
            parents.extend([after, *places][: len(ids)])
            tokens.extend(ids)
            return places

        story: list[int] = []  # The cues are given, so they are not scored.
        for cue, text in zip(example.outline.cues(), example.texts, strict=False):
            cue_ends.append(add(cue, len(tokens) - 1)[-1])
            story += add(f" {text}", cue_ends[-1])
        slips = []
        for line, start, words in example.slips:
            before = [cue_ends[line], *add(start and f" {start}", cue_ends[line])]
            slips.append(add(f" {words}", before[-1]))

        scores = self._scores(tokens, parents, [story, *slips])
        charges = [torch.nn.functional.softplus(slip.sum() - UNLIKELY) for slip in scores[1:]]
        return (SLIP_WEIGHT * sum(charges) - scores[0].sum()) / len(story)

    def _scores(self, tokens: list[int], parents: list[int], spans: list[list[int]]) -> Any:
        """The log-probabilities of each span's tokens, in one pass over a tree of texts."""
        sees = torch.eye(len(tokens), dtype=torch.bool)
        for place, parent in enumerate(parents[1:], 1):
            sees[place] |= sees[parent]
        ids, sees = torch.tensor(tokens, device=self.base.device), sees.to(self.base.device)
        hidden = self.base.model(
            ids[None], sees[None, None], position_ids=sees.sum(1)[None] - 1, use_cache=False
        ).last_hidden_state[0]
        places = [place for span in spans for place in span]
        logits = self.base.lm_head(hidden[[parents[place] for place in places]]).float()
        losses = torch.nn.functional.cross_entropy(logits, ids[places], reduction="none")
        return (-losses).split([len(span) for span in spans])

    def save(self, path: Path, wording: Wording) -> None:
        """Write the adapter as `llama.adapter_factors` reads it."""
        tensors = {}
        for name, factor in self.factors.items():
            layer, side = re.split(r"\.lora_([AB])", name)[:2]
            part, scale = ("down", 1) if side == "A" else ("up", SCALE)
            tensors[f"{layer}.weight.{part}"] = (factor.detach() * scale).cpu().half()
        _save_adapter(tensors, path, wording)

    def _save_checkpoint(self) -> None:
        state = {"factors": self.factors, "optimizer": self.optimizer.state_dict()}
        with replacing(self.checkpoint) as unfinished:
            torch.save(state | {"steps": self.steps}, unfinished)


def average(adapters: Sequence[Path], path: Path, wording: Wording) -> None:
    """Of adapters from one run of training, whose factors are still close."""
    files = [load_file(adapter) for adapter in adapters]
    stacks = {name: torch.stack([file[name].float() for file in files]) for name in files[0]}
    _save_adapter({name: stack.mean(0).half() for name, stack in stacks.items()}, path, wording)


def _save_adapter(tensors: dict[str, torch.Tensor], path: Path, wording: Wording) -> None:
    with replacing(path) as unfinished:
        save_file(tensors, unfinished, {"wording": json.dumps(wording._asdict())})
