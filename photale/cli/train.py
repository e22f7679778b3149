"""rebuild the learned models, or train the papers' networks"""

from argparse import ArgumentParser, Namespace

import photale
from photale.cli import options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "models",
        nargs="*",
        metavar="MODEL",
        help="words, graph, ranker, distiller, paperwork, writer or vist-writer, by default all;"
        " or kg-story-distiller, kg-story-ranker, kg-story-writer or kags",
    )
    parser.add_argument("--data", required=True, metavar="DIR", help="the data sets' folder")
    parser.add_argument(
        "--out", metavar="DIR", help="default: ./learned, or for a paper's network `checkpoints`"
    )
    parser.add_argument(
        "--hyper",
        action="append",
        default=[],
        type=options.assignment,
        metavar="KEY=VALUE",
        help="change a hyperparameter of a paper's network, such as width or epochs",
    )
    parser.add_argument(
        "--store", metavar="DIR", help="for the training photos' features; default: OUT/work/store"
    )
    parser.add_argument("--profile", metavar="NAME|FILE", help="default: the one that uses MODEL")
    options.add_set(parser, lasting="for this run")


def run(args: Namespace) -> None:
    folder = photale.train(
        *args.models, data=args.data, out=args.out, hyper=dict(args.hyper), **options.settings(args)
    )
    print(folder)
