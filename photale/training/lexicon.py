"""Read lexicon.toml: the distiller's words and the role of each."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

LEXICON = Path(__file__).with_suffix(".toml")
ENTRY = re.compile(r"([^,(]+?)\s*(?:\(([^)]*)\))?\s*(?:,|$)")


@dataclass(frozen=True)
class Word:
    term: str
    role: str
    synonyms: tuple[str, ...]
    prompt: str

    @property
    def kind(self) -> str:
        return "verb" if self.role == "action" else "noun"


def read_lexicon(path: Path = LEXICON) -> list[Word]:
    words = []
    for role, entries in tomllib.loads(path.read_text(encoding="utf-8")).items():
        for names, hint in ENTRY.findall(" ".join(entries.split())):
            term, *synonyms = names.strip().split("/")
            subject = f"someone {hint}" if role == "action" else hint or term
            words.append(Word(term, role, tuple(synonyms), f"a photo of {subject}"))
    return words
