"""Every setting, by the stage that reads it. docs/settings.md explains each one."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class ScanSettings(Section):
    pass


class ExtractSettings(Section):
    model: str = "google/siglip-base-patch16-224"
    merge: int = Field(18, ge=0, le=64)


class SelectSettings(Section):
    max_photos: int = Field(12, ge=1, le=30)


class DistillSettings(Section):
    weights: str = "distiller.safetensors"
    max_terms: int = Field(4, ge=2, le=6)
    confidence: float = Field(0.35, ge=0, le=1)
    context: float = Field(0.2, ge=0, le=1)


class EnrichSettings(Section):
    hops: int = Field(2, ge=0, le=2)


class RankSettings(Section):
    model: str = "terms.arpa.gz"
    bridges: int = Field(1, ge=0)


class GenerateSettings(Section):
    model: str = "HuggingFaceTB/SmolLM2-135M-Instruct"
    adapter: str = "writer.safetensors"
    seed: int = Field(0, ge=0)
    candidates: int = Field(1, ge=1, le=16)
    temperature: float = Field(0.6, gt=0, le=2)
    intra_penalty: float = Field(4.0, ge=0)
    inter_penalty: float = Field(1.0, ge=0)
    unseen_penalty: float = Field(6.0, ge=0)


class Settings(Section):
    # Not part of any key: a result made on one device stands on another.
    device: Literal["auto", "cpu", "cuda"] = "auto"

    scan: ScanSettings = ScanSettings()
    extract: ExtractSettings = ExtractSettings()
    select: SelectSettings = SelectSettings()
    distill: DistillSettings = DistillSettings()
    enrich: EnrichSettings = EnrichSettings()
    rank: RankSettings = RankSettings()
    generate: GenerateSettings = GenerateSettings()
