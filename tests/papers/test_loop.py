import pyarrow.parquet as pq
import pytest
import torch

from photale import PhotaleError
from photale.models.papers.kg_story_ranker import Ranker
from photale.models.papers.kg_story_writer import Writer
from photale.training.papers import loop
from photale.training.papers.loop import Hyper, Lesson, Run, fit, validate

PLANS = [[[a, b], [b]] for a in "abcd" for b in "abc"]
HYPER = Hyper(batch_size=4, rate=0.02, warmup=3)


class Mortal(Ranker):
    """Counts its training steps, and is killed at one of them."""

    steps, killed_at = 0, None

    def loss(self, examples):
        self.steps += self.training
        if self.steps == self.killed_at:
            raise KeyboardInterrupt
        return super().loss(examples)


def train(folder, hyper=HYPER, killed_at=None, validation=PLANS[:3]):
    torch.manual_seed(0)
    network = Mortal(list("abcd"), 8, 1, 0.3)
    network.killed_at = killed_at
    lessons = [Lesson("first", PLANS[:8], 2), Lesson("second", PLANS, 3)]
    fit(network, Run("net", folder, save_every=0), hyper, lessons, validation, len)
    return network


def files(folder):
    curves = pq.read_table(folder / "net.curves.parquet").to_pylist()
    return (folder / "net.safetensors").read_bytes(), curves


@pytest.mark.parametrize("killed_at", [2, 5, 9])
def test_a_killed_run_resumes_and_ends_as_an_unbroken_one(tmp_path, killed_at):
    assert train(tmp_path / "whole").steps == 13
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "broken", killed_at=killed_at)
    assert not (tmp_path / "broken" / "net.safetensors").exists()
    assert train(tmp_path / "broken").steps == 13 - (killed_at - 1)
    assert files(tmp_path / "broken") == files(tmp_path / "whole")


def test_a_finished_run_is_not_repeated_but_another_seed_is_another_run(tmp_path):
    train(tmp_path)
    first = files(tmp_path)
    assert train(tmp_path, HYPER.model_copy(update={"seed": 1})).steps == 13
    assert files(tmp_path)[0] != first[0]
    assert train(tmp_path).steps == 0 and files(tmp_path) == first


def test_the_checkpoint_is_the_epoch_that_validated_best(tmp_path):
    unlike = [[["unheard-of"] * 30]]
    train(tmp_path, validation=unlike)
    curve = [row for row in files(tmp_path)[1] if row["split"] == "validation"]
    assert [(row["lesson"], row["step"]) for row in curve] == [
        *[("first", step) for step in (2, 4)],
        *[("second", step) for step in (7, 10, 13)],
    ]
    best = min(row["loss"] for row in curve)
    assert best < curve[-1]["loss"]
    assert validate(Ranker.load(tmp_path / "net.safetensors"), unlike, 4) == pytest.approx(best)


def test_the_rate_warms_up_and_decays():
    hyper = Hyper(rate=1e-3, warmup=100)
    assert [hyper.rate_at(step) for step in (10, 100, 400)] == pytest.approx([1e-4, 1e-3, 5e-4])
    assert Hyper(rate=1e-3).rate_at(400) == 1e-3


@pytest.mark.parametrize("precision", [torch.bfloat16, torch.float16], ids=str)
def test_mixed_precision_learns_and_resumes(tmp_path, monkeypatch, precision):
    """What a GPU would run, on the CPU."""
    monkeypatch.setattr(loop, "mixed_precision", lambda device: precision)
    train(tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "broken", killed_at=6)
    train(tmp_path / "broken")
    assert files(tmp_path / "broken") == files(tmp_path / "whole")
    losses = [row["loss"] for row in files(tmp_path / "whole")[1] if row["split"] == "validation"]
    assert losses[-1] < losses[0]


def test_bad_data_and_a_wrong_checkpoint_get_one_clear_error(tmp_path):
    with pytest.raises(PhotaleError, match="too little data"):
        train(tmp_path, validation=[])
    train(tmp_path)
    (tmp_path / "cut.safetensors").write_bytes(files(tmp_path)[0][:100])
    for name in ("net", "cut"):
        with pytest.raises(PhotaleError, match="not a checkpoint of this model"):
            Writer.load(tmp_path / f"{name}.safetensors")
