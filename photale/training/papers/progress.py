"""All that a stopped training run needs in order to carry on, and its curves."""

import hashlib
import json
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import torch
from torch import Tensor

from photale.atomic import replacing
from photale.models.papers.network import Network, read_tensors, write_tensors

CURVES = ("lesson", "epoch", "step", "split", "loss", "rate")


class Progress:
    def __init__(
        self,
        folder: Path,
        model: str,
        network: Network,
        optimizer: torch.optim.Optimizer,
        scaler: torch.amp.GradScaler,
        recipe: Any,
    ) -> None:
        """Resume the run that had this network and `recipe`, if there was one."""
        self.network, self.optimizer, self.scaler = network, optimizer, scaler
        self.checkpoint = folder / f"{model}.safetensors"
        digest = hashlib.sha256(json.dumps([network.arguments, recipe]).encode()).hexdigest()
        self.path = folder / "work" / f"{model}-{digest[:12]}.safetensors"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.rows: list[dict[str, Any]] = []
        self.best: dict[str, Tensor] = {}
        if self.path.exists():
            self._resume()
            print(f"{model}: resuming after step {self.step}", file=sys.stderr)

    @property
    def step(self) -> int:
        return self.rows[-1]["step"] if self.rows else 0

    def log(self, *values: Any) -> None:
        """Add a row of CURVES."""
        row = dict(zip(CURVES, values, strict=True))
        if row["split"] == "validation" and all(
            row["loss"] < old["loss"] for old in self.rows if old["split"] == "validation"
        ):
            self.best = {name: value.clone() for name, value in self.network.state_dict().items()}
        self.rows.append(row)

    def save(self) -> None:
        groups = {"now": self.network.state_dict(), "best": self.best}
        groups |= self.optimizer.state_dict()["state"]  # by the parameter's number
        tensors = {
            f"{group}/{name}": tensor
            for group, members in groups.items()
            for name, tensor in members.items()
        }
        write_tensors(self.path, tensors, {"rows": self.rows, "scaler": self.scaler.state_dict()})
        self._write_curves()

    def finish(self) -> None:
        self.network.load_state_dict(self.best)
        self.network.eval().save(self.checkpoint)
        self._write_curves()

    def _write_curves(self) -> None:
        with replacing(self.checkpoint.with_suffix(".curves.parquet")) as unfinished:
            pq.write_table(pa.Table.from_pylist(self.rows), unfinished)

    def _resume(self) -> None:
        tensors, notes = read_tensors(self.path)
        groups: dict[str, dict[str, Tensor]] = defaultdict(dict)
        for key, tensor in tensors.items():
            group, name = key.split("/")
            groups[group][name] = tensor
        self.network.load_state_dict(groups.pop("now"))
        self.rows, self.best = notes["rows"], groups.pop("best", {})
        moments = {int(number): state for number, state in groups.items()}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
        if notes["scaler"]:
            self.scaler.load_state_dict(notes["scaler"])
