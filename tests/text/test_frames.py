import subprocess
import sys

import pytest

from photale.errors import PhotaleError
from photale.text.corpora import Story
from photale.text.frames import frame_of, learn_frames, verb_for
from photale.text.learning import rebuild_frames

INDEX = """<luIndex xmlns="http://framenet.icsi.berkeley.edu">
  <lu name="fire.v" frameName="Firing" numAnnotInstances="5"/>
  <lu name="fire.v" frameName="Shoot_projectiles" numAnnotInstances="4"/>
  <lu name="fire.n" frameName="Fire_burning" numAnnotInstances="90"/>
</luIndex>"""


def test_verbs_and_frames_map_both_ways():
    assert (frame_of("buy"), verb_for("Commerce_buy")) == ("Commerce_buy", "buy")
    assert (frame_of("run"), verb_for("Ingestion")) == ("Self_motion", "eat")
    assert frame_of("zebra") is None
    assert verb_for("No_such_frame") is None


def test_a_verb_that_no_story_uses_follows_framenet():
    senses = learn_frames({"fire": {"Attack": 1, "Firing": 5}}, [])
    assert [sense.frame for sense in senses] == ["Firing", "Attack"]


def test_labelled_stories_choose_among_the_frames_that_framenet_allows(tmp_path):
    index, table = tmp_path / "luIndex.xml", tmp_path / "frames.tsv"
    index.write_text(INDEX)
    terms = [["Shoot_projectiles_Frame", "Motion_Frame", "cannon_NOUN"]]
    rebuild_frames(index, [Story("1", None, ["We fired the cannon."], None, terms)], table)
    assert table.read_text().splitlines()[1:] == [
        "fire\tShoot_projectiles\t1\t4",
        "fire\tFiring\t0\t5",
    ]

    with pytest.raises(PhotaleError, match="terms"):
        rebuild_frames(index, [Story("1", None, ["We fired the cannon."])], table)
    with pytest.raises(PhotaleError, match="FrameNet's index"):
        rebuild_frames(tmp_path / "gone.xml", [], table)


def test_reading_cleaning_and_frames_do_without_spacy():
    program = (
        "import sys; sys.modules['spacy'] = None\n"
        "from photale.text import cleaning, corpora, frames\n"
        "print(frames.frame_of('eat'), cleaning.clean('i ate'))"
    )
    assert subprocess.check_output([sys.executable, "-c", program]) == b"Ingestion I ate.\n"
