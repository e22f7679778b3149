"""Tell a file's layout from its first lines, so that the wrong file is refused by name."""

import re
from enum import Enum

from photale.graphs.files import GraphFile
from photale.spreadsheet import decode


class Layout(Enum):
    """Each value completes the sentence "This file looks like ..."."""

    ASSERTIONS = "a ConceptNet assertions dump"
    CKBC = "a list of ConceptNet edges"
    RELATIONSHIPS = "Visual Genome's relationships"
    COUNTS = "a table of counted relationships"
    REVERB = "ReVerb output"
    OPENIE = "OpenIE 4 or 5 output"
    TABLE = "a table of triples"
    PARQUET = "a Parquet table"
    PROSE = "plain text"
    JSON = "JSON of another kind"
    MARKUP = "a web page or XML"
    BINARY = "binary data"
    EMPTY = "an empty file"


# One line of each; a layout needs a majority of lines, so a few bad ones do not hide it.
LINES = {
    Layout.ASSERTIONS: r"/a/[^\t]*\t/r/",
    Layout.OPENIE: r"[\d.eE-]+\t[^\t]*\t\w*Argument\(",
    Layout.REVERB: r"[^\t]*\t\d+(\t[^\t]*){3}(\t\d+){6}\t",
    Layout.CKBC: r"([A-Z][a-z]*)+\t[^\t]+\t[^\t]+\t[\d.]+$",
}
# The list's layout is that of anyone's table, but for the relation in its first column.
CKBC_RELATIONS = r"(?m)^(IsA|AtLocation|UsedFor|CapableOf|PartOf|Has[A-Z]\w*)\t"


def recognise(file: GraphFile) -> Layout:
    start = file.start()
    if start.startswith(b"PAR1"):
        return Layout.PARQUET
    # The sample may end within a character, and the layouts differ only in what is ASCII.
    text = decode(start, errors="replace").lstrip()
    if not text:
        return Layout.EMPTY
    if "\0" in text or text.startswith("%PDF"):
        return Layout.BINARY
    if re.match(r'\[\s*[{\]]|\{\s*"', text):
        return Layout.RELATIONSHIPS if re.search(r'"relationships"\s*:', text) else Layout.JSON
    if re.match(r"<(!doctype|html|head|\?xml)", text, re.IGNORECASE):
        return Layout.MARKUP
    if re.match(r"subject\W+predicate\W+object\W+count\b", text, re.IGNORECASE):
        return Layout.COUNTS

    lines = [line.strip() for line in text.splitlines() if line.strip()]

    def mostly(pattern: str) -> bool:
        return 2 * sum(bool(re.match(pattern, line)) for line in lines) >= len(lines)

    for layout, pattern in LINES.items():
        if mostly(pattern) and (layout is not Layout.CKBC or re.search(CKBC_RELATIONS, text)):
            return layout
    # Prose has commas too, but it puts a space after them and ends its sentences.
    if mostly(r"([^\t]+\t){2}|(.*[,;|](?! )){2}|([^,;.!?]{1,40}[,;] ){2,3}[^,;!?]{0,40}\w$"):
        return Layout.TABLE
    return Layout.PROSE
