"""run one stage alone, from what is stored upstream"""

from argparse import ArgumentParser, Namespace

import photale
from photale.cli import options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "stage", metavar="STAGE", help="scan, extract, select, distill, enrich, rank or generate"
    )
    parser.add_argument("--downstream", action="store_true", help="then run the later stages")
    options.add_settings(parser)


def run(args: Namespace) -> None:
    photale.rerun(args.stage, downstream=args.downstream, **options.settings(args))
