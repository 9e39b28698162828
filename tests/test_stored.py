"""What users stored with an earlier release opens, whole."""

import json
import lzma
import shutil
import tarfile
from pathlib import Path

import openpyxl
import pytest
from sounds import spoken, write_wav

from asrfix import Corrector, Transcriber
from asrfix.correct.calibration import Calibration, find_calibration, own_calibration_file
from asrfix.dictionary.changes import changes_of, undo
from asrfix.dictionary.dictfile import read_dictionary
from asrfix.dictionary.lexicon import load_lexicon

STORED = Path(__file__).parent / "stored/0.1.0"
DICT = Path("dict.txt")


@pytest.fixture(autouse=True)
def stored(empty_folder):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    Path("dict.txt.changes").rename(".dict.txt.changes")


def content(path):
    return list(openpyxl.load_workbook(path).active.values) if path.endswith("xlsx") else Path(path).read_bytes()


def test_a_dictionary_corrects_and_its_takes_are_not_mined_again(run, lm):
    assert [entry.term for entry in read_dictionary(DICT)] == ["痙攣", "心電図", "蜂窩織炎", "心電図"]
    assert Corrector(load_lexicon([DICT], only=True), lm).correct("心レンズを取ります。").text == "心電図を取ります。"
    Path("terms.txt").write_text("痙攣\n心電図\n蜂窩織炎\n", "utf-8")
    assert "0 new takes" in run("build-dict", "terms.txt", "-o", DICT, "--model", "tiny").log
    assert DICT.read_bytes() == (STORED / DICT).read_bytes()


@pytest.mark.parametrize(("is_safe", "threshold"), [(True, 0.85), (True, 0.9), (False, 0.99)])
def test_a_calibration_keeps_its_meaning_and_is_never_altered(lm, corrector, caplog, is_safe, threshold, monkeypatch):
    fields = json.loads(lzma.decompress(Path("calibration.json.xz").read_bytes()))
    content = json.dumps(fields | {"is_safe": is_safe, "threshold": threshold}, indent=1)
    with monkeypatch.context() as patch:
        patch.setenv("ASRFIX_HOME", str(Path("home").resolve()))
        (path := own_calibration_file(lm.fingerprint, 1)).write_text(content)
        carried = [find_calibration(lm.fingerprint) for _ in range(2)][-1]
        Calibration(lm.name, threshold=0.7).save(own_calibration_file(lm.fingerprint))
        assert find_calibration(lm.fingerprint).threshold == 0.7 and path.read_text() == content
    assert caplog.text.count("asrfix calibrate") == 1 and carried.threshold == threshold
    result = Corrector(corrector.lexicon, lm, calibration=carried).correct("急性心筋高速で入院しました。")
    assert next(edit.action for edit in result.edits if "梗塞" in edit.term) == ("apply" if is_safe else "suggest")


def test_a_change_journal_is_read_and_undone():
    assert [(change.id, change.undoes) for change in changes_of(DICT)] == [(1, None), (2, None), (3, 2), (4, None)]
    undo(DICT, 4)
    assert [entry.heard for entry in read_dictionary(DICT) if entry.by_hand] == ["花竹", "心レンズ"]


@pytest.mark.parametrize("report", ["report.jsonl", "report.csv"])
@pytest.mark.parametrize("name", ["call.txt", "call.json", "call.xlsx"])
def test_a_report_restores_and_says_what_it_cannot_prove(run, report, name):
    result = run("restore", f"corrected/{name}", report, "-o", name)
    assert result.exit_code == 0 and "cannot prove" in result.log
    assert content(name) == content(f"heard/{name}") != content(f"corrected/{name}")


@pytest.mark.parametrize("name", ["call.txt", "call.json", "call.xlsx"])
@pytest.mark.parametrize("copies", [0, 2])
def test_a_row_that_is_lost_or_doubled_is_noticed_where_it_moved_another(run, name, copies):
    rows = Path("report.jsonl").read_bytes().splitlines(keepends=True)
    first = next(row for row in rows if json.loads(row)["file"].endswith(name))
    Path("r.jsonl").write_bytes(b"".join(row * (copies if row == first else 1) for row in rows))
    assert run("restore", f"corrected/{name}", "r.jsonl", "-o", name).exit_code == 1 and not Path(name).exists()


@pytest.mark.parametrize("report", ["report.jsonl", "report.csv"])
def test_a_report_is_kept_by_a_later_run(correct, report):
    assert correct("heard/call.txt", "--report", report).exit_code == 0
    assert Path(f"{report}.orig").read_bytes() == (STORED / report).read_bytes()


@pytest.mark.parametrize(
    ("model", "engine"),
    [("tuned", "faster-whisper"), ("tuned", "openai-whisper"), ("tuned/model.pt", "openai-whisper")],
)
def test_a_tuned_folder_transcribes(model, engine):
    with tarfile.open("tuned.tar.xz") as archive:
        archive.extractall(filter="data")
    path = write_wav("a.wav", spoken("動悸です。"))
    assert [s.text for s in Transcriber.load(model, engine=engine, correct=False).transcribe(path)] == ["動悸です"]
