"""Subtitles as players read them."""

from pathlib import Path

import pytest
from conftest import through
from reading import replaced, utterances_of

HEARD = "父は心筋高速で入院しました。"
TIMES = "00:00:01,000 --> 00:00:02,000"
NEXT = "\n\n9\n00:00:05,000 --> 00:00:06,000\nはい\n"
ASS = """[Script Info]
Title: 心筋高即
[V4+ Styles]
Format: Name, Fontname
[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Comment: 0,0:00:00.00,0:00:01.00,Default,,0,0,0,,父は心筋高即で入院しました。
Dialogue: 0,0:00:01.00,0:00:02.50,A,患者,0,0,0,,{\\an8}はい,ええ。\\N父は{\\b1}心筋高速で入院しました。
Dialogue: 0,0:00:03.00,0:00:04.00,Default,,0,0,0,,{\\p1}m 0 0 l 9 9{\\p0}
"""
SAMPLES = {
    "unpadded.vtt": f"WEBVTT\n\n0:0:1.5 --> 0:1:2.25\n{HEARD}",
    "space-line.vtt": f"WEBVTT\nKind: captions\n\n00:01.000 --> 00:02.000 align:start\n \n{HEARD}\n \n\n",
    "no-header.vtt": f"00:01.000 --> 00:02.000\n{HEARD}",
    "no-blank.vtt": f"WEBVTT\n00:01.000 --> 00:02.000\nはい\n00:03.000 --> 00:04.000\n{HEARD}",
    "open-ruby.vtt": f"WEBVTT\n\n00:01.000 --> 00:02.000\n<ruby>実<rt>じつ</ruby>は{HEARD}<ruby>熱<rt>ね</rt></ruby>",
    "never-closed.vtt": f"WEBVTT\n\n00:01.000 --> 00:02.000\n<ruby>実<rt>じつ、{HEARD}",
    "negative.srt": f"1\n00:00:-1,-20 --> 00:00:02,000\n{HEARD}",
    "short-arrow.srt": f"1\n00:00:01,000->00:00:02,000\n{HEARD}",
    "arrows.srt": f"1\n{TIMES}\n10:00 --> 11:00 に、{HEARD}{NEXT}",
    "doubled.srt": f"1\n1\n{TIMES}\n{HEARD}\n\n2\n{NEXT}",
    "no-numbers.srt": f"{TIMES}\nはい\n\n{HEARD}\n00:00:05,000 --> 00:00:06,000\nはい",
    "blank-after-times.srt": f"1\n{TIMES}\n\n{HEARD}{NEXT}",
    "a.ass": ASS,
    "a.ssa": f"[Events]\nFormat: Marked, Start, End, Text\nDialogue: Marked=0,0:00:01.00,0:00:02.00,{HEARD}",
}


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("cp932", "\r\r\n"), ("utf-16", "\r\n")])
@pytest.mark.parametrize("name", SAMPLES)
def test_byte_for_byte(correct, name, encoding, newline):
    text = SAMPLES[name].replace("\n", newline)
    assert through(correct, name, text.encode(encoding)) == text.replace("高速", "梗塞").encode(encoding)


def test_what_was_passed_over_is_named_by_its_line(correct):
    text = f"心筋高速の講演\n\n1\n00:00:01,000 --> soon\nはい\n\nmade by a tool\n\n{HEARD}{NEXT}"
    Path("a.srt").write_text(text, "utf-8")
    result = correct("a.srt")
    assert result.stdout == text.replace("高速で", "梗塞で") and "心筋" not in result.log
    assert "passed over: line 1, 4, 7." in result.log and "with the cue above: line 9." in result.log


@pytest.mark.parametrize("name", ["space-line.vtt", "doubled.srt", "arrows.srt", "a.ass"])
@pytest.mark.parametrize("newline", ["\n", "\r\r\n"])
def test_an_ordinary_file_gets_no_notice(name, newline):
    assert not replaced(SAMPLES[name].replace("\n", newline), name[-3:], "高速", "梗塞")[1]


def test_the_speech_of_ass_and_of_ruby():
    assert [(u.speaker, u.text, u.seconds) for u in utterances_of(ASS, "ass") if u.text] == [
        ("患者", "はい,ええ。", (1, 2.5)),
        ("患者", HEARD, (1, 2.5)),
    ]
    assert [u.text for u in utterances_of(SAMPLES["open-ruby.vtt"], "vtt")] == [f"実は{HEARD}熱"]


def test_a_broken_line_of_ass_is_named():
    assert (
        "line 2, 3."
        in replaced(f"[Events]\nFromat: Start, Text\nDialogue: 0:00:01.00,{HEARD}", "ass", "高", "梗")[1][0]
    )


def rolling(*cues):
    return "".join(f"00:00:{at:02},000 --> 00:00:{at + 1:02},000\n{text}\n\n" for at, text in enumerate(cues)).encode()


def test_rolling_and_growing_lines_are_repaired_alike(correct):
    heard = rolling("はい", "はい\n父は", "父は心筋高", "父は心筋高速", HEARD, f"{HEARD}\nそうですか")
    assert through(correct, "a.srt", heard).decode() == heard.decode().replace("高", "梗").replace("速", "塞")


def test_a_line_that_is_said_again_later_is_no_copy():
    data = f"1\n{TIMES}\nはい{NEXT}"
    assert [u.copy_of for u in utterances_of(data, "srt")] == [None, None]
    assert [u.copy_of for u in utterances_of(rolling("はい", "はい、そうです"), "srt")] == [1, None]
