"""Every format, through the real corrector: the same file comes back with only the terms repaired."""

import dataclasses
import json
import zipfile
from pathlib import Path

import openpyxl
import pytest
from conftest import through
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.chart import BarChart, Reference

HEARD, RIGHT = "手足の経連があります。", "手足の痙攣があります。"
TEXT_SAMPLES = {
    "a.txt": f"系連: {HEARD}\n\n  [00:01.000 --> 00:03.500]  髙橋：{HEARD}  \n【系連】はい",
    "a.srt": f"001\n00:00:01,000 --> 00:00:03,500 X1:40\n{{\\an8}}<i>{HEARD}</i>\n\n\n"
    "2\n00:00:04,000 --> 00:00:05,000\n系連: はい\n",
    "a.vtt": f"WEBVTT\n\nNOTE 手足の系連\n\n系連/1\n00:01.000 --> 00:03.500 line:90%\n<v 系連>A&amp;B、{HEARD}</v>\n",
    "a.tsv": f'start\tend\ttext\n0\t1500\t"{HEARD}\n',
    "a.csv": f'通話記録,,\n\nid,speaker,Text\n007,手足の系連,"「""痛い""」,\n{HEARD}"\n,,\n008,B,{HEARD}',
    "a.jsonl": f'{{"id":1.50, "note":"手足の系連","text":"\\"𠮷\\u3000{HEARD}"}}\n\n{{"text":null}}\n'.replace(
        "𠮷", "\\ud842\\udfb7"
    ),
    "a.json": f'{{\n  "text": "{HEARD}",\n  "segments": [ {{"start": 1.0e0, "text": "{HEARD}"}} ]\n}}',
}


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("cp932", "\r\n"), ("utf-16", "\r")]
)
@pytest.mark.parametrize("name", TEXT_SAMPLES)
def test_byte_for_byte(correct, name, encoding, newline):
    def saved(text):
        data = text.replace("\n", newline).encode(encoding)
        return data.replace(b"\xee\xe0", b"\xfb\xfc") if encoding == "cp932" else data  # 髙 as Windows writes it

    assert through(correct, name, saved(TEXT_SAMPLES[name])) == saved(TEXT_SAMPLES[name].replace("経連", "痙攣"))


@pytest.mark.parametrize("prefix", ["2024/05/01 10:00:00 経連: ", "経連 (10:00): ", "10:00:01\t経連\t", "- 経連："])
def test_a_speaker_is_never_corrected(correct, prefix):
    assert (
        through(correct, "a.txt", f"{prefix}脳高速で入院しました。".encode()).decode()
        == f"{prefix}脳梗塞で入院しました。"
    )


def cues(*texts):
    return "".join(
        f"{i + 1}\n00:00:0{i},000 --> 00:00:0{i + 1},000\n{text}\n\n" for i, text in enumerate(texts)
    ).encode()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (["父は心筋高", "速で入院しました。"], ["父は心筋梗", "塞で入院しました。"]),
        (["父は心筋梗", "塞で入院しました。"], ["父は心筋梗", "塞で入院しました。"]),
        (["手足の経\n連があります。"], ["手足の痙\n攣があります。"]),
        (["手足の<u>経</u>連があります。"], ["手足の<u>痙</u>攣があります。"]),
    ],
)
def test_a_term_cut_by_a_cue_a_line_or_markup(correct, before, after):
    assert through(correct, "a.srt", cues(*before)) == cues(*after)


def test_a_term_that_cp932_cannot_hold_is_suggested(run):
    Path("dict.txt").write_text("網膜白離 網膜剝離\n", "utf-8")
    Path("a.txt").write_bytes(data := "網膜白離の手術です。\n".encode("cp932"))
    assert run("correct", "a.txt", "--only", "--dict", "dict.txt", "--report", "r.jsonl").stdout_bytes == data
    record = json.loads(Path("r.jsonl").read_bytes())
    assert (record["action"], record["term"]) == ("suggest", "網膜剝離")


def whisper_result(middle):
    words = ["手足", "の", *middle, "があります。"]
    timed = [
        {"word": word, "start": i / 2, "end": (i + 1) / 2, "probability": 0.9 - i / 10} for i, word in enumerate(words)
    ]
    first = {"id": 0, "start": 0.0, "end": 2.5, "text": "".join(words), "tokens": [1, 2, 3], "words": timed}
    second = {"id": 1, "start": 3.0, "end": 4.0, "text": "はい。", "tokens": [4]}
    second["words"] = [{"word": "はい。", "start": 3.0, "end": 4.0, "probability": 1.0}]
    return {"text": first["text"] + second["text"], "segments": [first, second], "language": "ja"}


@pytest.mark.parametrize("form", ["txt", "srt", "vtt", "tsv"])
@pytest.mark.parametrize("highlight", [False, True])
def test_files_from_openai_whispers_writers(correct, form, highlight):
    from whisper.utils import get_writer

    get_writer(form, ".")(whisper_result(["経", "連"]), "heard", highlight_words=highlight)
    get_writer(form, ".")(whisper_result(["痙", "攣"]), "right", highlight_words=highlight)
    assert through(correct, f"a.{form}", Path(f"heard.{form}").read_bytes()) == Path(f"right.{form}").read_bytes()


def test_json_from_openai_whispers_writer(correct):
    from whisper.utils import get_writer

    get_writer("json", ".")(expected := whisper_result(["経", "連"]), "heard")
    output = through(correct, "a.json", Path("heard.json").read_bytes())
    expected["text"] = RIGHT + "はい。"
    expected["segments"][0] |= {"text": RIGHT, "tokens": []}
    expected["segments"][0]["words"][2:4] = [{"word": "痙攣", "start": 1.0, "end": 2.0, "probability": 0.9 - 3 / 10}]
    assert json.loads(output) == expected and output.isascii()


def test_segments_from_faster_whisper(correct):
    from faster_whisper import WhisperModel

    from asrfix.speech.conversion import ctranslate2_folder
    from asrfix.speech.voices import OpenJTalk

    audio = OpenJTalk().speak("父は心筋梗塞で入院しました。手足に痙攣があり、心電図を取りました。")
    model = WhisperModel(str(ctranslate2_folder("small")), compute_type="int8")
    segments, _ = model.transcribe(audio, language="ja", beam_size=1, temperature=0, word_timestamps=True)
    heard = [dataclasses.asdict(segment) for segment in segments]
    output = json.loads(through(correct, "a.json", json.dumps(heard, ensure_ascii=False).encode()))
    assert output != heard
    for before, after in zip(heard, output, strict=True):
        assert after.keys() == before.keys() and "".join(word["word"] for word in after["words"]) == after["text"]
        assert after["tokens"] == (before["tokens"] if after["text"] == before["text"] else [])


def test_whisperx_with_words_that_have_no_times(correct):
    words = [
        {"word": c} if c == "経" else {"word": c, "start": i, "end": i + 1, "score": 1} for i, c in enumerate(HEARD)
    ]
    heard = {
        "segments": [{"start": 0, "end": 11, "text": f" {HEARD}", "words": words, "speaker": "A"}],
        "word_segments": words,
    }
    output = json.loads(through(correct, "a.json", json.dumps(heard).encode()))
    merged = [*words[:3], {"word": "痙攣", "start": 4, "end": 5, "score": 1}, *words[5:]]
    assert output["word_segments"] == output["segments"][0]["words"] == merged


@pytest.mark.parametrize("errors", ["surrogateescape", "replace"])
def test_whisper_cpp_with_half_characters(correct, errors):
    data = HEARD.encode()
    pieces = [b"[_BEG_]", data[:9], data[9:11], data[11:15], data[15:]]
    tokens = [
        {"text": piece.decode("utf-8", errors), "offsets": {"from": i, "to": i + 1}, "id": i, "p": 1}
        for i, piece in enumerate(pieces)
    ]
    heard = {"systeminfo": "", "transcription": [{"text": HEARD, "tokens": tokens}]}
    output = through(correct, "a.json", json.dumps(heard, ensure_ascii=False).encode("utf-8", "surrogateescape"))
    merged = {"text": "痙攣", "offsets": {"from": 2, "to": 4}, "id": None, "p": 1}
    assert json.loads(output)["transcription"] == [{"text": RIGHT, "tokens": [*tokens[:2], merged, tokens[4]]}]


def test_a_workbook_keeps_all_but_the_edited_cells(correct, run):
    book = openpyxl.Workbook()
    rich = CellRichText("手足の経", TextBlock(InlineFont(b=True), "連があります。"))
    for row in [["通話記録"], ["id", "発話", "メモ"], ["007", HEARD, HEARD], [8, rich, "=A4*2"]]:
        book.active.append(row)
    chart = BarChart()
    chart.add_data(Reference(book.active, 1, 4))
    book.active.add_chart(chart)
    book.save("in.xlsx")
    Path("out.xlsx").write_bytes(through(correct, "a.xlsx", Path("in.xlsx").read_bytes(), "--column", "発話"))

    assert list(openpyxl.load_workbook("out.xlsx").active.values)[2:] == [("007", RIGHT, HEARD), (8, RIGHT, "=A4*2")]
    assert openpyxl.load_workbook("out.xlsx", rich_text=True).active["B4"].value[1].font.b
    with zipfile.ZipFile("in.xlsx") as before, zipfile.ZipFile("out.xlsx") as after:
        assert [name for name in before.namelist() if before.read(name) != after.read(name)] == [
            "xl/worksheets/sheet1.xml"
        ]
    run("restore", "out.xlsx", "report.csv", "--column", "発話", "-o", "back.xlsx")
    assert [cell.value for cell in openpyxl.load_workbook("back.xlsx").active["B"][2:]] == [HEARD, HEARD]


@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_rows_are_separate_calls_unless_grouped(correct, form):
    rows = [
        ("1", "先週から動悸と息切れが続いています。"),
        ("2", "予約をお願いします。"),
        ("1", "夜になると動機がひどいです。"),
    ]
    lines = [f"{c},{t}" if form == "csv" else json.dumps({"call": c, "text": t}) for c, t in rows]

    def verdicts(lines, *options):
        Path(f"a.{form}").write_text("\n".join(["call,text"] * (form == "csv") + lines), "utf-8")
        correct(f"a.{form}", "--report", "r.jsonl", *options)
        return [
            (row["action"], row["confidence"]) for row in map(json.loads, Path("r.jsonl").read_bytes().splitlines())
        ]

    assert verdicts(lines[2:]) == verdicts(lines) != verdicts(lines, "--group-by", "call")


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.json", b'{"segments": [{"text": "a"}, {"te', "truncated"),
        ("a.jsonl", b'{"text": "a"}\n' * 9000 + b'{"text"', "line 9001"),
        ("a.jsonl", b'{"body": "a"}', "no “text” field"),
        ("a.srt", "熱です。\n".encode(), "line 1: there is no cue"),
        ("a.ass", "熱です。\n".encode(), "no “Dialogue:” line"),
        ("a.txt", b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00", "not text"),
        ("a.txt", b"a" * 600_000, "over the limit"),
        ("a.csv", b"id,body\n1,a\n", "no column “text”. The columns are: id, body"),
        ("a.csv", "1,山田花子,熱です\n".encode(), "No row looks like a header"),
        ("a.csv", b'id,text\n1,"a\n2,b\n', "line 2: a quote"),
        ("a.csv", b"id,text\n1,a,b\n", "line 2 has more cells"),
        ("a.xlsx", b"PK\x03\x04 half", "not a whole XLSX"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gives_one_message_and_no_output(correct, name, data, message):
    Path(name).write_bytes(data)
    for options in ([], ["-o", "out", "--report", "r.jsonl"]):
        result = correct(name, *options)
        assert result.exit_code == 1 and result.stdout == ""
        assert message in result.log and result.log.count("Error") == 1 and name in result.log
    assert [path.name for path in Path().iterdir()] == [name]
