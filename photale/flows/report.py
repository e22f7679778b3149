"""What a run did, as Prefect artifacts: counts and timings, failures, and new stories."""

import re

from prefect.artifacts import create_markdown_artifact

from photale.storage.store import Store

#: Prefect's database is no place for a whole library. The rest is in the store.
MOST_ROWS = 100

_QUERIES = {
    "stages": """
        SELECT stage, sum(computed) AS computed, sum(reused) AS reused, sum(failed) AS failed,
               sum(retired) AS retired, round(sum(seconds), 1) AS seconds
        FROM runs WHERE run_id = $run GROUP BY stage ORDER BY min(started_at)
    """,
    "failures": "SELECT stage, path, cause FROM failures WHERE run_id = $run ORDER BY ALL",
    "stories": "SELECT album, title, text FROM stories WHERE run_id = $run ORDER BY album",
}
_DESCRIPTIONS = {
    "stages": "Counts and seconds for each stage",
    "failures": "Files and albums that failed: {:,}",
    "stories": "New stories: {:,}",
}


def publish_report(store: Store, profile: str, run_id: str) -> None:
    with store.connect(profile) as db:
        for name, query in _QUERIES.items():
            if rows := db.sql(query, params={"run": run_id}).to_arrow_table().to_pylist():
                description = _DESCRIPTIONS[name].format(len(rows))
                create_markdown_artifact(markdown_table(rows), f"photale-{name}", description)


def markdown_table(rows: list[dict[str, object]]) -> str:
    lines = [list(rows[0]), ["---"] * len(rows[0])]
    lines += [[_text(value) for value in row.values()] for row in rows[:MOST_ROWS]]
    more = f"\nand {len(rows) - MOST_ROWS:,} more\n" if len(rows) > MOST_ROWS else ""
    return "".join(f"| {' | '.join(line)} |\n" for line in lines) + more


def _text(value: object) -> str:
    """A file's name must not become a link, a picture or markup."""
    return re.sub(r"[\\`*_\[\]<>|&~!:@]", r"\\\g<0>", " ".join(str(value).split()))
