"""Time `photale graph add` at the real graphs' sizes, beside reading each file once with DuckDB.

Each figure is a whole process. The files are generated on the first run and kept in the cache.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time

import graph_data
from processes import apart
from timing import row, table

READ_ASSERTIONS = r"""
import sys, duckdb
duckdb.execute('''SELECT count(COLUMNS(*))
    FROM read_csv(?, delim = '\t', header = false, quote = '', all_varchar = true)''', sys.argv[1:])
"""
READ_RELATIONSHIPS = """
import sys, tempfile, zipfile, duckdb
with tempfile.TemporaryDirectory() as folder:
    path = zipfile.ZipFile(sys.argv[1]).extract("relationships.json", folder)
    duckdb.execute("SELECT sum(len(relationships)) FROM read_json(?)", [path])
"""


def measure(*arguments: object) -> tuple[float, float]:
    """The seconds and the peak gigabytes of one Python process."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {arguments}")
    return time.perf_counter() - start, usage.ru_maxrss / 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="the share of the real size")
    scale = parser.parse_args().scale
    table("graph", "rows", "DuckDB reads", "import", "ratio", "peak memory")
    for kind, size, generate, read in [
        ("conceptnet", 34_000_000, graph_data.conceptnet, READ_ASSERTIONS),
        ("visual-genome", 2_300_000, graph_data.visual_genome, READ_RELATIONSHIPS),
    ]:
        rows = round(size * scale)
        file = apart(generate, rows)
        baseline, _ = measure("-c", read, file)
        with tempfile.TemporaryDirectory() as store:
            seconds, memory = measure("-m", "photale", "graph", "add", kind, file, "--store", store)
        times = f"{baseline:.1f} s", f"{seconds:.1f} s", f"{seconds / baseline:.1f}x"
        row(kind, f"{rows:,}", *times, f"{memory:.2f} GB")


if __name__ == "__main__":
    main()
