"""What the writer is given, once a bridge has been chosen."""

from photale.tasks.bridges import objection
from photale.tasks.generate import outline
from photale.tasks.plans import Photo

SEEN = dict.fromkeys(["dog", "run", "beach", "pier", "girl", "hot dog"], 0.9)
PLAN = [
    Photo("a", ["dog", "run", "beach", "pier"], SEEN, {"dog"}, {"pier"}, {"dog": "dogs"}),
    Photo("b", ["girl", "hot dog"], {"girl": 0.9, "hot dog": 0.9}, {"girl"}),
]


def test_a_spare_term_moves_to_the_bridge_which_claims_no_action():
    told = outline(PLAN, [{"position": 0, "bridge": ["dog", "run", "pier", "girl"]}], [])
    assert [line.terms for line in told.lines] == [
        ("dogs", "run", "beach"),
        ("dogs", "pier", "girl"),
        ("girl", "hot dog"),
    ]
    assert not told.lines[1].visible & {"dog", "girl"}
    assert "dog" in told.lines[2].visible  # Or "hot dog" could not be written.


def test_a_bridge_may_not_take_a_term_that_its_photo_needs():
    def against(middle):
        path = {"position": 0, "head": "dog", "middle": middle, "tail": "girl"}
        return objection(path, ["dog", middle, "girl"], PLAN)

    assert against("pier") is None
    assert against("beach") == "its middle is already in the story"


def test_the_gist_is_what_the_photos_agree_on():
    shown = [
        {"term": "beach", "role": "place", "score": 0.6},
        {"term": "pier", "role": "thing", "score": 0.6},
    ]
    assert outline(PLAN, [], shown).gist == ("beach",)
