"""How each file of photale/learned is made."""

from collections.abc import Callable
from itertools import groupby

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from tqdm import tqdm

from photale.models import ngram, paperwork
from photale.models.devices import torch_device
from photale.models.vocabulary import Wording
from photale.text.corpora import read_stories
from photale.training import consensus, distiller, examples, lexicon, scenes
from photale.training.workbench import CORPORA, Workbench
from photale.training.writer import BATCH, RANK, Example, Trainer, average

PHOTOS, DESCRIBED_PHOTOS = 5400, 1500
ROC_STORIES, VIST_STORIES = 60, 160
RATE = 8e-4
CONSENSUS_RANK, CONSENSUS_RATE = 4, 1.5e-3
#: Name to (stories, strictness). The first alone leaves a writer that barely reads its cues.
CONSENSUS_LESSONS = {"consensus": (600, 1.0), "strict": (440, 1.7)}


def learn_words(bench: Workbench) -> None:
    """names.txt and frames.tsv, which parsing uses."""
    from photale.text.learning import rebuild_frames, rebuild_names

    index = bench.source("framenet/luIndex.xml")
    rebuild_names(read_stories(bench.source("rocstories/stories.jsonl")), bench.out / "names.txt")
    with_terms = read_stories(bench.source("rocstories/stories_with_terms.jsonl"))
    rebuild_frames(index, with_terms, bench.out / "frames.tsv")


def learn_graph(bench: Workbench) -> None:
    """events.parquet: how often the corpora say each (subject, verb, object)."""
    events = pa.concat_tables(bench.sentences(name).select(["events"]) for name in CORPORA)
    edges = (
        duckdb.connect()
        .register("sentences", events)
        .sql(
            """
        SELECT 'built-in' AS source, subject AS head, verb AS relation, object AS tail,
               count(*)::DOUBLE AS weight
        FROM (SELECT unnest(events, recursive := true) FROM sentences)
        WHERE subject NOT NULL AND object NOT NULL GROUP BY ALL ORDER BY ALL
        """
        )
    )
    pq.write_table(edges.to_arrow_table(), bench.out / "events.parquet", compression="zstd")


def learn_ranker(bench: Workbench) -> None:
    """terms.arpa.gz: the n-gram model of stories' terms."""
    rows = [
        row for name in ("roc_stories", "vist_stories") for row in bench.sentences(name).to_pylist()
    ]
    stories = [
        [[term["term"] for term in row["terms"]] for row in story]
        for _, story in groupby(rows, lambda row: row["story_id"])
    ]
    ngram.train(stories, bench.out / "terms.arpa.gz")


def learn_distiller(bench: Workbench) -> None:
    """distiller.safetensors."""
    words = lexicon.read_lexicon()
    flickr, vist = _captions(bench, "flickr_captions"), _captions(bench, "vist_captions")
    used = {
        photo: distiller.mentions(terms, words) for photo, (_, terms) in (flickr | vist).items()
    }

    def shares(photos: list[str]) -> np.ndarray:
        return np.array([used[photo].mean(0) for photo in photos])

    names, embeddings = bench.photos(PHOTOS)
    described = list(vist)[:DESCRIBED_PHOTOS]
    texts = bench.texts([vist[photo][0] for photo in described])
    prompts = bench.texts([word.prompt for word in words])
    described_scenes = scenes.read_scenes()
    bank = scenes.bank(described_scenes, bench.texts(described_scenes), words)
    tensors = distiller.fit(
        prompts,
        bank,
        distiller.Examples(embeddings, shares(names)),
        distiller.Examples(texts, shares(described)),
        distiller.read_checks(names, described_scenes),
    )
    tensors["alike"] = distiller.alike(prompts, words)
    distiller.save(bench.out / "distiller.safetensors", words, bank, tensors)


def learn_paperwork(bench: Workbench) -> None:
    """paperwork.safetensors, which keeps documents out of stories."""
    paperwork.learn(bench.out / "paperwork.safetensors", bench.texts)


def learn_writer(bench: Workbench) -> None:
    """writer.safetensors: ROCStories, then VIST, then the stories of a larger writer."""
    words = lexicon.read_lexicon()
    lessons = {
        "roc": examples.from_corpus(bench.sentences("roc_stories"), words, ROC_STORIES),
        "vist": examples.from_corpus(bench.sentences("vist_stories"), words, VIST_STORIES),
    }
    wording = Wording(lexicon.things(), examples.habits(list(examples.model_written("mended"))))
    # The mean of the adapters after these lessons slips less than any one of them.
    stages = {name: bench.kept(f"writer-{name}.safetensors") for name in examples.LESSONS}
    for name, path in stages.items():
        lessons[name] = list(examples.model_written(name))
        if not path.exists():
            _taught(bench, "writer.pt", lessons, RANK, RATE).save(path, wording)
    average(list(stages.values()), bench.out / "writer.safetensors", wording)


def learn_vist_writer(bench: Workbench) -> None:
    """vist_writer.safetensors, for the profile `vist`: the usual wording of VIST's val split."""
    things = lexicon.things()
    albums = consensus.read_albums(bench.sentences("vist_stories"))
    taught = [stories for album, stories in albums.items() if not consensus.held_out(album)]
    lessons = {
        name: consensus.Consensus(taught, things, strictness).lesson(count, seed)
        for seed, (name, (count, strictness)) in enumerate(CONSENSUS_LESSONS.items())
    }
    trainer = _taught(bench, "vist_writer.pt", lessons, CONSENSUS_RANK, CONSENSUS_RATE)
    trainer.save(bench.out / "vist_writer.safetensors", Wording(things, {}))


def _taught(
    bench: Workbench, checkpoint: str, lessons: dict[str, list[Example]], rank: int, rate: float
) -> Trainer:
    device = torch_device(bench.settings.device)
    trainer = Trainer(bench.settings.generate.model, bench.kept(checkpoint), device, rank)
    for name, lesson in lessons.items():
        losses = trainer.teach(name, lesson, examples.LESSONS.get(name, rate))
        steps = tqdm(losses, name, len(lesson) // BATCH, disable=None)
        for loss in steps:
            steps.set_postfix(loss=loss)
    return trainer


def _captions(bench: Workbench, corpus: str) -> dict[str, tuple[str, list[distiller.Sentence]]]:
    """Each photo's captions as one text, and the terms of each. Shuffled, but always alike."""
    rows = (
        duckdb.connect()
        .register("captions", bench.sentences(corpus))
        .sql(
            """
        SELECT photo_id, string_agg(text, ' ' ORDER BY story_id),
               list([(t.term, t.kind) FOR t IN terms] ORDER BY story_id)
        FROM captions GROUP BY photo_id HAVING count(text) >= 2 ORDER BY md5(photo_id)
        """
        )
    )
    return {photo: (text, terms) for photo, text, terms in rows.fetchall()}


RECIPES: dict[str, Callable[[Workbench], None]] = {
    "words": learn_words,
    "graph": learn_graph,
    "ranker": learn_ranker,
    "distiller": learn_distiller,
    "paperwork": learn_paperwork,
    "writer": learn_writer,
    "vist-writer": learn_vist_writer,
}
