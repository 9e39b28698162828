"""No slip of the hand, signal or second run costs a file or its audit record."""

import json
import os
import signal
import stat
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest
from conftest import finish, start, wait_for
from sounds import pcm, track
from test_correct_command import HEARD, RIGHT, files, write

from asrfix import AsrfixError
from asrfix.dictionary.changes import change_entry
from asrfix.dictionary.dictfile import entry_from

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals, links or owners")
ENTRY = "経連 痙攣\n"
GREETING = "今日はとてもいい天気ですね。"


def rows(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


@pytest.mark.parametrize(
    "arguments",
    [
        "correct --report g/a.txt g/b.txt",
        "correct g -o out --report g/x.jsonl",
        "correct g/a.txt --report new/../g/b.txt",
        "correct g/a.txt -o new/../g/a.txt",
        "correct g -o new/../g",
        "correct g/a.txt --dict d.txt -o new/../d.txt",
        "correct g/a.txt --dict d.txt -o .d.txt.changes",
        "correct g/a.txt -o r.csv",
        "correct g/a.txt -o other-dict.txt",
        "correct d.txt --dict d.txt --in-place",
        "correct g/a.txt d.txt --terms ./d.txt --in-place",
        "correct r.csv --column heard --in-place",
        "restore fixed.txt r.csv -o new/../g/b.txt",
        "dict import terms.txt -o new/../d.txt",
        "dict add 動機 動悸 --dict new/../d.txt",
        "build-dict terms.txt --model tiny -o new/../d.txt",
        "build-dict terms.txt --model tiny -o new/../terms.txt",
    ],
)
def test_a_slip_replaces_nothing(run, correct, arguments):
    for name, text in {"g/a.txt": HEARD, "g/b.txt": HEARD * 2, "g/x.jsonl": '{"text": "はい"}\n'}.items():
        write(name, text)
    write("terms.txt", "動悸\n")
    run("dict", "add", "経連", "痙攣", "--dict", "other-dict.txt")
    correct("g/a.txt", "-o", "fixed.txt", "--report", "r.csv")
    write("d.txt", f"# {HEARD}{ENTRY}")
    before = {name: text for name, text in files().items() if text}
    assert run(*arguments.split()).exit_code == 1
    assert {name: text for name, text in files().items() if text} == before and not Path("new").exists()


def test_standard_input_is_an_input_too():
    write("a.txt")
    with Path("a.txt").open("rb") as stream:
        code, _, error = finish("correct", "-", "-o", "a.txt", stdin=stream)
    assert code == 1 and "an input" in error and files() == {"a.txt": HEARD}


def test_a_folders_reports_and_dictionaries_are_not_transcripts(correct, run):
    write("calls/a.txt")
    run("dict", "add", "経連", "痙攣", "--dict", "calls/words.txt")
    for day in ("monday", "tuesday"):
        assert "Files: 1 corrected." in correct("calls", "--in-place", "--report", f"calls/{day}.csv").log


@posix
@pytest.mark.parametrize(
    "arguments",
    [
        "correct loop",
        "correct a.txt -o loop",
        "correct a.txt -o loop/b.txt",
        "correct a.txt --report loop",
        "correct a.txt --dict loop",
        "dict add 経連 痙攣 --dict loop",
        "dict import a.txt -o loop",
        "build-dict a.txt -o loop",
        "serve --port 0 --dict loop",
    ],
)
def test_a_link_to_itself_gives_a_message(run, arguments):
    write("a.txt", "動悸\n")
    Path("loop").symlink_to("loop")
    result = run(*arguments.split())
    assert result.exit_code == 1 and "leads back to itself" in result.log and Path("loop").is_symlink()


@pytest.mark.parametrize("report", ["r.jsonl", "r.csv"])
def test_every_earlier_report_is_kept_and_still_restores(correct, run, report):
    for text in (HEARD, RIGHT, HEARD * 2, RIGHT):
        write("a.txt", text)
        correct("a.txt", "-o", f"{len(text)}.txt", "--report", report)
    assert sorted(name for name in files() if report in name) == [report, f"{report}.orig", f"{report}.orig.2"]
    assert run("restore", f"{len(HEARD)}.txt", f"{report}.orig", "-o", "back.txt").exit_code == 0
    assert files()["back.txt"] == HEARD


def signalled_at_b(number, moment):
    """Correct three files in place, and send a signal just before or after the second is replaced."""
    script = f"""
import os, pathlib
from asrfix.cli import main
def replace(scratch, target, real=pathlib.Path.replace):
    for now in ("before", "after"):
        if target.name == "b.txt" and now == {moment!r}:
            os.kill(os.getpid(), {int(number)})
        if now == "before":
            real(scratch, target)
pathlib.Path.replace = replace
main()
"""
    for name in "abc":
        write(f"calls/{name}.txt")
    command = [sys.executable, "-c", script, "correct", "calls", "--in-place", "--report", "r.jsonl"]
    assert subprocess.run(command, capture_output=True).returncode in (-number, 128 + number)


@posix
@pytest.mark.parametrize(("name", "moment"), [("SIGTERM", "before"), ("SIGHUP", "after"), ("SIGKILL", "after")])
def test_a_signal_leaves_a_record_of_every_rewritten_file(run, name, moment):
    signalled_at_b(getattr(signal, name), moment)
    rewritten = [name for name, text in files().items() if text == RIGHT]
    assert sorted(rewritten) == ["calls/a.txt", "calls/b.txt"][: 1 + (moment == "after")]
    for i, path in enumerate(rewritten):
        assert run("restore", path, "r.jsonl", "--file", path, "-o", i).exit_code == 0 and files()[str(i)] == HEARD
    assert not any(Path().rglob(".*"))


@posix
def test_the_next_run_removes_what_a_killed_one_left(correct):
    signalled_at_b(signal.SIGKILL, "before")
    assert [text for name, text in files("calls").items() if name.startswith(".")] == [RIGHT]
    assert correct("calls", "--in-place", "--report", "r.jsonl").exit_code == 0
    assert not any(Path().rglob(".*"))
    assert {row["file"] for row in rows("r.jsonl.orig") + rows("r.jsonl")} == {f"calls/{name}.txt" for name in "abc"}


def test_a_live_runs_hidden_file_is_no_leftover(correct):
    from asrfix.io.writing import replacing

    write("a.txt")
    with replacing(Path("slow.txt")) as stream:
        stream.write(b"whole")
        correct("a.txt", "--in-place")
    assert files()["slow.txt"] == "whole"


def test_records_are_synced_before_their_file_is_replaced(correct, monkeypatch):
    def sync(descriptor, real=os.fsync):
        real(descriptor)
        if Path("r.jsonl").exists() and os.path.sameopenfile(descriptor, report := os.open("r.jsonl", os.O_RDONLY)):
            seen.append((files()["a.txt"], len(rows("r.jsonl"))))
            os.close(report)

    seen = []
    write("a.txt")
    monkeypatch.setattr(os, "fsync", sync)
    correct("a.txt", "--in-place", "--report", "r.jsonl")
    assert seen == [(HEARD, 1)] and files()["a.txt"] == RIGHT


def test_a_file_that_cannot_be_replaced_leaves_no_record(correct, monkeypatch):
    def locked(scratch, target, real=Path.replace):
        if target.name == "a.txt":
            raise PermissionError(13, "Permission denied")
        real(scratch, target)

    write("a.txt")
    write("b.txt")
    monkeypatch.setattr(Path, "replace", locked)
    assert correct("a.txt", "b.txt", "--in-place", "--report", "r.jsonl").exit_code == 1
    assert [row["file"] for row in rows("r.jsonl")] == ["b.txt"]


def three_edits(name):
    lines = [HEARD.strip(), "心筋高速の疑いがあります。", HEARD.strip()]
    if name.endswith("xlsx"):
        book = openpyxl.Workbook()
        for cell in ["text", *lines]:
            book.active.append([cell])
        book.save(name)
    else:
        write(name, ("\n" * 20_000).join(lines))  # each edit in a block of its own


@pytest.mark.parametrize("report", ["r.jsonl", "r.csv"])
@pytest.mark.parametrize(("name", "target"), [("a.txt", "b.txt"), ("a.txt", "-"), ("a.xlsx", "b.xlsx")])
def test_restore_refuses_a_report_that_lacks_any_row(correct, run, report, name, target):
    three_edits(name)
    printed = correct(name, "-o", target, "--report", report).stdout_bytes
    if target == "-":
        Path(target := "printed.txt").write_bytes(printed)
    lines = Path(report).read_bytes().splitlines(keepends=True)
    head, body = lines[:-3], lines[-3:]
    for kept in ([1, 2], [0, 2], [0, 1], [], [0, 0, 1, 2], [2, 0, 1]):
        Path(report).write_bytes(b"".join([*head, *(body[i] for i in kept)]))
        code = run("restore", target, report, "-o", "back").exit_code
        assert (code, Path("back").exists()) == ((0, True) if kept == [2, 0, 1] else (1, False)), kept


def test_restore_refuses_an_output_that_was_edited_far_from_any_edit(correct, run):
    write("a.txt", HEARD + "\n" * 40_000 + "はい\n")
    correct("a.txt", "-o", "b.txt", "--report", "r.jsonl")
    write("b.txt", files()["b.txt"].replace("はい", "いえ"))
    assert run("restore", "b.txt", "r.jsonl", "-o", "back").exit_code == 1


def test_a_long_files_records_are_sealed_on_disk(correct, run, monkeypatch):
    monkeypatch.setattr("asrfix.batch.reportfile._MOST_HELD_LINES", 1)
    three_edits("a.txt")
    correct("a.txt", "-o", "b.txt", "--report", "r.csv")
    assert run("restore", "b.txt", "r.csv", "-o", "back").exit_code == 0 and files()["back"] == files()["a.txt"]


@pytest.mark.parametrize("form", ["txt", "srt", "json"])
@pytest.mark.parametrize("ending", [AsrfixError("The microphone was unplugged."), KeyboardInterrupt()])
def test_live_sound_is_on_disk_as_it_comes_and_stays_however_it_ends(run, correct, monkeypatch, form, ending):
    def microphone(stop, split):
        yield track(6, (0.5, GREETING))[None]
        so_far.append(files().get(f"x.{form}", ""))
        raise ending

    so_far = []
    write(f"x.{form}", "yesterday")
    monkeypatch.setattr("asrfix.speech.sources.microphone_blocks", microphone)
    result = run("transcribe", "--mic", "--model", "tiny", "-o", f"x.{form}", "--report", "r.jsonl")
    assert result.exit_code == 1 and "今日" in so_far[0]
    assert files() == {f"x.{form}": so_far[0], f"x.{form}.orig": "yesterday", "r.jsonl": ""}


@posix
def test_lines_from_a_pipe_are_on_disk_with_their_records_while_it_is_open(run):
    write("x.txt", "yesterday")
    with start("correct", "-", "-o", "x.txt", "--report", "r.jsonl") as process:
        try:
            process.stdin.write(HEARD.encode())
            process.stdin.flush()
            wait_for(lambda: files().get("x.txt") == RIGHT)
            assert [row["term"] for row in rows("r.jsonl")] == ["痙攣"]
            assert "cut short" in run("restore", "x.txt", "r.jsonl", "-o", "back").log
        finally:
            process.terminate()
            process.wait()
    assert run("restore", "x.txt", "r.jsonl", "-o", "back").exit_code == 0
    assert (files()["back"], files()["x.txt.orig"]) == (HEARD, "yesterday")


def test_live_output_that_ends_well_replaces_the_earlier_file(run):
    write("x.json", "yesterday" * 999)
    sound = pcm(track(9, (0.5, GREETING), (5, GREETING)))
    assert run("transcribe", "-", "--model", "tiny", "--no-correct", "-o", "x.json", stdin=sound).exit_code == 0
    assert list(files()) == ["x.json"] and len(json.loads(files()["x.json"])["segments"]) == 2


@pytest.mark.skipif(sys.platform == "win32" or os.geteuid(), reason="needs root")
def test_root_leaves_files_with_their_owner(correct, run):
    for name, text in {"a.txt": HEARD, "out.txt": "old", "d.txt": ENTRY}.items():
        write(name, text)
        os.chown(name, 1234, 5678)
        Path(name).chmod(0o640)
    correct("a.txt", "-o", "out.txt")
    correct("a.txt", "--in-place")
    run("dict", "add", "動機", "動悸", "--dict", "d.txt")
    change_entry(Path("d.txt"), None, entry_from("花竹", "花竹"))
    assert {"a.txt.orig", ".d.txt.changes"} < set(files()) and files()["a.txt"] == files()["out.txt"] == RIGHT
    assert {(path.stat().st_uid, path.stat().st_gid) for path in Path().iterdir()} == {(1234, 5678)}
    assert {stat.S_IMODE(path.stat().st_mode) for path in Path().glob("[!.]*")} == {0o640}


@pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")
def test_a_report_on_windows_is_its_users_alone(correct):
    import win32security

    write("a.txt")
    correct("a.txt", "--report", "r.jsonl")
    rules = win32security.GetFileSecurity(
        "r.jsonl", win32security.DACL_SECURITY_INFORMATION
    ).GetSecurityDescriptorDacl()
    users = [win32security.LookupAccountSid(None, rules.GetAce(i)[2])[0] for i in range(rules.GetAceCount())]
    assert users == [os.getlogin()]
