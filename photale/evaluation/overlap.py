"""BLEU, METEOR, ROUGE-L and CIDEr, through pycocoevalcap.

Its `eval` module is never imported: that would tokenize for COCO, and download SPICE's models.
"""

import shutil
import subprocess
import threading
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from photale.errors import PhotaleError, needs_extra
from photale.evaluation.tokens import vist_form

Texts = dict[int, list[str]]

NO_JAVA = "METEOR needs Java, and there is no `java` on the PATH"


def has_java() -> bool:
    return shutil.which("java") is not None


def overlap(pairs: list[tuple[str, list[str]]], metrics: Collection[str]) -> dict[str, float]:
    """Corpus-level scores of (story, references) pairs."""
    scorers = [scorer for name, scorer in SCORERS.items() if name in metrics]
    stories = {n: [vist_form(story)] for n, (story, _) in enumerate(pairs)}
    people = {n: list(map(vist_form, texts)) for n, (_, texts) in enumerate(pairs)}
    with needs_extra("evaluate", "scoring against references"):
        scores = [scorer(people, stories) for scorer in scorers]
    return {name: float(value) for some in scores for name, value in some.items()}


def _bleu(people: Texts, stories: Texts) -> dict[str, float]:
    from pycocoevalcap.bleu.bleu import Bleu

    scores, _ = Bleu(4).compute_score(people, stories, verbose=0)
    return {f"bleu_{n}": score for n, score in enumerate(scores, 1)}


def _meteor(people: Texts, stories: Texts) -> dict[str, float]:
    from pycocoevalcap.meteor import meteor

    class Hter(meteor.Meteor):
        """The parent can pass no task to the jar, and its finaliser hangs after a failure."""

        def __init__(self, process: "subprocess.Popen[bytes]") -> None:
            self.meteor_p, self.lock = process, threading.Lock()

        def __del__(self) -> None:
            pass

    if not has_java():
        raise PhotaleError(NO_JAVA)
    jar = Path(meteor.__file__).with_name(meteor.METEOR_JAR)
    java = ["java", "-Xmx2G", "-XX:+UseSerialGC", "-Dfile.encoding=UTF-8", "-jar", str(jar)]
    options = ["-", "-", "-stdio", "-l", "en", "-norm", "-t", "hter"]
    pipe = subprocess.PIPE
    with subprocess.Popen([*java, *options], stdin=pipe, stdout=pipe, stderr=pipe) as process:
        with suppress(OSError, ValueError):  # Java's own message says more.
            return {"meteor": Hter(process).compute_score(people, stories)[0]}
        process.kill()
        complaint = process.communicate()[1].decode(errors="replace").strip().partition("\n")[0]
    raise PhotaleError(f"METEOR failed: {complaint or 'Java gave no score'}")


def _rouge(people: Texts, stories: Texts) -> dict[str, float]:
    from pycocoevalcap.rouge.rouge import Rouge

    return {"rouge_l": Rouge().compute_score(people, stories)[0]}


def _cider(people: Texts, stories: Texts) -> dict[str, float]:
    from pycocoevalcap.cider.cider import Cider

    # It weighs an n-gram by how few albums have it, so one album alone would always score 0.
    return {"cider": Cider().compute_score(people, stories)[0]} if len(people) > 1 else {}


SCORERS: dict[str, Callable[[Texts, Texts], dict[str, float]]] = {
    "bleu": _bleu,
    "meteor": _meteor,
    "rouge": _rouge,
    "cider": _cider,
}
