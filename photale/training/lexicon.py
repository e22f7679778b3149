"""Read lexicon.toml: the distiller's words and the role of each."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from lemminflect import getInflection

LEXICON = Path(__file__).with_suffix(".toml")
#: These have a second, everyday sense ("the sun rose", "worth a view"), and are never held back.
EVERYDAY = frozenset(
    """view views leave leaves rose light fair step steps group model display present ride cross
    star stars stable fan fans""".split()
)
#: Where lemminflect's first plural is not the one that people use.
PLURALS = {noun: noun for noun in "bison fish fries people shrimp starfish".split()}
PLURALS |= {noun: noun for noun in "binoculars goggles sunglasses".split()}
PLURALS |= {"casino": "casinos", "flamingo": "flamingos", "groomsman": "groomsmen"}
PLURALS |= {"person": "persons", "superhero": "superheroes"}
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
    forms = {form: term for name, term in names.items() for form in (name, plural(name))}
    return {form: term for form, term in forms.items() if form not in EVERYDAY}


def plural(noun: str) -> str:
    *modifiers, head = noun.split()
    return " ".join([*modifiers, PLURALS.get(head) or getInflection(head, "NNS")[0]])


def _read(path: Path) -> list[Word]:
    words = []
    for role, entries in tomllib.loads(path.read_text(encoding="utf-8")).items():
        for names, hint in ENTRY.findall(" ".join(entries.split())):
            term, *synonyms = names.strip().split("/")
            subject = f"someone {hint}" if role == "action" else hint or term
            words.append(Word(term, role, tuple(synonyms), f"a photo of {subject}"))
    return words
