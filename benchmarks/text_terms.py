"""Agreement of our terms, pronouns and casing with the references of VIST and ROCStories.

python benchmarks/text_terms.py VIST_TEST.jsonl ROC_WITH_TERMS.jsonl [--scale 0.1]
"""

import argparse
import random
import re
from collections import Counter, defaultdict
from pathlib import Path

from photale.text.annotate import parse_stories
from photale.text.cleaning import clean
from photale.text.corpora import read_stories
from photale.text.learning import reference
from photale.text.pronouns import resolve
from photale.text.terms import terms_of

VIST_SAMPLE = 500
ROC_HELD_OUT = 1000  # The file's last stories; the resolver was tuned on those before them.
PRONOUNS = {
    "he": "he/she",
    "him": "he/she",
    "she": "he/she",
    "her": "he/she",
    "it": "it",
    "they": "they",
    "them": "they",
}


class Agreement:
    """Precision, recall and F1 of sets, summed over sentences."""

    def __init__(self):
        self.both = self.ours = self.theirs = 0

    def add(self, ours, theirs):
        self.both += len(ours & theirs)
        self.ours += len(ours)
        self.theirs += len(theirs)

    def __str__(self):
        precision, recall = self.both / self.ours, self.both / self.theirs
        f1 = 2 * self.both / (self.ours + self.theirs)
        return f"P {precision:.3f}  R {recall:.3f}  F1 {f1:.3f}  of {self.theirs}"


def term_agreement(stories):
    """The reference has inflected nouns and names; its words take our lemmas to be compared."""
    scores = defaultdict(Agreement)
    for story, _, sentences in parse_stories(stories):
        for sentence, expected in zip(sentences, story.reference_terms, strict=True):
            lemmas = {token.lower_: token.lemma_ for token in sentence}
            nouns = {lemmas.get(noun.lower(), noun.lower()) for noun in reference(expected, "NOUN")}
            terms = terms_of(sentence, antecedents={})
            ours = {term["term"] for term in terms if term["kind"] == "noun"}
            names = {token.lemma_ for token in sentence if token.pos_ == "PROPN"}
            scores["nouns"].add(ours, nouns)
            scores["nouns and names"].add(ours | names, nouns)
            frames = {term["frame"] for term in terms if term["frame"]}
            scores["frames"].add(frames, set(reference(expected, "Frame")))
    return scores


def casing_agreement(stories):
    """Lower-case each sentence, restore it, and compare the capitals inside it, "I" aside."""
    capitals = re.compile(r"(?<=[a-z,] )[A-Z][A-Za-z]+")
    score = Agreement()
    for story in stories:
        for text in story.sentences:
            score.add(set(capitals.findall(clean(text.lower()))), set(capitals.findall(text)))
    return score


def pronoun_agreement(stories):
    """Score the sentences with one pronoun: the nouns that the reference adds are its answer."""
    counts = defaultdict(Counter)
    for story, _, sentences in parse_stories(stories):
        earlier = []
        for sentence, antecedents, expected in zip(
            sentences, resolve(sentences), story.reference_terms, strict=True
        ):
            nouns = [token for token in sentence if token.pos_ in {"NOUN", "PROPN"}]
            pronouns = [w for w in sentence if w.lower_ in PRONOUNS and w.dep_ != "poss"]
            if len(pronouns) == 1:
                (pronoun,) = pronouns
                added = added_nouns(sentence, expected)
                ours = antecedents.get(pronoun.i)
                nearest = [None, *earlier, *(noun for noun in nouns if noun.i < pronoun.i)][-1]
                if added:
                    for group in (PRONOUNS[pronoun.lower_], "all"):
                        counts[group].update(
                            total=1, ours=agrees(ours, added), nearest=agrees(nearest, added)
                        )
                else:
                    counts["left alone"].update(total=1, ours=ours is None, nearest=nearest is None)
            earlier += nouns
    return counts


def added_nouns(sentence, expected):
    nouns = Counter(noun.lower() for noun in reference(expected, "NOUN"))
    for token in sentence:
        # The reference writes most first names as "male" or "female".
        forms = [token.lower_, *(["male", "female"] if token.pos_ == "PROPN" else [])]
        nouns -= Counter([form for form in forms if nouns[form]][:1])
    return set(nouns)


def agrees(antecedent, added):
    if antecedent is None:
        return False
    anonymous = antecedent.pos_ == "PROPN" and bool(added & {"male", "female"})
    return anonymous or antecedent.lower_ in added


def report_pronouns(counts):
    for group, count in sorted(counts.items()):
        ours, nearest = count["ours"] / count["total"], count["nearest"] / count["total"]
        print(f"{group:16} ours {ours:.3f}  nearest noun {nearest:.3f}  of {count['total']}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("vist", type=Path, help="VIST test stories with reference terms")
    parser.add_argument("roc", type=Path, help="ROCStories with reference terms")
    parser.add_argument("--scale", type=float, default=1, help="share of each sample to score")
    args = parser.parse_args()

    vist = [story for story in read_stories(args.vist) if story.reference_terms]
    vist = random.Random(0).sample(vist, min(len(vist), round(VIST_SAMPLE * args.scale)))
    for name, score in {**term_agreement(vist), "capitals": casing_agreement(vist)}.items():
        print(f"{name:16} {score}")
    held_out = list(read_stories(args.roc))[-ROC_HELD_OUT:]
    report_pronouns(pronoun_agreement(held_out[: round(ROC_HELD_OUT * args.scale)]))


if __name__ == "__main__":
    main()
