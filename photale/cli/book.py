"""bring the storybook up to date and print its path"""

import webbrowser
from argparse import ArgumentParser, Namespace

import photale
from photale.cli import options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--open", action="store_true", help="then show it in your browser")
    options.add_profile(parser)


def run(args: Namespace) -> None:
    index = photale.book(store=args.store, profile=args.profile)
    print(index)
    if args.open:
        webbrowser.open(index.as_uri())
