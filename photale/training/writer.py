"""Fine-tune the writer on outlines and their stories, as a low-rank adapter."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from safetensors.torch import save_file
from tokenizers import Tokenizer
from transformers import AutoModelForCausalLM

from photale.models import hub
from photale.models.outline import Outline
from photale.models.rules import Wording
from photale.models.torch_loading import load_pretrained

RANK, SCALE = 16, 2.0
BATCH = 4
CHECKPOINT_EVERY = 10
IGNORED = -100


@dataclass(frozen=True)
class Example:
    outline: Outline
    #: One sentence for each line, and then the title if the story has one.
    texts: Sequence[str]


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
        """Mean loss over the story's own tokens. The cues are given, so they are not scored."""
        tokens: list[int] = []
        labels: list[int] = []
        for cue, text in zip(example.outline.cues(), example.texts, strict=False):
            given, written = (
                self.tokenizer.encode(part, add_special_tokens=False).ids
                for part in (cue, f" {text}")
            )
            tokens += given + written
            labels += [IGNORED] * len(given) + written
        ids, targets = torch.tensor([tokens[:-1], labels[1:]], device=self.base.device)
        hidden = self.base.model(ids[None], use_cache=False).last_hidden_state[0]
        scored = targets != IGNORED
        logits = self.base.lm_head(hidden[scored]).float()
        return torch.nn.functional.cross_entropy(logits, targets[scored])

    def save(self, path: Path, wording: Wording) -> None:
        """Write the adapter as `language.adapter_updates` reads it."""
        tensors = {}
        for name, factor in self.factors.items():
            layer, side = re.split(r"\.lora_([AB])", name)[:2]
            part, scale = ("down", 1) if side == "A" else ("up", SCALE)
            tensors[f"{layer}.weight.{part}"] = (factor.detach() * scale).half().cpu()
        save_file(tensors, path, {"wording": json.dumps(wording._asdict())})

    def _save_checkpoint(self) -> None:
        state = {"factors": self.factors, "optimizer": self.optimizer.state_dict()}
        unfinished = self.checkpoint.with_suffix(".part")
        torch.save(state | {"steps": self.steps}, unfinished)
        unfinished.replace(self.checkpoint)
