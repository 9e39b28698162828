"""Each recogniser's JSON: every copy of the speech agrees afterwards, or a notice names the one that does not."""

import json
from pathlib import Path

import pytest
import recognisers
from conftest import through
from reading import replaced, utterances_of
from recognisers import SHAPES, timed

from asrfix.errors import AsrfixError

HEARD = ["父 は 心筋 高速 で 入院 し まし た 。", "高速 道路 で 来 まし た 。", "手足 の 経連 が あり ます 。"]
RIGHT = ["父 は 心筋 梗塞 で 入院 し まし た 。", HEARD[1], "手足 の 痙攣 が あり ます 。"]


def saved(shape, turns, **options):
    return json.dumps(shape(timed([turn.split() for turn in turns])), **{"ensure_ascii": False} | options)


def dumps(value):
    return json.dumps(value, ensure_ascii=False)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("options", "encoding"),
    [({"indent": 1}, "utf-8-sig"), ({"ensure_ascii": True}, "ascii"), ({}, "cp932"), ({}, "utf-16")],
)
def test_every_copy_is_corrected(correct, shape, options, encoding):
    heard, right = (saved(shape, turns, **options).encode(encoding) for turns in (HEARD, RIGHT))
    assert through(correct, "a.json", heard, is_quiet=True) == right


@pytest.mark.parametrize("shape", [shape for shape in SHAPES if shape is not recognisers.transformers_by_word])
def test_times_are_seconds(shape):
    assert [u.seconds for u in utterances_of(saved(shape, HEARD), "json")] == [(1, 11), (11, 18), (18, 25)]


@pytest.mark.parametrize("shape", SHAPES)
def test_a_word_is_edited_in_one_turn_and_kept_in_others(shape):
    """The copies by channel have the turns in another order."""
    turns = ["志望 の 動機 です 。", "胸 の 動機 が し ます 。", "転職 の 動機 です 。"]
    output, notices = replaced(saved(shape, turns), "json", "(?<=胸の)動機", "動悸")
    assert (output.decode(), notices) == (
        saved(shape, [turn.replace("胸 の 動機", "胸 の 動悸") for turn in turns]),
        [],
    )


@pytest.mark.parametrize("shape", [recognisers.aws, recognisers.azure_batch, recognisers.amivoice])
def test_a_term_is_shared_among_its_words(shape):
    output, _ = replaced(saved(shape, ["手足 の けい れん です 。"]), "json", "けいれん", "痙攣")
    assert output.decode() == saved(shape, ["手足 の 痙 攣 です 。"])


def test_a_copy_that_spells_numbers_otherwise():
    heard = {"DisplayText": "2型糖尿秒で、10秒です。", "NBest": [{"Lexical": "二 型 糖尿 秒 で 十 秒 です"}]}
    output, notices = replaced(dumps(heard), "json", "2型糖尿秒", "2型糖尿病")
    assert (json.loads(output)["NBest"], notices) == ([{"Lexical": "二 型 糖尿 病 で 十 秒 です"}], [])


def test_a_copy_that_cannot_be_matched_is_named():
    heard = {"DisplayText": "1動機2と3動機4", "NBest": [{"Lexical": "一 動機 二 と 三 動機 四"}]}
    output, [notice] = replaced(dumps(heard), "json", "(?<=1)動機", "動悸")
    assert json.loads(output)["NBest"] == heard["NBest"] and "NBest.Lexical" in notice


OWN = {
    "call": {
        "turns": [{"said": "手足の経連があります。", "parts": ["手足", "の", "経連", "があります。"]}],
        "raw": "手足の経連があります",
    }
}


def test_an_unknown_shape_leaves_no_copy_stale_in_silence(correct):
    Path("a.jsonl").write_text(f"{dumps(OWN)}\n" * 300, "utf-8")
    result = correct("a.jsonl", "--column", "call.turns[].said")
    assert result.stdout.count("痙攣") == 300 and "経連" not in result.log
    assert result.log.count("“call.raw” still holds") == result.log.count("“call.turns.parts” still holds") == 1
    result = correct("a.jsonl", "--column", "call.turns.said", "--copy", "call.raw", "--copy", "call.turns.parts")
    assert result.stdout == f"{dumps(OWN)}\n".replace("経連", "痙攣") * 300 and "still holds" not in result.log
    assert "no record has “call.rew” for --copy" in correct("a.jsonl", "--column", "call.raw", "--copy", "call.rew").log


@pytest.mark.parametrize(
    ("column", "texts"),
    [
        ("a.b", ["ア"]),
        ("c[1].d", ["ウ"]),
        ("$.c[*].d", ["イ", "ウ"]),
        ("c.0.d", ["イ"]),
        ("C.D", ["イ", "ウ"]),
        ("e", ["エ", "オ"]),
    ],
)
def test_paths(column, texts):
    record = {"a.b": "ア", "c": [{"d": "イ"}, {"d": "ウ"}], "e": ["エ", "オ"]}
    assert [u.text for u in utterances_of(dumps(record), "json", column=column)] == texts


def test_a_message_names_the_fields_and_no_speech():
    with pytest.raises(AsrfixError, match=r"Its fields: call\.turns\.said, call\.turns\.parts, call\.raw, …\. Choose"):
        utterances_of(dumps(OWN | {"山田です": "はい"}), "json")
    with pytest.raises(AsrfixError, match=r"segments\[1\] has no “text”"):
        utterances_of(dumps({"segments": [{"text": "はい"}, {"body": "熱です"}]}), "json")


def test_the_only_field_with_speech_needs_no_name():
    lines = [{"氏名": "山田 花子", "相談内容": text} for text in ("はい", "手足の経連があります。")]
    output, notices = replaced("\n".join(map(dumps, lines)) + "\n", "jsonl", "経連", "痙攣")
    assert "痙攣" in output.decode() and notices == ["The speech was taken from “相談内容”."]


@pytest.mark.parametrize(
    "more",
    [
        {"results": [{"text": "在庫があります。"}]},
        {"chunks": [{"text": "在庫があります。"}]},
        {"old": {"segments": [{"text": "はい"}]}},
    ],
)
def test_a_records_own_text_is_not_taken_for_a_copy(more):
    assert [u.text for u in utterances_of(dumps({"text": "熱です。"} | more), "jsonl")] == ["熱です。"]


def test_another_column_leaves_the_text_alone():
    record = {"segments": [{"text": "手足の経連です", "draft": "手足の経連です"}]}
    output, [notice] = replaced(dumps(record), "json", "経連", "痙攣", column="draft")
    assert (
        json.loads(output)["segments"] == [{"text": "手足の経連です", "draft": "手足の痙攣です"}]
        and "segments.text" in notice
    )


@pytest.mark.parametrize("shape", SHAPES)
def test_a_recording_with_no_speech(shape):
    assert not any(u.text for u in utterances_of(saved(shape, []), "json"))


def test_the_diarised_form_is_what_openais_sdk_reads():
    from openai.types.audio import TranscriptionDiarized

    TranscriptionDiarized.model_validate_json(saved(recognisers.openai_diarized, HEARD))
