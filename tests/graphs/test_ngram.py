import gzip
import random
import shutil
import subprocess

import kenlm
import pytest
from hypothesis import given
from hypothesis import strategies as st

from photale.models.ngram import SEPARATOR, TermModel, tokens, train

WORDS = [f"w{i}" for i in range(400)]


def stories(count, seed):
    """Zipf-distributed stories in which a word's neighbours are its likeliest successors."""
    rng = random.Random(seed)
    weights = [1 / (i + 1) ** 1.3 for i in range(len(WORDS))]

    def sentence():
        first, *steps = rng.choices(range(len(WORDS)), weights, k=rng.randint(1, 4))
        return [WORDS[(first + step) % len(WORDS)] for step in (0, *steps)]

    return [[sentence() for _ in range(5)] for _ in range(count)]


@pytest.fixture(scope="module", params=[2, 3, 4])
def model_path(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("ngram") / "terms.arpa.gz"
    train(stories(200, seed=0), path, order=request.param)
    return path


@pytest.fixture(scope="module")
def model(model_path):
    return TermModel(model_path)


@pytest.fixture(scope="module")
def plain_kenlm(model_path):
    arpa = model_path.with_suffix("")
    arpa.write_bytes(gzip.decompress(model_path.read_bytes()))
    return kenlm.Model(str(arpa))


sentences = st.lists(st.sampled_from([*WORDS[:6], "unseen", "ice cream", "<s>"]), max_size=4)


@given(plan=st.lists(sentences, min_size=2, max_size=6), bridge=sentences)
def test_scoring_the_window_equals_scoring_the_whole_plan(model, plain_kenlm, plan, bridge):
    gaps = range(len(plan) - 1)
    plans = [plan, *([*plan[: gap + 1], bridge, *plan[gap + 1 :]] for gap in gaps)]
    plain, bridged = model.perplexities(plan, [(gap, bridge) for gap in gaps])
    expected = [plain_kenlm.perplexity(" ".join(tokens(whole))) for whole in plans]
    assert [plain, *bridged] == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("context", ["", "w0", "w0 w1", f"w1 {SEPARATOR} w0", "unseen"])
def test_next_word_probabilities_sum_to_one(plain_kenlm, context):
    def probability(word):
        *_, (score, _, _) = plain_kenlm.full_scores(f"{context} {word}", eos=False)
        return 10**score

    vocabulary = [word for word in WORDS if word in plain_kenlm] + [SEPARATOR, "</s>", "<unk>"]
    assert sum(map(probability, vocabulary)) == pytest.approx(1, abs=2e-3)


def test_a_tiny_corpus_trains_and_prefers_what_it_saw(tmp_path, capfd):
    story = [["family", "drive"], ["car", "reach", "beach"], ["dog", "swim"]]
    train([story] * 3, tmp_path / "tiny.arpa.gz")
    model = TermModel(tmp_path / "tiny.arpa.gz")
    plain, (seen, odd) = model.perplexities(story[::2], [(0, story[1]), (0, ["beach", "car"])])
    assert seen < plain < odd
    assert capfd.readouterr() == ("", "")


@pytest.mark.skipif(not shutil.which("lmplz"), reason="needs KenLM's lmplz on the PATH")
def test_perplexity_agrees_with_lmplz(model, plain_kenlm, tmp_path):
    corpus = "".join(" ".join(tokens(story)) + "\n" for story in stories(200, seed=0))
    command = ["lmplz", "-o", str(plain_kenlm.order), "-S", "50M", "--discount_fallback"]
    arpa = subprocess.run(command, input=corpus.encode(), capture_output=True, check=True).stdout
    (tmp_path / "lmplz.arpa.gz").write_bytes(gzip.compress(arpa))
    reference = TermModel(tmp_path / "lmplz.arpa.gz")
    for story in stories(50, seed=1):
        assert model.perplexity(story) == pytest.approx(reference.perplexity(story), rel=0.01)
