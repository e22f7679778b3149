"""run the pipeline on a schedule, with Prefect"""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from datetime import timedelta

import photale
from photale.cli import options

UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="what `tell` would be given")
    when = parser.add_mutually_exclusive_group()
    when.add_argument("--cron", metavar="SCHEDULE", help='such as "0 2 * * *"')
    when.add_argument("--every", type=_interval, metavar="TIME", help="such as 30s, 10m, 6h or 1d")
    parser.add_argument("--timezone", metavar="ZONE", help="default: this machine's")
    parser.add_argument("--name", default="photale", help="the deployments' name in Prefect")
    parser.add_argument(
        "--port", type=int, default=4200, help="of the server started without $PREFECT_API_URL"
    )
    options.add_settings(parser)


def run(args: Namespace) -> None:
    own = {key: getattr(args, key) for key in ("cron", "every", "timezone", "name", "port")}
    photale.serve(*args.paths, **own, **options.settings(args))


def _interval(text: str) -> timedelta:
    if not (match := re.fullmatch(r"(\d{1,6})([smhd])", text)):
        raise ArgumentTypeError(f"expected a time like 30s, 10m, 6h or 1d, not {text!r}")
    return timedelta(**{UNITS[match[2]]: int(match[1])})
