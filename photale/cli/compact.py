"""check the store for damage and merge its small files"""

from argparse import ArgumentParser, Namespace

import photale
from photale.cli import options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--now",
        action="store_true",
        help="delete replaced files now, not in an hour; a query that is running may fail",
    )
    options.add_store(parser)


def run(args: Namespace) -> None:
    done = photale.compact(now=args.now, store=args.store)
    freed = f"; {done.freed_bytes / 1e6:,.1f} MB freed" if done.freed_bytes else ""
    print(f"{done.parts_before} parts are now {done.parts_after}{freed}")
