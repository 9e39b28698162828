"""The decoder's parts, each against a slow and plain way to the same answer."""

import math

import numpy as np
import pytest
from scipy.special import logsumexp

from asrfix.correct.propose import decoder
from asrfix.correct.propose.channel import learnt_costs
from asrfix.correct.propose.lattice import Lattice, lattice_of
from asrfix.correct.sentence import Sentence
from asrfix.models import ngram, phrasing
from asrfix.models.trees import Trees
from asrfix.training.alignment import right_arcs
from asrfix.training.confidence import Shape, fit_trees

TEXTS = ["胸部に腫瘤を認めます。", "腹部に腫瘤はありません。", "胸部の痛みが3日あります。"] * 3 + ["胸水を認めます"]


def logprobs(model, text, records=()):
    return phrasing.logprobs(phrasing.mixture(model, phrasing.with_records(phrasing.Phrases(), records, 2)), text)


def lattice(text, corrector):
    return lattice_of(Sentence(text, corrector.lexicon), {}, corrector.proposer.knowledge.vocabulary, learnt_costs())


@pytest.mark.parametrize("history", ["", "胸部に", "に腫瘤を認", "未知の文"])
def test_the_ngram_model_is_a_distribution(history):
    model = ngram.estimate(TEXTS)
    seen = set("".join(TEXTS)) - {"。"}
    assert 0.99 < sum(math.exp(logprobs(model, history + each)[-1]) for each in seen) + _unseen(model, history) <= 1.01


@pytest.mark.parametrize("history", ["", "胸部に", "に腫瘤を認", "未知の文"])
def test_a_sites_phrasing_moves_probability_and_makes_none(history):
    model, records = ngram.estimate(TEXTS), ["胸部に痛みを認めます"] * 40

    def total(*records):
        return sum(math.exp(logprobs(model, history + each, *records)[-1]) for each in set("".join(TEXTS)) - {"。"})

    assert total() - 1e-4 <= total(records) <= 1.01
    assert logprobs(model, "胸部に痛", records)[-1] > logprobs(model, "胸部に痛")[-1] + 1


def test_phrases_add_up_over_runs():
    first, second = TEXTS[:6], ["腹部の痛みです"] * 2 + TEXTS[:1] * 2
    added = phrasing.with_records(phrasing.with_records(phrasing.Phrases(), first, 2), second, 2)
    assert all(map(np.array_equal, added, phrasing.with_records(phrasing.Phrases(), first + second, 2)))


def _unseen(model, history):
    """The share that is left for all other characters."""
    state, left_over = ngram.ROOT, 1.0
    for code in ngram.encode(history):
        state = ngram.step(model, state, code)[1]
    while state != ngram.ROOT:
        state, left_over = model.suffix[state], left_over * math.exp(model.backoff[state])
    return left_over * math.exp(model.backoff[ngram.ROOT])


def test_the_ngram_model_hears_neither_punctuation_nor_which_digit():
    model = ngram.estimate(TEXTS)
    plain, marked, odd = (logprobs(model, t).sum() for t in ("痛みが3日あり", "痛みが、7日 あり", "痛みを3日あり"))
    assert plain == pytest.approx(marked) and plain > odd


def test_posteriors_equal_those_from_listing_every_path(corrector):
    text, knowledge = "主流を", corrector.proposer.knowledge
    whole = lattice(text, corrector)
    few = Lattice(*(column[~whole.is_edit | (whole.cost < 0.5) & (whole.end - whole.start == 2)] for column in whole))
    scores = np.random.default_rng(0).normal(size=len(few.start)).astype(np.float32)

    def paths(at):
        onward = ([arc, *rest] for arc in np.flatnonzero(few.start == at) for rest in paths(few.end[arc]))
        return list(onward) if at < len(text) else [[]]

    def score(path):
        words = [
            knowledge.vocabulary.words[few.word[a]] if few.is_edit[a] else text[few.start[a] : few.end[a]] for a in path
        ]
        each = np.split(phrasing.logprobs(knowledge.ngram, "".join(words)), np.cumsum([*map(len, words)])[:-1])
        return scores[path].sum() + 0.3 * np.logaddexp([own.sum() for own in each], few.least_logprob[path]).sum()

    totals = np.array([score(path) for path in paths(0)])
    shares = np.exp(totals - logsumexp(totals))
    found = decoder.decode(few, scores, 0.3, text, knowledge)
    expected = [
        sum(share for share, path in zip(shares, paths(0), strict=True) if arc in path) for arc in range(len(scores))
    ]
    assert len(totals) > 3 and found.posterior == pytest.approx(expected, abs=1e-3)
    assert found.best_path.tolist() == paths(0)[totals.argmax()]


def test_the_arcs_to_fit_toward_write_the_reference(corrector):
    text, words = "重核の主流です", corrector.proposer.knowledge.vocabulary
    arcs = lattice(text, corrector)
    right = right_arcs(arcs, text, "縦隔の腫瘤です。", words)
    written = {words.words[word] for word in arcs.word[right & arcs.is_edit]}
    assert {"縦隔", "腫瘤"} <= written and all(word in "縦隔の腫瘤です" for word in written)
    assert not (right & ~arcs.is_edit & (arcs.start == 0)).any()


def test_trees_run_as_lightgbm_runs_them(tmp_path, monkeypatch):
    import lightgbm

    boosters, train = [], lightgbm.train
    monkeypatch.setattr(lightgbm, "train", lambda *arguments: boosters.append(train(*arguments)) or boosters[0])
    table = np.random.default_rng(0).integers(-3, 4, (500, 3)).astype(np.float32) / 3
    labels = table[:, 0] * table[:, 1] > table[:, 2]
    fit_trees(Shape(20, 6, 0.3, {"c": -1}), "abc", table, labels, np.ones(500)).save(tmp_path / "trees.npz")
    rows = [{"c": c, "a": a, "b": b} for a, b, c in table]
    assert Trees.load(tmp_path / "trees.npz").logits(rows) == pytest.approx(boosters[0].predict(table, raw_score=True))
