"""correct a story's terms, photos or words; list and undo corrections"""

from argparse import ArgumentParser, Namespace
from pathlib import PurePath

import photale
from photale.cli import options
from photale.cli.printing import cell, print_table
from photale.errors import UsageError

CHANGES = ("ban", "add", "photo", "occasion", "title", "sentence", "swap", "keep", "drop")


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = (
        "PHOTO is a file's name or path, or the number of its sentence. With no correction given,"
        " prints the album's numbered story and its corrections; with no album, all corrections."
    )
    parser.add_argument("album", nargs="?", metavar="ALBUM", help="its name, id or folder")

    def several(flag: str, help: str, *values: str) -> None:
        shape: dict = {"nargs": 2, "metavar": values} if values[1:] else {"metavar": values[0]}
        parser.add_argument(flag, action="append", default=[], help=help, **shape)

    several("--ban", "keep a word out of the terms and the story", "WORD")
    several("--add", "add a term; WORD_VERB marks a verb", "WORD")
    parser.add_argument("--photo", metavar="PHOTO", help="the one photo for --ban and --add")
    parser.add_argument("--occasion", metavar="TEXT", help="say what the event was")
    parser.add_argument("--title", metavar="TEXT", help="replace the title")
    several("--sentence", "replace a sentence; empty TEXT removes a bridge", "PHOTO", "TEXT")
    several("--swap", "tell another of the album's photos in its place", "PHOTO", "NEW")
    several("--keep", "tell this photo too", "PHOTO")
    several("--drop", "leave this photo out", "PHOTO")
    parser.add_argument(
        "--undo", nargs="+", type=int, metavar="ID", help="take corrections back, or a forget"
    )
    parser.add_argument("--later", action="store_true", help="leave recomputing to the next tell")
    options.add_profile(parser)


def run(args: Namespace) -> None:
    where = {"store": args.store, "profile": args.profile}
    changes = any(getattr(args, name) not in (None, []) for name in CHANGES)
    if changes and (args.undo or not args.album):
        raise UsageError("give --undo alone" if args.undo else "name the album to correct")
    if args.undo:
        photale.undo(*args.undo, later=args.later, **where)
    if args.album:
        story = photale.edit(
            args.album,
            ban=args.ban,
            add=args.add,
            photo=args.photo,
            occasion=args.occasion,
            title=args.title,
            sentences=dict(args.sentence),
            swap=dict(args.swap),
            keep=args.keep,
            drop=args.drop,
            later=args.later,
            **where,
        )
        print(cell(story.title), end="\n\n")
        print_table(
            ["", "photo", "sentence"],
            [
                (number, PurePath(sentence.photo or "(bridge)").name, sentence.text)
                for number, sentence in enumerate(story.sentences, 1)
            ],
        )
        print()
    if listed := photale.corrections(args.album, **where):
        print_table(
            ["id", "album", "correction", "photo", "value", ""],
            [(c.id, c.album, c.kind, c.photo, c.value, "photo gone" * c.lost) for c in listed],
        )
    else:
        print("no corrections")
