"""A floor under recall and a ceiling on harm, on text that nothing was fitted on.

accuracy/heard.tsv has model-written passages, and what whisper-small heard when OpenJTalk spoke them.
accuracy/right.txt has model-written lines that are right and easy to harm.
"""

import shutil
from pathlib import Path

import pytest
from conftest import MULTILINGUAL_BERT
from rapidfuzz.distance import Levenshtein

from asrfix import Corrector
from asrfix.correct.context import Context
from asrfix.correct.scorer import scored
from asrfix.dictionary.corpus import FOLDER
from asrfix.dictionary.entries import Entry
from asrfix.dictionary.lexicon import Source, lexicon_of
from asrfix.models.hub import model_folder
from asrfix.models.masked_lm import MaskedLM
from asrfix.text.kana import fold, spoken_part

DATA = Path(__file__).parent / "accuracy"
SAID, HEARD = zip(*(row.split("\t") for row in (DATA / "heard.tsv").read_text("utf-8").splitlines()), strict=True)
EVERYDAY = (FOLDER / "passages/everyday.txt").read_text("utf-8").split()
RIGHT = [*(DATA / "right.txt").read_text("utf-8").split(), *SAID, *EVERYDAY]
LEAST_SHARE_OF_ERRORS_FIXED = {"shipped": 0.56, "multilingual": 0.55, "random": 0.55}


def random_model(folder):
    import torch
    from transformers import BertConfig, BertForMaskedLM

    source = model_folder(MULTILINGUAL_BERT)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}
    BertForMaskedLM(BertConfig.from_pretrained(source, initializer_range=0.5, **sizes)).save_pretrained(folder)
    for name in ("tokenizer.json", "tokenizer_config.json"):
        shutil.copy(source / name, folder)
    return str(folder)


@pytest.fixture(scope="module", params=list(LEAST_SHARE_OF_ERRORS_FIXED))
def model(request, corrector, tmp_path_factory):
    if request.param == "shipped":
        return request.param, corrector
    name = MULTILINGUAL_BERT if request.param == "multilingual" else random_model(tmp_path_factory.mktemp("random"))
    return request.param, Corrector(corrector.lexicon, MaskedLM(name))


def errors(texts):
    return [Levenshtein.distance(spoken_part(a), spoken_part(b)) for a, b in zip(texts, SAID, strict=True)]


def test_errors_fall_and_no_passage_gets_worse(model):
    name, corrector = model
    before, after = errors(HEARD), errors(result.text for result in corrector.correct_many(HEARD))
    assert 1 - sum(after) / sum(before) >= LEAST_SHARE_OF_ERRORS_FIXED[name]
    assert all(new <= old for old, new in zip(before, after, strict=True))


def test_right_text_stays(model):
    changed = [result.applied for result in model[1].correct_many(RIGHT) if result.applied]
    assert len(changed) <= 1, changed


def test_an_entry_for_an_everyday_word_yields_to_the_context_with_any_model(model):
    entries = [Entry("外装", "咳嗽"), Entry("講習", "口臭")]
    own = model[1].with_lexicon(lexicon_of([Source("own", "", entries=entries)], only=False))
    assert not any(own.correct(text).applied for text in ("店の外装を変えました。", "来週は講習に出ます。"))


def test_only_a_measured_model_raises_a_confidence(model):
    name, corrector = model
    rises = []
    for text in map(fold, HEARD):
        by_text = scored(Context(corrector.proposer.propose(text)), corrector.proposer.knowledge)
        before = {(candidate.start, candidate.end, candidate.term): candidate.confidence for candidate in by_text}
        rises += [edit.confidence - before[edit.start, edit.end, edit.term] for edit in corrector.correct(text).edits]
    assert min(rises) < -0.01 and (max(rises) > 0.01) == (name == "shipped")
