"""Split text as VIST's references are split: lower case, Penn Treebank style.

COCO's own tokenizer drops punctuation, which the published VIST figures count, and NLTK's breaks
up `[female]`.
"""

import re
import unicodedata

from photale.text.casing import split_sentences

_CLITIC = r"'(?:s|m|d|re|ve|ll)\b"
_TOKEN = re.compile(
    rf"""
      \[\w+\] | <\w+>                                   # [female], <unk>
    | (?:mrs?|ms|dr|st|mt|vs|jr)\. | (?:[a-z]\.){{2,}}  # st., u.s.
    | \w+(?=n't\b) | n't\b | {_CLITIC}                  # did n't, dog 's
    | \w+ (?: (?: [-/] | (?<=\d)[.,:](?=\d) | (?!{_CLITIC})' ) \w+ )*
    | \.\.\. | -- | `` | '' | \S
    """,
    re.VERBOSE,
)
_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")


def tokenize(text: str) -> list[str]:
    text = unicodedata.normalize("NFC", text).lower().translate(_QUOTES)
    text = re.sub(r'(?<![^\s(])"(?=\S)', " `` ", text)
    return _TOKEN.findall(text.replace('"', " '' "))


def vist_form(text: str) -> str:
    """Text that is already in this form stays as its authors scored it, stray marks included."""
    ready = text.islower() and re.search(r" [.!?]\s*$", text) and "|" not in text
    return " ".join(text.split() if ready else tokenize(text))


def words(text: str) -> list[str]:
    return [token for token in tokenize(text) if any(map(str.isalnum, token))]


def sentences(text: str) -> list[str]:
    """Each sentence as its words alone, so that case and punctuation make no difference."""
    parts = split_sentences(re.sub(r"[^\S\n]", " ", text))
    return [" ".join(said) for part in parts if (said := words(part))]


def plain(text: str) -> str:
    """Readable text in one style, whether it came cased or lower-cased and tokenized."""
    text = " ".join(tokenize(text)).replace("`` ", '"').replace(" ''", '"').replace("( ", "(")
    return re.sub(rf" (?=[.,!?;:)%]|n't\b|{_CLITIC})", "", text)
