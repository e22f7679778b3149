"""turn photos into stories"""

import sys
from argparse import ArgumentParser, Namespace
from dataclasses import asdict

import photale
from photale.cli import options
from photale.cli.printing import cell, print_json


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", metavar="PATH", help="a folder, photos, or a JSON file of terms"
    )
    parser.add_argument("--json", action="store_true", help="print the stories as JSON")
    options.add_settings(parser)


def run(args: Namespace) -> None:
    from photale.flows.connection import start_early

    start_early()
    from photale.configs.profile import profile_name
    from photale.storage.store import Store
    from photale.storybook.build import index_of

    stories = photale.tell(*args.paths, **options.settings(args))
    if args.json:
        print_json([asdict(story) for story in stories])
    else:
        print(*(f"{cell(s.title)} ({cell(s.album)})\n{s.text}" for s in stories), sep="\n\n")
    index = index_of(Store(args.store), profile_name(args.profile))
    print(f"\nstorybook: {index}", file=sys.stderr if args.json else sys.stdout)
