"""score stories, export blind ranking sheets, and count their votes"""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import Any

import photale
from photale.cli import options
from photale.cli.printing import cell, print_json, print_table
from photale.errors import UsageError

_SYSTEMS = ("files", "profiles", "runs")


def add_arguments(parser: ArgumentParser) -> None:
    options.add_store(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")

    add = parser.add_argument_group(
        "stories", "Give any number of each. The default is the default profile."
    ).add_argument
    add("files", nargs="*", metavar="FILE", help="another system's stories, or `tell --json`'s")
    add("--profile", dest="profiles", action="append", metavar="NAME", help="its current stories")
    add("--run", dest="runs", action="append", metavar="ID", help="the stories that a run wrote")

    add = parser.add_argument_group("scoring").add_argument
    add("--references", metavar="FILE", help="people's stories, such as VIST's test split")
    add("--protocol", choices=("album", "sequence"), help="default: sequence, where it is known")
    add("--metrics", type=_names, metavar="LIST", help="default: bleu,meteor,rouge,cider")

    add = parser.add_argument_group("ranking by people").add_argument
    add("--sheet", metavar="DIR", help="export a blind ranking sheet into a new folder")
    add("--photos", metavar="DIR", help="a folder for each album; default: the stories' photos")
    add("--seed", type=int, metavar="N", help="the shuffle (default: 0)")
    add("--albums", type=int, metavar="N", help="draw this many albums (default: all)")
    add("--votes", nargs="+", metavar="FILE", help="read filled-in sheets, and count preferences")
    add("--voter", metavar="NAME", help="whose votes these are (default: the file's path)")


def run(args: Namespace) -> None:
    actions = {
        "--votes": (_votes, ("votes", "voter")),
        "--sheet": (_sheet, ("sheet", *_SYSTEMS, "photos", "seed", "albums")),
        "scoring": (_scores, (*_SYSTEMS, "references", "protocol", "metrics")),
    }
    known = {name for _, names in actions.values() for name in names}
    given = {name: value for name in known if (value := getattr(args, name)) not in (None, [])}
    action = "--votes" if args.votes else "--sheet" if args.sheet else "scoring"
    act, allowed = actions[action]
    if stray := given.keys() - set(allowed):
        raise UsageError(f"{action} takes no {min(stray)} (see `photale evaluate --help`)")
    act(given | {"store": args.store}, args.json)


def _scores(given: dict[str, Any], as_json: bool) -> None:
    results = photale.evaluate(*given.pop("files", ()), **given)
    if as_json:
        print_json([asdict(result) for result in results])
        return
    rows = [["stories", *(f"{result.stories:,}" for result in results)]]
    if results[0].protocol:
        rows.append(["protocol", *(str(result.protocol) for result in results)])
    for metric in dict.fromkeys(metric for result in results for metric in result.scores):
        values = (f"{r.scores[metric]:.4f}" if metric in r.scores else "-" for r in results)
        rows.append([metric, *values])
    print_table(["", *(cell(result.system) for result in results)], rows)


def _sheet(given: dict[str, Any], as_json: bool) -> None:
    sheet = photale.export_sheet(*given.pop("files", ()), folder=given.pop("sheet"), **given)
    if as_json:
        print_json(asdict(sheet))
    else:
        print(f"{sheet.id}, albums: {sheet.albums}")
        print(f"read {cell(sheet.folder / 'index.html')}, and vote in votes.csv beside it")


def _votes(given: dict[str, Any], as_json: bool) -> None:
    counts = [asdict(count) for count in photale.count_votes(*given.pop("votes"), **given)]
    if as_json:
        print_json(counts)
    else:
        rows = ((count | {"mean_rank": f"{count['mean_rank']:.2f}"}).values() for count in counts)
        print_table(list(counts[0]), rows)


def _names(text: str) -> list[str]:
    return [name.strip().lower() for name in text.split(",")]
