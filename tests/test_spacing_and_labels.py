"""Spaced Japanese, and speech that looks like a speaker's label. The command and Python agree on both."""

import json

import pytest
from conftest import through

from asrfix.text.words import split_words
from asrfix.transcripts.speakers import speaker_prefix

LINES = [
    "父は心筋高速で入院しました。",
    "手足の経連があります。",
    "去年、脳高速になりました。",
    "志望の動機を話しました。",
]


@pytest.mark.parametrize("space", [" ", "\u3000"])
@pytest.mark.parametrize("split", [list, lambda text: [word.text for word in split_words(text)]])
def test_spaced_text_gets_the_same_repairs_and_keeps_its_spaces(corrector, split, space):
    for line in LINES:
        plain, spaced = corrector.correct(line), corrector.correct(space.join(split(line)))
        assert spaced.text.replace(space, "") == plain.text
        assert list(map(len, spaced.text.split())) == list(map(len, split(line)))
        assert [edit.confidence for edit in spaced.marks] == [edit.confidence for edit in plain.marks]


def test_a_shorter_term_leaves_no_double_space(corrector_with):
    corrector = corrector_with("心筋こうそく 心筋梗塞\n")
    assert corrector.correct(" ".join("父は心筋こうそくで入院しました")).text == " ".join("父は心筋梗塞で入院しました")


def test_an_entry_with_a_space_still_protects(corrector_with):
    entries, line = "心筋高速 心筋梗塞\n", "父 は 心筋 高速 で 入院 し まし た"
    assert corrector_with(entries).correct(line).text == line.replace("高速", "梗塞")
    assert corrector_with(entries + "心筋 高速\t心筋 高速\n").correct(line).text == line


def test_spaced_json_with_its_words(correct):
    def whisperx(words):
        segment = {"start": 0, "text": " ".join("".join(words)), "words": [{"word": word} for word in words]}
        return json.dumps({"text": f"はい、そうなんです、困ります。{segment['text']}", "segments": [segment]}).encode()

    assert through(correct, "a.json", whisperx(LINES[1])) == whisperx([*"手足の", "痙攣", *"があります。"])


def test_a_spaced_term_that_a_cue_cuts(correct):
    cues = "00:01,000 --> 00:02,000\n父 は 心 筋 高\n\n00:02,000 --> 00:03,000\n速 で 入 院 し ま し た\n"
    assert through(correct, "a.srt", cues.encode()).decode() == cues.replace("高", "梗").replace("速", "塞")


@pytest.mark.parametrize(
    "label",
    [
        *(
            "医師: ",
            "患者の母：",
            "【看護師A】",
            "(オペレーター)",
            "SPEAKER_01: ",
            "話者 2: ",
            "山田 花子: ",
            "ヤマダ:",
            "はるか：",
        ),
        *(
            "受付の佐藤: ",
            "さくら薬局 田中: ",
            "コールセンター：",
            "経連: ",
            "経連さん：",
            "系連太郎: ",
            "経連 (10:00): ",
            "東海林\t",
        ),
    ],
)
def test_a_label(label):
    for speech in ("はい、そうです。", "では、3日前からですね。"):
        assert speaker_prefix(label + speech)[1] == len(label)


@pytest.mark.parametrize(
    "text",
    [
        "脳高速の家族歴:あり",
        "経連:なし",
        "心筋高速：3年前",
        "(脳高速の再発)で搬送",
        "（経連）が続く",
        "【心筋高速】父",
        "アムロジビン: 5mg",
        "熱がある:昨日から",
    ],
)
def test_speech(text):
    assert speaker_prefix(text) == ("", 0)


@pytest.mark.parametrize(
    ("heard", "right"),
    [
        ("脳高速の後遺症:右の麻痺があります", "脳梗塞の後遺症:右の麻痺があります"),
        ("（脳高速の再発）で搬送されました", "（脳梗塞の再発）で搬送されました"),
        ("経連: 脳高速で入院しました。", "経連: 脳梗塞で入院しました。"),
        ("手足の\x1b[31m経\x1b[0m連があります。", "手足の\x1b[31m痙\x1b[0m攣があります。"),
        (
            "[00:01 --> 00:02] 父は心筋高\n[00:02 --> 00:03] 速で入院しました。",
            "[00:01 --> 00:02] 父は心筋梗\n[00:02 --> 00:03] 塞で入院しました。",
        ),
    ],
)
def test_python_and_the_command_agree(correct, corrector, heard, right):
    assert through(correct, "a.txt", heard.encode()).decode() == right
    assert corrector.correct(heard).text == corrector.conversation().correct(heard).text == right
    assert "\n".join(result.text for result in corrector.correct_lines(heard.split("\n"))) == right
