"""add, list, remove and look into knowledge graphs"""

import sys
from argparse import ArgumentParser, Namespace
from dataclasses import asdict

import photale
from photale.cli import options
from photale.cli.printing import cell, draw, print_json, print_table


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)

    def action(name: str, summary: str, act: object) -> ArgumentParser:
        command = actions.add_parser(name, help=summary, description=summary)
        command.set_defaults(act=act)
        options.add_store(command)
        return command

    add = action("add", "download or import a graph", _add)
    add.add_argument("kind", metavar="KIND", help="conceptnet, visual-genome, openie or triples")
    add.add_argument("origin", nargs="?", metavar="FILE|URL", help="default: the publisher's file")
    add.add_argument("--name", help="what to call it; a graph of that name is replaced")
    add.add_argument("--licence", "--license", help="the licence to record")

    listing = action("list", "show the graphs, their sizes and their licences", _list)
    listing.add_argument("--json", action="store_true", help="print a list of objects")

    action("remove", "take a graph out of the store", _remove).add_argument("name", metavar="NAME")

    paths = action("paths", "show the strongest paths between two words", _paths)
    paths.add_argument("start", metavar="WORD")
    paths.add_argument("end", metavar="WORD")
    paths.add_argument("--limit", type=int, default=20, metavar="N", help="0 shows every path")
    paths.add_argument("--json", action="store_true", help="print a list of objects")


def run(args: Namespace) -> None:
    args.act(args)


def _add(args: Namespace) -> None:
    added = photale.graph_add(
        args.kind, args.origin, name=args.name, licence=args.licence, store=args.store
    )
    graph, report = added.graph, added.report
    print(f"added {graph.name}: {graph.edges:,} edges from {report.rows:,} rows")
    if added.replaced:
        print(f"replaced: {added.replaced.edges:,} edges from {cell(added.replaced.origin)}")
    if report.left_out:
        print(f"left out: {report.left_out:,} rows that can carry no bridge")
    if graph.kind == "visual-genome":
        print(f"aliases: {', '.join(report.aliases) or 'none were found beside the file'}")
    print(f"licence: {cell(graph.licence)}")
    if report.bad:
        print(f"bad rows skipped: {report.bad:,}", *report.examples, sep="\n  ")


def _list(args: Namespace) -> None:
    graphs = [asdict(graph) for graph in photale.graph_list(store=args.store)]
    columns = ["name", "kind", "edges", "licence", "origin"]
    if args.json:
        print_json(graphs)
    else:
        print_table(columns, [[graph[column] for column in columns] for graph in graphs])


def _remove(args: Namespace) -> None:
    photale.graph_remove(args.name, store=args.store)
    print(f"removed {args.name}")


def _paths(args: Namespace) -> None:
    paths = photale.graph_paths(args.start, args.end, limit=args.limit, store=args.store)
    if args.json:
        print_json(paths)
    elif not paths:
        print(f"no path of one or two hops joins {args.start!r} and {args.end!r}", file=sys.stderr)
    else:
        rows = [
            (
                f"{path['weight']:.3f}",
                draw(path["head"], path["edges"]),
                ", ".join(f"{edge['source']} {edge['weight']:g}" for edge in path["edges"]),
            )
            for path in paths
        ]
        print_table(["weight", "path", "each edge's source and weight"], rows)
