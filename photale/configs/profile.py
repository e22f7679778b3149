"""Read a profile and lay the user's `--set` values over it."""

import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from photale.configs.settings import Section, Settings
from photale.errors import UsageError

PROFILES = Path(__file__).parent / "profiles"
PATH_SETTINGS = ("model", "weights", "adapter", "checkpoints", "detector", "labels", "resnet")


def profile_name(profile: str) -> str:
    """The name under which a store keeps a profile's results."""
    return Path(profile).name.removesuffix(".toml")


def locate(profile: str) -> str:
    """A built-in profile's name, or a profile file's absolute path."""
    names = sorted(path.stem for path in PROFILES.glob("*.toml"))
    if profile in names:
        return profile
    if not Path(profile).is_file():
        known = ", ".join(names)
        raise UsageError(f"unknown profile {profile!r}: give a TOML file or one of {known}")
    return str(Path(profile).resolve())


def load_settings(profile: str, overrides: Mapping[str, Any]) -> Settings:
    """`profile` is a built-in name or a TOML file; `overrides` has full keys."""
    path = Path(locate(profile))
    path = path if path.is_absolute() else PROFILES / f"{profile}.toml"
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise UsageError(f"{path} is not a TOML profile in UTF-8: {error}") from error

    for table in [values, *(table for table in values.values() if isinstance(table, dict))]:
        table.update({key: anchored(key, value, path.parent) for key, value in table.items()})
    for key, value in overrides.items():
        section, _, name = key.rpartition(".")
        (values.setdefault(section, {}) if section else values)[name] = value
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(map(str, fault["loc"]))
        if fault["type"] == "extra_forbidden":
            raise UsageError(f"unknown setting {key!r} in {path}") from error
        raise UsageError(f"bad value {fault['input']!r} for {key}: {fault['msg']}") from error


def anchored(key: str, value: Any, folder: Path) -> Any:
    """Make a model's path absolute, since the setting outlives the working directory."""
    if key.rpartition(".")[2] in PATH_SETTINGS and isinstance(value, str) and value:
        path = folder / Path(value).expanduser()
        if path.exists() or key == "checkpoints":  # Training makes that folder.
            return str(path.resolve())
    return value


def setting_keys() -> list[str]:
    keys = []
    for name, value in Settings():
        keys += [f"{name}.{key}" for key, _ in value] if isinstance(value, Section) else [name]
    return keys


def full_key(key: str, stage: str | None = None) -> str:
    """`seed` is `generate.seed`. A name that several stages share means `stage`'s."""
    keys = setting_keys()
    for exact in (key, f"{stage}.{key}"):
        if exact in keys:
            return exact
    matches = [full for full in keys if full.endswith(f".{key}")]
    if len(matches) > 1:
        raise UsageError(f"ambiguous setting {key!r}: say {' or '.join(matches)}")
    if not matches:
        close = get_close_matches(key, keys + [full.rpartition(".")[2] for full in keys], n=1)
        raise UsageError(f"unknown setting {key!r}" + (f": try {close[0]}" if close else ""))
    return matches[0]
