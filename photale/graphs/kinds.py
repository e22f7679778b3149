"""The kinds of graph that can be added. A new kind is a reader and an entry here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from photale.graphs import conceptnet, openie, triples, visual_genome
from photale.graphs.files import GraphFile
from photale.graphs.layouts import Layout
from photale.graphs.statements import Statements

Reader = Callable[[GraphFile, Statements], None]


@dataclass(frozen=True)
class Kind:
    readers: Mapping[Layout, Reader]
    licence: str
    url: str | None = None  # the publisher's file
    merge: str = "sum"  # the aggregate over the weights of rows that become the same edge
    aliases: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # files beside the graph


_UNSTATED = "not stated"

KINDS = {
    "conceptnet": Kind(
        {Layout.ASSERTIONS: conceptnet.read_assertions, Layout.CKBC: conceptnet.read_ckbc},
        licence="CC BY-SA 4.0 (ConceptNet; Speer, Chin and Havasi, 2017)",
        url="https://s3.amazonaws.com/conceptnet/downloads/2019/edges/"
        "conceptnet-assertions-5.7.0.csv.gz",
        merge="max",  # Its weights are not counts; each edge keeps one that ConceptNet gave.
    ),
    "visual-genome": Kind(
        {Layout.RELATIONSHIPS: visual_genome.read_relationships, Layout.COUNTS: triples.read_table},
        licence="CC BY 4.0 (Visual Genome; Krishna et al., 2017)",
        url="https://homes.cs.washington.edu/~ranjay/visualgenome/data/dataset/"
        "relationships.json.zip",
        aliases=visual_genome.ALIASES,
    ),
    "openie": Kind(
        {
            Layout.REVERB: openie.read_reverb,
            Layout.OPENIE: openie.read_openie,
            Layout.TABLE: triples.read_table,
            Layout.PROSE: openie.read_prose,
        },
        licence=_UNSTATED,
    ),
    "triples": Kind(
        {
            Layout.TABLE: triples.read_table,
            Layout.COUNTS: triples.read_table,
            Layout.PARQUET: triples.read_parquet,
        },
        licence=_UNSTATED,
    ),
}
