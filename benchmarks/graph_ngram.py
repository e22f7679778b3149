"""Compare our Kneser-Ney model with that of KenLM's `lmplz`, which must be on the PATH.

Both are trigrams of the words of nine tenths of the VIST validation stories, scored on the rest.
"""

import argparse
import gzip
import re
import subprocess
import tempfile
from pathlib import Path

from photale.models.ngram import TermModel, tokens, train
from photale.text.corpora import read_stories


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds vist/val.jsonl")
    stories = [
        [re.findall(r"\w+", sentence) for sentence in story.sentences]
        for story in read_stories(parser.parse_args().data / "vist" / "val.jsonl")
    ]
    cut = len(stories) * 9 // 10
    corpus = "".join(" ".join(tokens(story)) + "\n" for story in stories[:cut])
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "ours.arpa.gz"), Path(folder, "lmplz.arpa.gz")
        train(stories[:cut], files[0])
        lmplz = subprocess.run(
            ["lmplz", "-o", "3", "-S", "200M"],
            input=corpus.encode(),
            capture_output=True,
            check=True,
        )
        files[1].write_bytes(gzip.compress(lmplz.stdout, 1))
        ours, theirs = map(TermModel, files)
    gaps = [abs(ours.perplexity(story) / theirs.perplexity(story) - 1) for story in stories[cut:]]
    print(f"trained on {len(corpus.split()):,} tokens; scored {len(gaps)} stories")
    print(f"perplexities differ by {sum(gaps) / len(gaps):.3%} on average, {max(gaps):.3%} at most")


if __name__ == "__main__":
    main()
