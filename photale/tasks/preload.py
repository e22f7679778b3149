"""Load the two networks ahead of their stages."""

from contextlib import suppress

from photale.configs.settings import Settings
from photale.errors import PhotaleError
from photale.models import hub
from photale.models.siglip import load_encoder
from photale.models.writer import load_writer


def preload(settings: Settings) -> None:
    """A stage then finds its network in memory. If it cannot be loaded, the stage says so."""
    if settings.ray:
        return
    with suppress(PhotaleError):
        if settings.extract.method == "default":
            load_encoder(settings.extract, settings.device)
        if settings.generate.method == "default":
            model, adapter = settings.generate.model, hub.learned(settings.generate.adapter)
            load_writer(model, adapter, settings.device, hub.fingerprint(model, adapter))
