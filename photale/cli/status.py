"""show what is done, stale and failed at each stage"""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict

import photale
from photale.cli import options
from photale.cli.printing import cell, print_json, print_table


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the status as JSON")
    options.add_profile(parser)


def run(args: Namespace) -> None:
    status = photale.status(store=args.store, profile=args.profile)
    if args.json:
        print_json(asdict(status))
        return
    print(f"store    {status.store}\nprofile  {status.profile}")
    for key, value in status.settings.items():
        print(f"set      {key}={value}")
    print()
    print_table(
        ["stage", "done", "stale", "failed", "why stale"],
        [(s.stage, s.done, s.stale, s.failed, "; ".join(s.why)) for s in status.stages],
    )
    if status.lost_corrections:
        print("\ncorrections whose photo is gone (`photale edit --undo ID` discards one):")
    for lost in status.lost_corrections:
        print(cell(f"{lost.id}  {lost.album}  {lost.kind}  {lost.value or ''}"))
