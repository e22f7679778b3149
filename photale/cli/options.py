"""The options that several commands share."""

import tomllib
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import Any


def add_store(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--store", metavar="DIR", help="default: $PHOTALE_STORE, or your user data folder"
    )


def add_profile(parser: ArgumentParser) -> None:
    add_store(parser)
    parser.add_argument(
        "--profile", default="default", metavar="NAME|FILE", help="the models and their settings"
    )


def add_settings(parser: ArgumentParser) -> None:
    add_profile(parser)
    add_set(parser, lasting="for this store and profile, until --unset")


def add_set(parser: ArgumentParser, lasting: str) -> None:
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        type=assignment,
        metavar="KEY=VALUE",
        help=f"change a setting {lasting}",
    )
    parser.add_argument("--unset", action="append", default=[], metavar="KEY", help="undo a --set")


def settings(args: Namespace) -> dict[str, Any]:
    """What `add_settings` parsed, as the API's keyword arguments."""
    return {
        "store": args.store,
        "profile": args.profile,
        "settings": dict(args.set),
        "unset": args.unset,
    }


def assignment(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"expected KEY=VALUE, not {text!r}")
    try:
        parsed = tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:  # Text needs no quotes.
        parsed = value
    return key.strip(), parsed if isinstance(parsed, int | float | list | str) else value
