"""Every setting, by the stage that reads it. docs/settings.md explains each one."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

#: A list in TOML, and words between commas on the command line.
Names = Annotated[
    tuple[str, ...],
    BeforeValidator(lambda it: it.replace(",", " ").split() if isinstance(it, str) else it),
]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class MethodSettings(Section):
    #: Which implementation of the stage runs: see `METHODS` in photale/tasks.
    method: str = "default"


class ScanSettings(Section):
    pass


class ExtractSettings(MethodSettings):
    model: str = "google/siglip-base-patch16-224"
    merge: int = Field(default=18, ge=0, le=64)


class SelectSettings(Section):
    max_photos: int = Field(default=12, ge=1, le=30)
    handful: int = Field(default=6, ge=1, le=30)
    weights: str = "paperwork.safetensors"


class DistillSettings(MethodSettings):
    weights: str = "distiller.safetensors"
    max_terms: int = Field(default=4, ge=2, le=6)
    confidence: float = Field(default=0.5, ge=0, le=1)
    context: float = Field(default=0.2, ge=0, le=1)


class EnrichSettings(MethodSettings):
    graphs: Names = ("all",)
    hops: int = Field(default=2, ge=0, le=2)
    one_hop: Names = ("openie",)
    relations: int = Field(default=2, ge=0)
    fan_out: int = Field(default=200, ge=0)
    paths_per_gap: int = Field(default=20, ge=0)


class RankSettings(MethodSettings):
    model: str = "terms.arpa.gz"
    bridges: Annotated[int, Field(ge=0)] | Literal["auto"] = "auto"


class GenerateSettings(MethodSettings):
    model: str = "HuggingFaceTB/SmolLM2-360M-Instruct"
    adapter: str = "writer.safetensors"
    phrases: bool = True
    seed: int = Field(default=0, ge=0)
    beams: int = Field(default=2, ge=1, le=16)
    temperature: float = Field(default=0.4, ge=0, le=2)
    length_bonus: float = Field(default=0.8, ge=0, le=2)
    term_bonus: float = Field(default=0.5, ge=0)
    intra_penalty: float = Field(default=6.0, ge=0)
    inter_penalty: float = Field(default=1.3, ge=0)
    habit_penalty: float = Field(default=0.3, ge=0)
    unseen_penalty: float = Field(default=4.0, ge=0)


class RegionSettings(Section):
    detector: str = "facebook/detr-resnet-50"
    weights: str = ""
    labels: str = ""
    count: int = Field(default=36, ge=1, le=100)
    size: int = Field(default=224, ge=64, le=1333)
    resnet: str = "auto"


class KagsSettings(Section):
    variant: Literal["kags", "kags-kg", "kags-k", "kags-c", "kags-g"] = "kags"
    triples: int = Field(default=20, ge=1, le=200)
    beam_size: int = Field(default=3, ge=1, le=16)
    maps: bool = False


class KgStorySettings(Section):
    beam_size: int = Field(default=3, ge=1, le=16)
    alpha: float = Field(default=20.0, ge=0)
    gamma: float = Field(default=5.0, ge=0)


class Settings(Section):
    # Not part of any key: a result made on one device stands on another.
    device: Literal["auto", "cpu", "cuda"] = "auto"
    ray: str = Field(default="", pattern=r"^$|^[^/\s]+:\d{1,5}$")
    # Nor is this: a checkpoint is known by its content.
    checkpoints: str = ""

    scan: ScanSettings = ScanSettings()
    extract: ExtractSettings = ExtractSettings()
    select: SelectSettings = SelectSettings()
    distill: DistillSettings = DistillSettings()
    enrich: EnrichSettings = EnrichSettings()
    rank: RankSettings = RankSettings()
    generate: GenerateSettings = GenerateSettings()

    regions: RegionSettings = RegionSettings()
    kags: KagsSettings = KagsSettings()
    kg_story: KgStorySettings = KgStorySettings()
