import pytest

from photale.models.ngram import TermModel, train
from photale.tasks.plans import Photo
from photale.tasks.rank import rank

PHOTOS = [[f"thing{n}"] for n in range(10)]
PLAN = [Photo(str(n), terms, None) for n, terms in enumerate(PHOTOS)]


def path(gap, number, middle):
    ends = {"head": f"thing{gap}", "middle": middle, "tail": f"thing{gap + 1}"}
    return ends | {"position": gap, "rank": number, "edges": [{"relation": "at location"}] * 2}


PATHS = [path(1, 1, "road"), path(1, 2, "path"), path(4, 1, "road"), path(7, 1, "boat")]
ODD = path(5, 1, "zebra")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """A model of stories that bridge gaps 1, 4 and 7, and no other."""

    def story(first):
        told = [list(terms) for terms in PHOTOS]
        for gap, middle in [(7, "boat"), (4, "road"), (1, first)]:
            told.insert(gap + 1, [f"thing{gap}", middle, f"thing{gap + 1}"])
        return told

    file = tmp_path_factory.mktemp("bridges") / "terms.arpa.gz"
    train([story("road"), story("path")] * 10, file)
    return TermModel(file)


def chosen(model, bridges, plan=PLAN):
    rows = rank(plan, [*PATHS, ODD], model, bridges)
    return sorted((r["position"], r["bridge"][1]) for r in rows if r["chosen"] and "bridge" in r)


def test_a_long_album_gets_a_bridge_for_every_five_photos(model):
    assert len(chosen(model, "auto")) == 2
    assert len(chosen(model, "auto", PLAN[:9])) == 1
    assert chosen(model, 0) == []


def test_bridges_share_no_gap_and_no_middle_and_each_must_help(model):
    assert chosen(model, 9) == [(1, "path"), (4, "road"), (7, "boat")]
