"""The code that a GPU runs, on the CPU."""

from pathlib import Path
from threading import Event

import numpy as np
import pytest
import torch
from photos import make_photo
from PIL import Image
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from transformers import AutoModelForCausalLM

from photale.configs.profile import load_settings
from photale.errors import PhotaleError
from photale.models import devices
from photale.models.language import Row
from photale.models.llama import adapter_factors
from photale.models.llama_int8 import OnnxModel
from photale.models.llama_torch import SPAN, TorchModel
from photale.models.outline import Line, Outline
from photale.models.siglip import OnnxEncoder, TorchEncoder
from photale.models.torch_loading import load_pretrained
from photale.models.writer import Writer, load_writer

OUTLINES = [Outline(("park",), (Line((word, "ball")),)) for word in "dog man child car".split()]


@pytest.fixture(scope="module")
def settings(tiny):
    return load_settings(tiny, {})


@pytest.fixture(scope="module")
def files(settings):
    return Path(settings.generate.model), Path(settings.generate.adapter)


@pytest.fixture(scope="module")
def reference(files):
    folder, adapter = files
    model = load_pretrained(AutoModelForCausalLM, folder, "cpu").requires_grad_(False)
    for name, (up, down) in adapter_factors(adapter, folder).items():
        model.get_parameter(name).add_(torch.from_numpy(up @ down))
    return model


def errors(model, reference, steps, seed=0):
    """Rows fork, swap, wait and end at random. How far their scores are from transformers'."""
    random, texts, found = np.random.default_rng(seed), [[]], []
    model.start(1, 5, steps)
    for step in range(steps):
        rows = []
        for parent in random.integers(len(texts), size=random.integers(1, 6)):
            # Few tokens, so that a slot often holds much of its new text already.
            token = None if step and random.random() < 0.1 else int(random.integers(260, 263))
            rows.append(Row(parent, token, token is not None and step % 24 > 18))
        texts = [texts[row.parent] + [row.token] * (row.token is not None) for row in rows]
        wanted = [text for text, row in zip(texts, rows, strict=True) if row.wanted]
        for text, ids, scores in zip(wanted, *map(np.asarray, model.step(rows)), strict=True):
            expected = reference(torch.tensor([text])).logits[0, -1].log_softmax(0).numpy()
            found.append([*(scores[:3] - expected[ids[:3]]), scores[0] - expected.max()])
    return np.array(found)


def test_the_static_cache_gives_what_transformers_does_from_one_batch_to_the_next(files, reference):
    model = TorchModel(*files, "cpu", torch.float32)
    assert abs(errors(model, reference, 2 * SPAN - 1)).max() < 1e-3
    cache = model.cache
    assert abs(errors(model, reference, 24, seed=1)).max() < 1e-3
    assert model.cache is cache


def test_bf16_and_int8_agree_with_float32_and_with_each_other(files, reference):
    bf16, int8 = (
        errors(model, reference, 72)
        for model in (TorchModel(*files, "cpu"), OnnxModel(str(files[0]), files[1]))
    )
    assert abs(bf16).mean() < 0.05 and abs(int8).mean() < 0.1
    assert abs(bf16 - int8)[:, -1].mean() < 0.1


class Recording(TorchDispatchMode):
    """Like a CUDA graph, it repeats the same operators on the same memory, and no Python."""

    def __init__(self, forward):
        super().__init__()
        self.calls = []
        with self:
            forward()

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        # These would make the host wait for the GPU, which a graph cannot record.
        waits = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}
        assert operator is torch.ops.aten.index.Tensor or not waits & set(operator.tags), operator
        assert operator is not torch.ops.aten.lift_fresh.default, "a tensor from the host"
        result = operator(*args, **kwargs or {})
        if not operator.is_view:
            self.calls.append((operator, args, kwargs or {}, result))
        return result

    def __call__(self):
        for operator, args, kwargs, result in self.calls:
            fresh = tree_leaves(operator(*args, **kwargs))
            for old, new in zip(tree_leaves(result), fresh, strict=True):
                old.copy_(new)


def test_a_step_can_be_recorded_once_and_replayed(files, reference):
    model = TorchModel(*files, "cpu", torch.float32)
    model.record = Recording
    assert abs(errors(model, reference, SPAN + 32)).max() < 1e-3
    assert len(model.steps) == 2


def cramped(owner, method, fits):
    """Make `method` run out of memory unless `fits` its arguments."""
    real = getattr(owner, method)

    def limited(*arguments):
        if not fits(*arguments):
            raise torch.OutOfMemoryError("CUDA out of memory")
        return real(*arguments)

    setattr(owner, method, limited)


@pytest.mark.parametrize("when", ["at the start", "midway"])
def test_the_writer_halves_its_batch_until_it_fits(settings, files, when):
    beams, model = settings.generate.beams, TorchModel(*files, "cpu", torch.float32)
    int8 = load_writer(settings.generate.model, files[1], "cpu", "")
    writer = Writer(model, int8.tokenizer, int8.vocabulary.wording)
    expected = [story.sentences for story in writer.write(OUTLINES, settings.generate)]

    room = beams
    model._allocate(0, 0)
    if when == "midway":
        cramped(model, "_forward", lambda _: len(model.ids) <= room or max(model.inputs[1]) < 15)
    else:
        cramped(model, "_allocate", lambda rows, _: rows <= room)
    assert [story.sentences for story in writer.write(OUTLINES, settings.generate)] == expected
    assert len(model.ids) == beams

    room = 0
    model._allocate(0, 0)
    with pytest.raises(PhotaleError, match="out of memory"):
        writer.write(OUTLINES, settings.generate)


def test_the_encoder_in_bf16_agrees_with_int8(settings, tmp_path):
    photos = [make_photo(tmp_path / f"{seed}.jpg", seed) for seed in range(4)]
    bf16, int8 = TorchEncoder(settings.extract.model, "cpu"), OnnxEncoder(settings.extract.model, 0)
    bf16.tower.model.to(torch.bfloat16)
    cosines = np.inner(bf16.embed(photos, Image.open), int8.embed(photos, Image.open))
    assert cosines.diagonal().min() > 0.999 and cosines.argmax(1).tolist() == [0, 1, 2, 3]


def test_the_encoder_halves_its_batch_until_it_fits(settings, tmp_path):
    photos = [make_photo(tmp_path / f"{seed}.jpg", seed) for seed in range(9)]
    encoder = TorchEncoder(settings.extract.model, "cpu")
    expected = encoder.embed(photos, Image.open)

    room = 3
    cramped(encoder.tower, "_forward", lambda squares: len(squares) <= room)
    assert np.allclose(encoder.embed(photos, Image.open), expected, atol=1e-5)
    assert encoder.tower.batch_size == 2

    room = 0
    with pytest.raises(PhotaleError, match="out of memory"):
        encoder.embed(photos, Image.open)


def test_a_batch_is_embedded_while_later_photos_are_being_decoded(settings, tmp_path):
    photos = [make_photo(tmp_path / f"{seed}.jpg", seed) for seed in range(3)]
    encoder, begun = TorchEncoder(settings.extract.model, "cpu"), Event()
    encoder.tower.batch_size = 2
    encoder.tower.model.register_forward_pre_hook(lambda *_: begun.set())

    def load(path):
        assert path != photos[-1] or begun.wait(60)
        return Image.open(path)

    assert len(encoder.embed(photos, load)) == 3


def test_a_gpu_that_is_too_old_for_torch_is_passed_over(monkeypatch, capsys):
    def ones(*_shape, **_options):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    monkeypatch.setattr(devices, "_has_gpu", lambda: True)
    monkeypatch.setattr(torch, "ones", ones)
    assert not devices.use_cuda.__wrapped__("auto")
    assert "using the CPU" in capsys.readouterr().err
    with pytest.raises(PhotaleError, match="torch cannot use the GPU"):
        devices.use_cuda.__wrapped__("cuda")
