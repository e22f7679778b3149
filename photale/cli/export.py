"""write stories as Markdown, JSON, CSV, one HTML file or a VIST submission"""

from argparse import ArgumentParser, Namespace

import photale
from photale.cli import options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "albums", nargs="*", metavar="ALBUM", help="its name, id or folder (default: all)"
    )
    parser.add_argument(
        "-f",
        "--format",
        choices=["markdown", "json", "csv", "html", "vist"],
        help="default: by FILE's suffix, or markdown",
    )
    parser.add_argument("-o", "--output", metavar="FILE", help="default: standard output")
    options.add_profile(parser)


def run(args: Namespace) -> None:
    photale.export(
        *args.albums, format=args.format, output=args.output, store=args.store, profile=args.profile
    )
