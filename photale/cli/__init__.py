"""The command line. A command parses, calls the API and prints."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from photale.errors import PhotaleError, UsageError

#: Each is a module here, with `add_arguments(parser)` and `run(args)`; its docstring is its help.
#: Keep their imports light: `--help` loads them all.
COMMANDS = (
    "tell",
    "rerun",
    "sql",
    "explain",
    "status",
    "book",
    "edit",
    "export",
    "forget",
    "compact",
    "serve",
    "train",
    "graph",
    "evaluate",
)


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see `{self.prog} --help`)")


def build_parser() -> Parser:
    parser = Parser(prog="photale", description="Short, true stories from your photos.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMANDS:
        module = import_module(f"photale.cli.{name}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        command.set_defaults(run=module.run)
        module.add_arguments(command)
    return parser


def program() -> int:
    """`main` in a process of its own, where collecting the imports' objects is time wasted."""
    gc.set_threshold(100_000)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A locale's encoding may lack a town's letters.
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    code = main()
    gc.freeze()
    return code


def main(argv: Sequence[str] | None = None) -> int:
    try:
        args = build_parser().parse_args(argv)
        args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (PhotaleError, OSError) as error:
        print(f"photale: {error}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        print("photale: stopped; the next run carries on from here", file=sys.stderr)
        return 130
    return 0
