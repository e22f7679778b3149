"""The workbench of the papers' networks, which also read features from a store."""

from dataclasses import dataclass

from photale.configs.settings import Section
from photale.models.devices import torch_device
from photale.storage.store import Store
from photale.training.papers.loop import Run
from photale.training.workbench import Workbench


@dataclass(frozen=True)
class Bench(Workbench):
    store: Store
    #: As the user gave it: a name or a file.
    profile: str

    def run(self, model: str, *read: Section) -> Run:
        """`read` are the settings that the model's examples depend on."""
        inputs = tuple(section.model_dump_json() for section in read)
        return Run(model, self.out, torch_device(self.settings.device), inputs)
