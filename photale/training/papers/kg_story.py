"""KG-Story's hyperparameters. It gives the sizes and Adam's rate; the rest are our choice."""

from typing import Self

from pydantic import Field, model_validator

from photale.training.papers import loop


class Hyper(loop.Hyper):
    rate: float = Field(1e-3, gt=0)
    warmup: int = Field(1000, ge=0)
    width: int = Field(512, ge=2)
    layers: int = Field(4, ge=1)
    dropout: float = Field(0.1, ge=0, lt=1)
    #: How often a word or term must occur to be in the vocabulary.
    at_least: int = Field(3, ge=1)


class TransformerHyper(Hyper):
    heads: int = Field(2, ge=1)

    @model_validator(mode="after")
    def _divides(self) -> Self:
        if self.width % 2 or self.width % self.heads:
            raise ValueError("width must be even and a multiple of heads")
        return self

    def sizes(self) -> dict:
        return self.model_dump(include={"width", "heads", "layers", "dropout"})
