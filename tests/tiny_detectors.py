"""A random DETR and a random ResNet, of the real architectures."""

from pathlib import Path

LABELS = ["dog", "sports ball", "person", "traffic light"]


def build(folder: Path) -> None:
    import torch
    from transformers import DetrConfig, DetrForObjectDetection, ResNetConfig, ResNetModel

    torch.manual_seed(0)
    sizes = {"embedding_size": 8, "hidden_sizes": [8, 8, 16, 24], "depths": [1, 1, 1, 1]}
    ResNetModel(ResNetConfig(**sizes)).save_pretrained(folder / "resnet")
    halves = {
        f"{half}_{name}": size
        for half in ("encoder", "decoder")
        for name, size in {"layers": 1, "ffn_dim": 16, "attention_heads": 2}.items()
    }
    config = DetrConfig(
        backbone_config=ResNetConfig(**sizes, out_features=["stage4"]),
        d_model=16,
        num_queries=40,
        init_std=0.5,
        id2label=dict(enumerate(LABELS)),
        **halves,
    )
    DetrForObjectDetection(config).save_pretrained(folder / "detr")
