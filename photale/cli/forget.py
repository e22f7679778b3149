"""purge an album from the store for good; your photos are not touched"""

from argparse import ArgumentParser, Namespace

import photale
from photale.cli import options
from photale.cli.printing import cell


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("album", metavar="ALBUM", help="its name, id or folder")
    options.add_profile(parser)


def run(args: Namespace) -> None:
    gone = photale.forget(args.album, store=args.store, profile=args.profile)
    shared = f", and kept {gone.shared} for other albums" if gone.shared else ""
    print(f"forgot {cell(args.album)} with {gone.photos} of its photos{shared}")
    print(f"`photale edit --undo {gone.correction}` lets `tell` find it again")
