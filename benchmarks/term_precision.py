"""How often a photo's top two nouns are in people's captions of it, on Flickr8k's dev split.

python benchmarks/term_precision.py DATA [--photos N]

Each photo is read as an album of one. A match is by lemma, with no credit for a synonym, and a
missing noun is a miss. The baseline says the training captions' two commonest nouns every time.
"""

import argparse
import zipfile
from collections import Counter, defaultdict
from itertools import islice
from pathlib import Path

from photale.configs.settings import Settings
from photale.library.images import decode
from photale.models import hub
from photale.models.distiller import Distiller
from photale.models.siglip import load_encoder
from photale.text.annotate import annotate
from photale.text.corpora import read_captions


def nouns_by_photo(captions):
    nouns = defaultdict(set)
    for row in annotate(captions).to_pylist():
        nouns[row["photo_id"]] |= {term["term"] for term in row["terms"] if term["kind"] == "noun"}
    return nouns


def report(flickr, names, embeddings):
    settings = Settings().distill
    distiller = Distiller(hub.learned(settings.weights))
    captions = read_captions(flickr / "dev_captions.json")
    said = nouns_by_photo(caption for caption in captions if caption.photo_ids[0] in names)
    train = nouns_by_photo(islice(read_captions(flickr / "train_captions.json"), 2500))
    commonest = {noun for noun, _ in Counter(n for s in train.values() for n in s).most_common(2)}
    hits = 0
    for name, embedding in zip(names, embeddings, strict=True):
        (reading,) = distiller.read(embedding[None], settings)
        nouns = sorted((t for t in reading.terms if t.role != "action"), key=lambda t: -t.score)
        hits += sum(noun.term in said[name] for noun in nouns[:2])
    baseline = sum(len(commonest & said[name]) for name in names)
    print(f"{len(names)} photos: ours {hits / len(names) / 2:.3f}")
    print(f"always {' and '.join(sorted(commonest))}: {baseline / len(names) / 2:.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--photos", type=int)
    args = parser.parse_args()
    archive = zipfile.ZipFile(args.data / "flickr8k" / "dev-0.zip")
    names = archive.namelist()[: args.photos]
    encoder = load_encoder(Settings().extract, "auto")
    embeddings = encoder.embed(names, lambda name: decode(archive.read(name), encoder.size))
    report(args.data / "flickr8k", names, embeddings)
