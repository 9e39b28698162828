import csv
import json
import os
import stat
from pathlib import Path

import pytest
from conftest import finish, start

from asrfix.transcripts.blocks import blocks_of

HEARD, RIGHT = "手足の経連があります。\n", "手足の痙攣があります。\n"


def write(name, text=HEARD):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text.encode())


def files(folder="."):
    return {
        path.relative_to(folder).as_posix(): path.read_text("utf-8")
        for path in Path(folder).rglob("*")
        if path.is_file()
    }


def test_a_folder_goes_on_past_a_bad_file(correct):
    write("calls/a.txt")
    write("calls/broken.json", "{")
    write("calls/may/b.txt")
    for _ in range(2):  # the second run must not take the first one's output for input
        result = correct("calls", "-o", "calls/out")
        assert result.exit_code == 1 and "2 corrected, 1 failed" in result.log
        assert files("calls/out") == {"a.txt": RIGHT, "may/b.txt": RIGHT}


@pytest.mark.parametrize(
    "arguments",
    [
        ["a.txt", "-o", "./a.txt"],
        ["a.txt", "-o", "."],
        ["a.txt", "--report", "a.txt"],
        ["a.txt", "-o", "asrfix-dict.txt"],
        ["a.txt", "-o", "b.txt", "--report", "b.txt"],
        ["a.txt", "other/a.txt", "-o", "out"],
        ["missing.txt", "-o", "a.txt"],
    ],
)
def test_nothing_is_overwritten_by_accident(correct, arguments):
    for name in ("a.txt", "other/a.txt", "asrfix-dict.txt"):
        write(name)
    before = files()
    assert correct(*arguments).exit_code == 1
    assert files() == before


def test_in_place_never_replaces_a_backup(correct):
    for text in (HEARD, RIGHT, HEARD * 2):
        write("a.txt", text)
        assert correct("a.txt", "--in-place").exit_code == 0
    assert files() == {"a.txt": RIGHT * 2, "a.txt.orig": HEARD, "a.txt.orig.2": HEARD * 2}


@pytest.mark.parametrize("options", [["-o", "out.txt"], ["--in-place"]])
def test_a_full_disk_leaves_nothing_half_done(correct, monkeypatch, options):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    write("a.txt")
    monkeypatch.setattr(os, "fsync", full)
    result = correct("a.txt", *options)
    assert result.exit_code == 1 and "disk is full" in result.log
    assert files() == {"a.txt": HEARD}


def test_in_place_keeps_the_report_of_an_earlier_run(correct):
    write("a.txt")
    for _ in range(2):
        correct("a.txt", "--in-place", "--report", "r.jsonl")
    assert "経連" in files()["r.jsonl.orig"] and files()["r.jsonl"] == ""


def test_a_file_whose_records_do_not_fit_on_the_disk_is_left_alone(correct, monkeypatch):
    real_write = os.write

    def full_at_b(descriptor, data):
        if b"b.txt" in data:
            raise OSError(28, "No space left on device")
        return real_write(descriptor, data)

    write("a.txt")
    write("b.txt")
    monkeypatch.setattr(os, "write", full_at_b)
    assert correct("a.txt", "b.txt", "--in-place", "--report", "r.jsonl").exit_code == 1
    assert (files()["a.txt"], files()["b.txt"], json.loads(files()["r.jsonl"])["file"]) == (RIGHT, HEARD, "a.txt")


def test_the_report(correct, run):
    write("a.txt", f"はい\n[00:01.000 --> 00:02.000] 山田: {HEARD}")
    correct("a.txt", "-o", "b.txt", "--report", "r.jsonl")
    record = json.loads(Path("r.jsonl").read_bytes())
    expected = {"file": "a.txt", "place": "line 2", "time": "00:01.000 --> 00:02.000", "speaker": "山田", "start": 33}
    assert record.items() >= (expected | {"end": 35, "heard": "経連", "term": "痙攣", "action": "apply"}).items()
    assert "xlm-roberta-base@" in record["model"] and record["dictionaries"].startswith("medical@")
    assert os.name == "nt" or stat.S_IMODE(Path("r.jsonl").stat().st_mode) == 0o600
    assert run("restore", "b.txt", "r.jsonl", "-o", "c.txt").exit_code == 0
    assert Path("c.txt").read_bytes() == Path("a.txt").read_bytes()
    assert "does not match" in run("restore", "a.txt", "r.jsonl", "-o", "d.txt").log


def test_no_cell_of_a_report_is_a_formula(correct):
    write("=a.csv", f"speaker,time,text\n@SUM(A1),-1+1,{HEARD}")
    correct("=a.csv", "--report", "r.csv")
    [row] = csv.DictReader(Path("r.csv").read_text("utf-8-sig").splitlines())
    assert (row["file"], row["speaker"], row["time"]) == ("'=a.csv", "'@SUM(A1)", "'-1+1")


def test_diff_and_explain_leave_standard_output_to_the_result(correct):
    result = correct("-", "--diff", "--explain", stdin=HEARD.encode())
    assert result.stdout == RIGHT
    assert "手足の[-経連-]{+痙攣+}があります。" in result.stderr
    assert "経連 → 痙攣: apply" in result.stderr and "top words: " in result.stderr


@pytest.mark.parametrize(("form", "shape"), [("txt", "{}\n"), ("jsonl", '{{"text": "{}"}}\n')])
def test_a_stream_is_answered_line_by_line(form, shape):
    with start("correct", "-", "--format", form) as process:
        for _ in range(2):
            process.stdin.write(shape.format(HEARD.strip()).encode())
            process.stdin.flush()
            assert process.stdout.readline().decode() == shape.format(RIGHT.strip())
        assert process.communicate()[0] == b"" and process.returncode == 0


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp932", "utf-16"])
@pytest.mark.parametrize("size", [1, 3, 7])
def test_blocks_end_at_line_ends_however_the_bytes_arrive(encoding, size):
    text = "id\r\n上と不の痙攣があります。\r\n動悸\r\n最後"
    data = text.encode(encoding)
    blocks = list(blocks_of((data[at : at + size] for at in range(0, len(data), size)), "a"))
    assert "".join(block.text for block in blocks) == text
    assert all(block.text.endswith("\r\n") for block in blocks[:-1])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.txt"], "no such file"),
        (["a.txt", "--terms", "empty.txt"], "holds no terms"),
        (["a.txt", "--dict", "a.txt"], "a.txt:1: expected"),
        (["a.txt", "--lm", "./no/such/model"], "could not be downloaded"),
        (["a.txt", "--only"], "--only leaves nothing"),
    ],
)
def test_a_fault_gives_one_message_and_no_traceback(arguments, message):
    write("a.txt")
    write("empty.txt", "")
    code, out, err = finish("correct", *arguments)
    assert (code, out) == (1, "") and message in err and err.count("Error") == 1 and "Traceback" not in err


def test_eval(run):
    pairs = [(HEARD, RIGHT), ("祖母が脳高速で倒れた", "祖母が脳高速で倒れた"), ("動悸です", "動悸です")]
    write("pairs.csv", "text,reference\n" + "".join(f"{a.strip()},{b.strip()}\n" for a, b in pairs))
    figures = json.loads(run("eval", "pairs.csv", "--json", "--plot", "curve.png").stdout)
    assert (figures["term_errors_fixed"], figures["term_precision"], figures["lines_worse"]) == (100, 50, 1)
    assert figures["cer_before"] == round(100 * 2 / 24, 2)
    assert [(edit["pair"], edit["term"]) for edit in figures["worst_edits"]] == [(2, "脳梗塞")]
    assert Path("curve.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("p.jsonl", '{"text": "a", "reference": "a"}\n{"text": "a"}', "p.jsonl:2"),
        ("p.csv", "text,reference\na,\n", "p.csv:2"),
    ],
)
def test_eval_names_a_pair_with_no_reference(run, name, text, message):
    write(name, text)
    assert message in run("eval", name).log
