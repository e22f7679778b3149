"""rebuild the learned models from the public data sets"""

from argparse import ArgumentParser, Namespace

import photale
from photale.cli import options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "models",
        nargs="*",
        metavar="MODEL",
        help="words, graph, ranker, distiller, paperwork or writer; default: all",
    )
    parser.add_argument("--data", required=True, metavar="DIR", help="the data sets' folder")
    parser.add_argument("--out", default="learned", metavar="DIR", help="default: ./learned")
    options.add_settings(parser)


def run(args: Namespace) -> None:
    chosen = {"profile": args.profile, "settings": dict(args.set)}
    print(photale.train(*args.models, data=args.data, out=args.out, **chosen))
