import re
import shutil
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import finish, start
from safetensors.numpy import load_file, save_file

from asrfix import AsrfixError
from asrfix.dictionary.bundled import bundled_terms
from asrfix.dictionary.dictfile import read_dictionary
from asrfix.dictionary.entries import Entry, Term
from asrfix.mining.journal import Journal
from asrfix.mining.takes import cut_out, match_terms
from asrfix.speech.audio import SAMPLE_RATE_HZ, telephone
from asrfix.speech.checkpoints import whisper_folder
from asrfix.speech.recognisers import load_recogniser
from asrfix.speech.voices import OpenJTalk, load_voices

DICT = Path("asrfix-dict.txt")


def test_the_term_is_cut_out_of_its_sentence():
    assert cut_out("次は、経連です。次は 動機です次は途中", ("次は", "です")) == ["経連", "動機"]


@pytest.mark.parametrize(
    ("pieces", "heard"),
    [
        (["経連", "不善", "神殿図"], ["経連", "不善", "神殿図"]),
        (["経連", "ごちそうさまでした", "神殿図"], ["経連", None, "神殿図"]),
        (["神殿図"], [None, None, "神殿図"]),
        (["経連", "不善"] * 9, ["経連", "不善", None]),
    ],
)
def test_pieces_go_to_the_terms_that_they_sound_like(pieces, heard):
    assert (
        match_terms([Term("痙攣", "ケイレン"), Term("不全", "フゼン"), Term("心電図", "シンデンズ")], pieces) == heard
    )


def test_a_torn_journal_line_costs_only_itself():
    journal = Journal(Path("journal"))
    journal.append([Entry("経連", "痙攣"), Entry("動機", "動悸")])
    journal.path.write_bytes(journal.path.read_bytes()[:-50])
    journal.append([Entry("不善", "不全")])
    assert [entry.term for entry in journal.read()] == ["痙攣", "不全"]


def test_a_telephone_keeps_the_voice_band_only():
    seconds = np.arange(SAMPLE_RATE_HZ) / SAMPLE_RATE_HZ
    low, middle, high = (telephone(0.5 * np.sin(2 * np.pi * hz * seconds)).std() for hz in (100, 1000, 6000))
    assert middle > 0.3 and max(low, high) < 0.01


@pytest.mark.parametrize("engine", ["faster-whisper", "openai-whisper"])
def test_whisper_understands_the_voice(engine):
    clip = OpenJTalk().speak("今日はとても良い天気ですね。")
    wide, narrow = load_recogniser(engine, "tiny").recognise([clip, telephone(clip)])
    assert "良い天気" in wide and narrow.startswith("今日はとても")


def test_mistakes_are_mined_and_then_corrected_with_no_flags():
    Path("terms.txt").write_text("蜂窩織炎\tホウカシキエン\n痙攣\n嚥下造影検査\n", "utf-8")
    assert finish("build-dict", "terms.txt")[0] == 0
    mined = {entry.term: entry.heard for entry in read_dictionary(DICT)}
    assert mined.keys() == {"蜂窩織炎", "痙攣", "嚥下造影検査"} and mined["蜂窩織炎"] != "蜂窩織炎"

    DICT.write_text(DICT.read_text("utf-8") + "ほげ丸病 架空丸病\n", "utf-8")
    Path("terms.txt").write_text("蜂窩織炎\tホウカシキエン\n動悸\n", "utf-8")
    assert "1 new takes" in finish("build-dict", "terms.txt")[2]

    Path("transcript.txt").write_text(f"右足の{mined['蜂窩織炎']}で入院しました。\n父はほげ丸病でした。\n", "utf-8")
    code, out, err = finish("correct", "transcript.txt")
    assert (code, out) == (0, "右足の蜂窩織炎で入院しました。\n父は架空丸病でした。\n")
    assert "asrfix-dict.txt" in err and "蜂窩織炎" not in err


def test_a_killed_run_resumes_and_keeps_an_edit_made_meanwhile():
    terms = list(dict.fromkeys(term.text for term in bundled_terms()))[:150]
    Path("terms.txt").write_text("\n".join(terms), "utf-8")
    journal, process = Journal(Path(f".{DICT}.journal")), start("build-dict", "terms.txt", "--model", "tiny")
    while process.poll() is None and not journal.read():
        time.sleep(0.02)
    process.kill()
    process.communicate()
    done = len(journal.read())
    DICT.write_text("経連 痙攣\n", "utf-8")
    code, _, err = finish("build-dict", "terms.txt", "--model", "tiny")
    assert code == 0 and 0 < done < 150 and f"{150 - done}/{150 - done}" in err
    assert sorted(entry.term for entry in read_dictionary(DICT)) == sorted([*terms, "痙攣"])


def test_takes_add_up_and_a_bad_term_stops_nothing(run):
    Path("terms.txt").write_text(f"анемия\n心電図\n長い語\t{'アイ' * 150}\n", "utf-8")
    result = run("build-dict", "terms.txt", "--model", "tiny", "--engine", "openai-whisper", "--takes", "2")
    assert result.exit_code == 1 and "terms.txt:1" in result.log and "terms.txt:3" in result.log
    takes = [re.fullmatch(r"openjtalk/openai-whisper/tiny@\w{12}/(\d)", entry.take) for entry in read_dictionary(DICT)]
    assert [take[1] for take in takes] == ["1", "2"]


def test_a_whisper_is_mined_again_when_its_weights_change_and_not_when_it_moves(run):
    def new_takes(model):
        return re.search(r"(\d+) new takes", run("build-dict", "terms.txt", "--model", model).log)[1]

    Path("terms.txt").write_text("痙攣\n", "utf-8")
    DICT.write_text("経連\t痙攣\tケイレン\topenjtalk/faster-whisper/moved/1\n", "utf-8")  # of unknown weights
    shutil.copytree(whisper_folder("tiny"), "tuned")
    assert [new_takes("tuned"), new_takes("tuned"), new_takes("tiny")] == ["1", "0", "0"]
    Path("tuned").rename("moved")
    assert new_takes("moved") == "0"
    weights = load_file("moved/model.safetensors")
    weights["model.decoder.layer_norm.bias"] = weights["model.decoder.layer_norm.bias"] + 0.01
    save_file(weights, "moved/model.safetensors", {"format": "pt"})
    assert new_takes("moved") == "1"


def test_missing_extras_are_named(monkeypatch):
    for module in ("whisper", "TTS", "TTS.api"):
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(AsrfixError, match=r"\[openai-whisper\]"):
        load_recogniser("openai-whisper", "tiny")
    with pytest.raises(AsrfixError, match=r"\[tacotron2\]"):
        load_voices(["tacotron2"])


def test_a_model_that_cannot_be_had_loses_nothing(run):
    Path("terms.txt").write_text("痙攣\n", "utf-8")
    DICT.write_text("動機 動悸\n", "utf-8")
    result = run("build-dict", "terms.txt", "--model", "./no/such/folder")
    assert result.exit_code == 1 and "could not be downloaded" in result.log
    assert DICT.read_text("utf-8") == "動機 動悸\n"
