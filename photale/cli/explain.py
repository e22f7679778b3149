"""show the terms, paths, perplexities and choice behind a story"""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from itertools import groupby
from pathlib import PurePath
from typing import Any

import photale
from photale.cli import options
from photale.cli.printing import draw, print_json, print_table

SHOWN = 10


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("album", metavar="ALBUM", help="its name, id or folder")
    parser.add_argument("--json", action="store_true", help="print all of it as JSON")
    options.add_profile(parser)


def run(args: Namespace) -> None:
    found = photale.explain(args.album, store=args.store, profile=args.profile)
    if args.json:
        print_json(asdict(found))
        return
    photos = groupby(found.terms, lambda term: (term["position"], term["path"] or ""))
    print_table(
        ["photo", "file", "terms"],
        [(at, PurePath(path).name, ", ".join(map(_term, terms))) for (at, path), terms in photos],
    )
    print()
    shown = [r for r in found.rankings if r["rank"] <= SHOWN or r["chosen"] or not r["bridge"]]
    print_table(
        ["rank", "perplexity", "after photo", "path", "choice"],
        [
            (
                r["rank"],
                round(r["perplexity"], 1),
                r["position"],
                _path(r),
                "chosen" if r["chosen"] else r["rejected"],
            )
            for r in shown
        ],
    )
    if hidden := len(found.rankings) - len(shown):
        print(f"and {hidden} more")
    print()
    print_table(
        ["sentence", "photo", "text"],  # Sentences count from 1, as `edit` takes them.
        [
            (s["number"] + 1, "bridge" if s["bridge"] else s["position"], s["text"])
            for s in found.sentences
        ],
    )


def _term(term: dict[str, Any]) -> str:
    name = term["term"] or term["frame"]
    return name if term["score"] is None else f"{name} {term['score']:.2f}"


def _path(ranking: dict[str, Any]) -> str:
    if not ranking["edges"]:
        return " ".join(ranking["bridge"] or ["no bridge"])
    return draw(ranking["head"], ranking["edges"])
