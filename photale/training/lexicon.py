"""Read lexicon.toml: the distiller's words and the role of each."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

LEXICON = Path(__file__).with_suffix(".toml")
#: These have a second, everyday sense ("the sun rose", "worth a view"), and are never held back.
EVERYDAY = frozenset(
    "view views leave leaves rose light fair step steps group model display present ride cross".split()
)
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


def read_lexicon() -> list[Word]:
    """The words that the distiller may say."""
    return [word for word in _read(LEXICON) if word.role != "guess"]


def things() -> dict[str, str]:
    """Each form of each noun that needs a photo behind it, to its term."""
    nouns = [word for word in _read(LEXICON) if word.kind == "noun"]
    names = {name: word.term for word in nouns for name in word.synonyms}
    names |= {word.term: word.term for word in nouns}
    forms = {form: term for name, term in names.items() for form in (name, _plural(name))}
    return {form: term for form, term in forms.items() if form not in EVERYDAY}


def _plural(noun: str) -> str:
    for singular, plural in (
        (r"man$", "men"),
        (r"^child$", "children"),
        (r"(?<=[^aeiou])y$", "ies"),
    ):
        if re.search(singular, noun):
            return re.sub(singular, plural, noun)
    return noun + ("es" if noun.endswith(("s", "x", "ch", "sh")) else "s")


def _read(path: Path) -> list[Word]:
    words = []
    for role, entries in tomllib.loads(path.read_text(encoding="utf-8")).items():
        for names, hint in ENTRY.findall(" ".join(entries.split())):
            term, *synonyms = names.strip().split("/")
            subject = f"someone {hint}" if role == "action" else hint or term
            words.append(Word(term, role, tuple(synonyms), f"a photo of {subject}"))
    return words
