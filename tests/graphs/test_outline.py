"""What the writer is given, once a bridge has been chosen."""

from photale.tasks.bridges import objection
from photale.tasks.corrections import correct_outline
from photale.tasks.generate import outline
from photale.tasks.plans import Photo

SEEN = dict.fromkeys(["dog", "run", "beach", "pier"], 0.95) | {"ball": 0.6}
PLAN = [
    Photo(
        "a",
        ["dog", "run", "beach"],
        SEEN,
        actors={"dog"},
        forms={"dog": "dogs"},
        phrase=["two dogs", "running", "on beach"],
    ),
    Photo("b", ["girl", "hot dog"], {"girl": 0.9}, {"girl"}, phrase=["girl", "with hot dog"]),
]


def test_photos_get_their_phrases_and_a_bridge_claims_no_action():
    told = outline(PLAN, [{"position": 0, "bridge": ["dog", "run", "pier", "girl"]}], [])
    assert [line.terms for line in told.lines] == [
        ("two dogs", "running", "on beach"),
        ("dogs", "pier", "girl"),
        ("girl", "with hot dog"),
    ]
    assert not told.lines[1].visible & {"dog", "girl"}
    assert "dog" in told.lines[2].visible  # Or "hot dog" could not be written.


def test_a_bridge_leads_to_a_middle_that_only_the_next_photo_shows():
    told = outline(PLAN[::-1], [{"position": 0, "bridge": ["girl", "pier", "dog"]}], [])
    assert told.lines[1].terms == ("girl", "to pier", "dogs")


def test_a_corrected_title_changes_nothing_for_the_writer():
    told = outline(PLAN, [{"position": 0, "bridge": ["dog", "pier", "girl"]}], [])
    title = {"kind": "title", "photo_id": None, "value": "Ours"}
    assert correct_outline(told, PLAN, [title]) == told


def test_a_writer_of_bare_terms_still_gets_plurals():
    assert outline([PLAN[0].bare()], [], []).lines[0].terms == ("dogs", "run", "beach")


def test_a_sentence_may_name_only_what_is_sure():
    assert outline(PLAN, [], []).lines[0].visible & {"pier", "ball"} == {"pier"}


def test_a_bridge_may_not_repeat_a_term_of_the_story():
    def against(middle):
        path = {"position": 0, "head": "dog", "middle": middle, "tail": "girl"}
        return objection(path, ["dog", middle, "girl"], PLAN)

    assert against("pier") is None
    one_hop = {"position": 0, "head": "dog", "middle": None, "tail": "girl"}
    assert "passes through nothing" in objection(one_hop, ["dog", "play", "girl"], PLAN)
    assert against("beach") == "its middle is already in the story"


def test_the_gist_is_what_the_photos_agree_on():
    seen = [("pier", "thing", 0.1), ("dog", "animal", 0.9), ("man", "person", 0.9)]
    seen += [("beach", "place", 0.6), ("parade", "occasion", 0.9)]
    shown = [{"term": t, "role": role, "score": s, "form": "shore"} for t, role, s in seen]
    told = outline(PLAN[::-1], [], shown)
    assert told.gist == ("shore", "dog")  # A setting goes by the name that was checked.
    # The first sentence may say where we were, but not what only a later photo shows.
    assert told.lines[0].visible & {"beach", "pier"} == {"beach"}
