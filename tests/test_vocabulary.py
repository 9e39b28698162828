"""The words of one call, through each interface."""

import json
from pathlib import Path

import openpyxl
import pytest
from conftest import serving

from asrfix import AsrfixError
from asrfix.dictionary.call_words import words_in_prompt
from asrfix.dictionary.lexicon import load_lexicon

HEARD, SAID = "官の様のお薬です。", "菅野様のお薬です。"


@pytest.mark.parametrize(
    ("text", "word", "expected"),
    [
        (HEARD, "菅野", SAID),
        (HEARD, "菅野 太郎 様", SAID),
        (HEARD, "菅野太郎", SAID),
        ("神野様ですね。", "菅野（かんの）", "菅野様ですね。"),
        ("かんの様ですね。", "菅野", "菅野様ですね。"),
        ("皆瀬クリニックです。", "みなせクリニック", "みなせクリニックです。"),
        ("お薬はぞるば取り木さです。", "ゾルバトリキサ錠３０ｍｇ", "お薬はゾルバトリキサです。"),
    ],
)
def test_its_words_are_repaired(corrector, text, word, expected):
    assert corrector.correct(text, vocabulary=[word]).text == expected
    assert corrector.correct(text).text == text


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("手足の経連があります。", "経連"),
        ("加藤様ですね。", "佐藤"),
        ("砂糖を入れます。", "佐藤"),
        ("ザルトレンを飲んでいます。", "ボルタレン"),
        ("お薬はゾルバトスです。", "ゾルバトース"),
        ("お薬はゾルバトンです。", "ワゾルバトン"),
        ("この薬を飲んでいます。", "オノン"),
        ("西区医療センターに通っています。", "成育医療センター"),
        ("みなせクリニックです。", "みなとクリニック"),
    ],
)
def test_its_words_stay_and_capture_no_other_name(corrector, text, word):
    assert corrector.correct(text, vocabulary=[word]).text == text


def test_a_listed_facility_captures_no_other(corrector_with):
    listed = corrector_with(terms="成育医療センター\tセイイクイリョウセンター")
    assert not listed.correct("肺炎で西区医療センターに入院しました。").applied


def test_a_look_alike_in_the_vocabulary_does_not_beat_a_nearer_drug(corrector, formulary):
    complete = corrector.with_lexicon(load_lexicon(formulary=[formulary]))
    result = complete.correct("ノルバデックツを飲んでいます。", vocabulary=["ノルバスク"])
    assert result.text == "ノルバデックスを飲んでいます。"


def test_conversations_keep_their_words_apart(corrector):
    ours, other = corrector.conversation(vocabulary=["菅野"]), corrector.conversation()
    assert [call.correct(HEARD).text for call in (ours, other, ours)] == [SAID, HEARD, SAID]
    assert "菅野" not in corrector.lexicon.terms


def test_a_wrong_vocabulary_is_refused(corrector):
    with pytest.raises(TypeError, match="list"):
        corrector.correct(HEARD, vocabulary="菅野")
    with pytest.raises(AsrfixError, match="--terms"):
        corrector.correct(HEARD, vocabulary=[f"語{n}" for n in range(1001)])
    assert corrector.correct(HEARD, vocabulary=["", "12", "😀", "あ" * 200]).text == HEARD


def test_the_command_takes_words(run):
    assert run("correct", "-", "--vocabulary", "リクシアナ", "--vocabulary", "菅野", stdin=HEARD).stdout == SAID


ROWS = [("1", "菅野、リクシアナ"), ("2", ""), ("1", "")]


@pytest.mark.parametrize("more", [[], ["--context", "none"]])
def test_a_column_serves_its_row_or_its_call(correct, more):
    Path("in.csv").write_text("call,語,text\n" + "".join(f"{c},{w},{HEARD}\n" for c, w in ROWS), "cp932")
    records = [{"call": call, "語": words.split("、"), "text": HEARD} for call, words in ROWS]
    Path("in.jsonl").write_text("".join(json.dumps(r, ensure_ascii=False) + "\n" for r in records), "utf-8")
    book = openpyxl.Workbook()
    for row in [("call", "語", "text"), *((*row, HEARD) for row in ROWS)]:
        book.active.append(row)
    book.save("in.xlsx")

    def repaired(name, *options):
        correct(name, "-o", f"out-{name}", "--vocabulary-column", "語", *options, *more)
        if name.endswith("xlsx"):
            return [row[2] == SAID for row in list(openpyxl.load_workbook(f"out-{name}").active.values)[1:]]
        lines = Path(f"out-{name}").read_text("cp932" if name.endswith("csv") else "utf-8").splitlines()
        return [SAID in line for line in lines[-3:]]

    for name in ("in.csv", "in.jsonl", "in.xlsx"):
        assert repaired(name) == [True, False, False]
        assert repaired(name, "--group-by", "call") == [True, False, True]
        assert "--vocabulary-column" in correct(name, "--vocabulary-column", "words", "-o", f"no-{name}").log


def test_eval_takes_the_column(run):
    Path("pairs.jsonl").write_text(json.dumps({"text": HEARD, "reference": SAID, "words": ["菅野"]}))
    assert json.loads(run("eval", "pairs.jsonl", "--json", "--vocabulary-column", "words").stdout)["cer_after"] == 0


def test_over_http_words_stay_with_their_request(corrector):
    with serving(corrector) as client:
        items = [{"text": HEARD, "vocabulary": ["菅野"]}, {"text": HEARD}, {"text": "A: ザルバトリキサを飲みます。"}]
        results = client.post("/v1/correct/batch", json={"items": items}).json()["results"]
        assert [result["text"] for result in results[:2]] == [SAID, HEARD]
        assert [(flag["start"], flag["heard"]) for flag in results[2]["flags"]] == [(3, "ザルバトリキサ")]
        upload = client.post("/v1/correct/file", files={"file": ("a.txt", HEARD.encode())}, data={"vocabulary": "菅野"})
        assert upload.content.decode() == SAID
        many = [f"語{n}" for n in range(1001)]
        assert client.post("/v1/correct", json={"text": HEARD, "vocabulary": many}).is_client_error


def test_a_recording_takes_words_from_python_and_from_openais_fields(corrector):
    from sounds import spoken, write_wav

    from asrfix import Transcriber

    path = write_wav("a.wav", spoken("はい、ムラカミ様ですね。"))
    transcriber = Transcriber.load("tiny", corrector=corrector)
    assert "邑上" not in "".join(segment.text for segment in transcriber.transcribe(path))
    assert "邑上様" in "".join(segment.text for segment in transcriber.transcribe(path, vocabulary=["邑上(むらかみ)"]))
    with serving(corrector) as client:
        for fields in ({"keywords[]": ["邑上(むらかみ)"]}, {"prompt": "リクシアナ、邑上(むらかみ)"}):
            files = {"file": Path(path).read_bytes()}
            answer = client.post("/v1/audio/transcriptions", files=files, data=fields | {"language": "ja"})
            assert "邑上様" in answer.json()["text"]


def test_an_earlier_transcript_as_the_prompt_brings_no_errors():
    assert words_in_prompt("用語: リクシアナ、心房細動。鈴木さんは手足の経連があります。") == [
        "用語",
        "リクシアナ",
        "心房細動",
        "鈴木",
    ]
