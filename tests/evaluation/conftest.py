import json

import pytest


@pytest.fixture
def save(tmp_path):
    """Write a value as a JSON file, or as JSON Lines if the name says so."""

    def write(name, value):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        rows = value if name.endswith(".jsonl") else [value]
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return path

    return write
