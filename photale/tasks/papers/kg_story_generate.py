"""KG-Story's stage 3: write each story from its enriched terms."""

from duckdb import DuckDBPyConnection as Database

from photale.models.draft import Story
from photale.models.papers import wording
from photale.tasks.corrections import correct_outline, read_corrections
from photale.tasks.generate import Generate, outline
from photale.tasks.papers.kg_story import Trained, read_term_sets
from photale.tasks.plans import read_plans
from photale.tasks.stage import Output, by_album, read_batch
from photale.tasks.stories import story_tables
from photale.text.notation import bridge_tokens

BRIDGES = """(
    SELECT r.album_id, r.position, r.bridge, p.middle FROM rankings r
    LEFT JOIN paths p ON (p.album_id, p.position, p.rank) = (r.album_id, r.position, r.path_rank)
    WHERE r.chosen AND r.bridge IS NOT NULL
)"""


class GenerateLdpe(Trained, Generate):
    model = "kg-story-writer"
    reads = ("kg_story",)

    def compute(self, db: Database) -> Output:
        from photale.models.papers.kg_story_writer import Writer

        plans, corrections = read_plans(db), read_corrections(db)
        term_sets, bridges = read_term_sets(db, plans), by_album(read_batch(db, BRIDGES))
        outlines, banned = [], []
        for album, plan in plans.items():
            chosen = [row for row in bridges.get(album, []) if row["position"] + 1 < len(plan)]
            for row in reversed(chosen):
                tokens = bridge_tokens(row["bridge"], row["middle"])
                term_sets[album].insert(row["position"] + 1, tokens)
            told = correct_outline(outline(plan, chosen, []), plan, corrections.get(album, []))
            outlines.append(told)
            # The search knows single words, so a banned phrase loses its last.
            banned.append({ban.split()[-1] for line in told.lines for ban in line.banned})

        settings = self.settings.kg_story
        written = Writer.load(self.checkpoint, self.settings.device).write(
            list(term_sets.values()), settings.beam_size, settings.alpha, settings.gamma, banned
        )
        # The paper writes no title, so the album's name, place and date serve.
        stories = [
            Story("", list(map(wording.join, words)), round(score, 3)) for words, score in written
        ]
        return story_tables(plans, outlines, stories, corrections)
