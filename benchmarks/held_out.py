"""What the measurements of the papers' networks share."""

from statistics import fmean, stdev

from photale.configs.profile import load_settings
from photale.models import checkpoints
from photale.storage.store import Store
from photale.training.papers.bench import Bench


def open_bench(profile, overrides, data, store) -> Bench:
    """The workbench that `photale train` left."""
    settings = load_settings(profile, overrides)
    out = checkpoints.folder(settings)
    return Bench(data, out, settings, Store(store or out / "work/store"), profile)


def mean(values: list[float]) -> str:
    """With its standard error."""
    return f"{fmean(values):.3f} ± {stdev(values) / len(values) ** 0.5:.3f}"
