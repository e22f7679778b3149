"""Photograph a store's storybook for the README: a story on a laptop, and on a phone in the dark.

python scripts/screenshot.py docs/storybook.png [--store DIR] [--album NAME]
"""

import argparse
import html
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import photale

#: With these, Chromium makes no connection of its own.
FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --hide-scrollbars""".split()

# An embedded page takes its colour scheme from its frame.
DESK = """<!doctype html>
<style>
  body {{ display: flex; gap: 28px; margin: 28px; background: #d9d2c3; }}
  iframe {{ height: 844px; border: 0; border-radius: 12px; box-shadow: 0 2px 14px #0003; }}
</style>
<iframe width="800" src="{page}"></iframe>
<iframe width="390" src="{page}" style="color-scheme: dark" onload="show(this.contentDocument)">
</iframe>
<script>
  function show(page) {{
    const panel = page.querySelector(".bridge .why") ?? page.querySelector(".why");
    panel.open = true;
    panel.scrollIntoView({{block: "end"}});
    page.defaultView.scrollBy(0, 24);
  }}
</script>
"""


def chromium(*arguments: str) -> str:
    """Run headless Chromium, and return what it prints."""
    if not (program := shutil.which("chromium")):
        raise SystemExit("chromium is not on PATH")
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        command = [program, *FLAGS, *as_root, f"--user-data-dir={home}", *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--store")
    parser.add_argument("--profile", default="default")
    parser.add_argument("--album", help="default: the first whose story has a bridge")
    args = parser.parse_args()

    folder = photale.book(store=args.store, profile=args.profile).parent
    album_id = photale.sql(
        """
        SELECT album_id FROM sentences
        WHERE profile = $1 AND coalesce($2 IN (album, album_id), true)
        ORDER BY bridge DESC, album LIMIT 1
        """,
        folder.name,
        args.album,
        store=args.store,
    )["album_id"].to_pylist()
    if not album_id:
        raise SystemExit("no such story")
    page = html.escape((folder / f"{album_id[0]}.html").as_uri())
    with tempfile.TemporaryDirectory() as scratch:
        desk = Path(scratch, "desk.html")
        desk.write_text(DESK.format(page=page))
        chromium(
            "--allow-file-access-from-files",
            "--window-size=1274,900",
            f"--screenshot={args.output.resolve()}",
            desk.as_uri(),
        )


if __name__ == "__main__":
    main()
