import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from conftest import MULTILINGUAL_BERT, XLM_R

from asrfix import AsrfixError, Corrector
from asrfix.correct.calibration import SHIPPED, find_calibration, own_calibration_file
from asrfix.dictionary.corpus import shipped_passages
from asrfix.dictionary.lexicon import load_lexicon
from asrfix.errors import ModelUnavailableError
from asrfix.models import masked_lm as lm_module
from asrfix.models.masked_lm import MaskedLM, Slot
from asrfix.training.calibrate import Limits, calibrate, held_out_folds
from asrfix.training.examples import own_examples

SLOTS = [Slot("日本の首都は", word, "です。") for word in ("東京", "痙攣", "aspirin")]


def through_torch(name, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(lm_module, "CONVERTIBLE", ())
        return MaskedLM(name, "cpu")


@pytest.mark.parametrize("name", [XLM_R, MULTILINGUAL_BERT])
def test_int8_agrees_with_torch(name, monkeypatch):
    fast, exact = MaskedLM(name, "cpu").judge(SLOTS), through_torch(name, monkeypatch).judge(SLOTS)
    assert [word.is_within(10) for word in fast] == [word.is_within(10) for word in exact] == [True, False, False]
    assert sum(fast[0].log_probabilities) == pytest.approx(sum(exact[0].log_probabilities), abs=1)


def test_the_japanese_berts_tokeniser(tmp_path, monkeypatch):
    import torch
    from transformers import BertConfig, BertForMaskedLM

    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "日本", "首都", "東京", "痙", "##攣", *"のは。"]
    (tmp_path / "vocab.txt").write_text("\n".join(vocabulary), "utf-8")
    settings = {"tokenizer_class": "BertJapaneseTokenizer", "word_tokenizer_type": "mecab", "do_lower_case": False}
    (tmp_path / "tokenizer_config.json").write_text(
        json.dumps(settings | {"mecab_kwargs": {"mecab_dic": "unidic_lite"}})
    )
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}
    BertForMaskedLM(BertConfig(vocab_size=len(vocabulary), initializer_range=0.2, **sizes)).save_pretrained(tmp_path)

    fast, exact = MaskedLM(str(tmp_path)).judge(SLOTS), through_torch(str(tmp_path), monkeypatch).judge(SLOTS)
    assert [len(word.ranks) for word in fast] == [1, 2, 1]
    assert "東京" in fast[0].top_words and all(word.is_within(len(vocabulary)) for word in fast)
    assert fast[1].log_probabilities == pytest.approx(exact[1].log_probabilities, abs=0.3)  # int8 is coarse


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A hub on which the Japanese BERT is missing until `hub.bert` names a folder."""
    hub = SimpleNamespace(bert=None, asked=0)

    def folder(name, real=lm_module.model_folder, **_):
        if name != lm_module.PREFERRED_LM:
            return real(name)
        hub.asked += 1
        if not hub.bert:
            raise ModelUnavailableError(name)
        return hub.bert

    record = Path(os.environ["ASRFIX_HOME"], "default-lm.txt")
    record.unlink()
    monkeypatch.setattr(lm_module, "model_folder", folder)
    monkeypatch.setattr("asrfix.models.hub.model_folder", folder)
    monkeypatch.setattr("asrfix.models.hub.pin", lambda name: "revision")
    yield hub
    record.write_text(XLM_R)


def test_the_fallback_is_announced_at_each_start_and_download_tries_again(hub, run, caplog):
    for _ in range(2):
        caplog.clear()
        assert Corrector.load().lm.name == XLM_R and "Japanese BERT" in caplog.text and hub.asked == 1
    hub.bert = lm_module.model_folder(XLM_R)
    assert run("download", "--text-only").stdout.startswith(lm_module.PREFERRED_LM)
    caplog.clear()
    assert Corrector.load().lm.name == lm_module.PREFERRED_LM and "Japanese BERT" not in caplog.text


def test_a_model_that_arrived_broken_is_not_kept(hub, tmp_path):
    hub.bert = tmp_path
    shutil.copy(lm_module.model_folder(XLM_R) / "config.json", tmp_path)
    (tmp_path / "model.safetensors").write_bytes(b"torn")
    assert [Corrector.load().lm.name for _ in range(2)] == [XLM_R, XLM_R]


def test_a_named_model_is_never_swapped(tmp_path):
    with pytest.raises(ModelUnavailableError, match="no/such/model"):
        MaskedLM("./no/such/model")
    with pytest.raises(AsrfixError, match="cannot be loaded"):
        MaskedLM(str(tmp_path))


@pytest.fixture
def few_examples(monkeypatch):
    few = shipped_passages()[::25]
    monkeypatch.setattr("asrfix.training.out_of_fold.shipped_passages", lambda: few)
    monkeypatch.setattr("asrfix.training.calibrate.FOLDS", 1)


def test_a_model_that_misses_the_limits_only_suggests(lm, few_examples, caplog):
    own = own_examples([("夜に経連が出ます。", "夜に痙攣が出ます。")])
    calibration = calibrate(lm, held_out_folds(own), Limits(precision=1.01))
    corrector = Corrector(load_lexicon(), lm, calibration=calibration).with_threshold(0.3)
    result = corrector.correct("祖母が脳高速で倒れました。")
    assert "only suggests" in caplog.text
    assert not result.applied and "脳梗塞" in [edit.term for edit in result.suggested]


def test_calibrate_with_own_pairs_is_used_afterwards_and_keeps_no_text(run, lm, few_examples, tmp_path):
    (tmp_path / "pairs.csv").write_text("text,reference\n夜に経連が出ます。,夜に痙攣が出ます。\n", "utf-8")
    shipped, path = find_calibration(lm.fingerprint), own_calibration_file(lm.fingerprint)
    try:
        assert "threshold" in run("calibrate", "pairs.csv").stdout
        assert find_calibration(lm.fingerprint).weights not in ({}, shipped.weights)
        assert path.read_bytes().isascii() and b"\\u" not in path.read_bytes()
    finally:
        path.unlink(missing_ok=True)


def test_a_damaged_calibration_is_named(lm, tmp_path, monkeypatch):
    monkeypatch.setenv("ASRFIX_HOME", str(tmp_path))
    path = shutil.copy(SHIPPED / f"{lm.fingerprint}.json", own_calibration_file(lm.fingerprint))
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(AsrfixError, match="damaged"):
        find_calibration(lm.fingerprint)


def test_long_pairs_are_cut_where_both_sides_agree():
    examples = own_examples([("手足の経連があります。" * 30, "手足の痙攣があります。" * 30)])
    assert len(examples) > 2 and all(a.replace("経連", "痙攣") == b for e in examples for a, b in e.pairs)


def test_loading_leaves_torch_its_threads(lm):
    program = f"""
import torch
from asrfix.models.masked_lm import MaskedLM
torch.set_num_threads(2)
torch.get_num_threads()
MaskedLM({lm.name!r}, "cpu")
assert torch.get_num_threads() == 2
"""
    subprocess.run([sys.executable, "-c", program], check=True)
