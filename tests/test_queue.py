"""The review queue over HTTP: what it takes in, keeps and exports."""

import csv
import json
import os
import secrets
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import openpyxl
import pytest
from conftest import serving, wait_for
from sounds import silence, write_wav

from asrfix import AsrfixError
from asrfix.metrics.pairs import read_calls
from asrfix.review.desk import open_desk
from asrfix.transcripts.parts import Selection

HEARD, RIGHT = "手足の経連があります。", "手足の痙攣があります。"
TABLE = f"通話ID,話者,text\n1,患者,{HEARD}\n2,患者,{HEARD}\n1,医師,いつからですか。\n"


@pytest.fixture
def folder():
    (folder := Path("calls").resolve()).mkdir()
    return folder


@pytest.fixture
def client(corrector, folder):
    with serving(corrector, review=folder) as client:
        yield client


def calls(client, is_ready):
    def found():
        queue = client.get("/v1/queue").json()
        return [] if queue["preparing"] else queue["calls"]

    wait_for(lambda: is_ready(found()))
    return sorted(found(), key=lambda call: (call["name"], call["label"], call["id"]))


def send(client, call, kind, *decisions, **fields):
    listed = [dict(zip(("line", "start", "end", "text"), each, strict=True)) for each in decisions]
    event = {"id": secrets.token_hex(8), "kind": kind, "reviewer": "佐藤", "decisions": listed} | fields
    return client.post(f"/v1/queue/calls/{call['id']}/events", json=event)


def finish(client, call):
    shown = client.get(f"/v1/queue/calls/{call['id']}").json()
    over = [event["id"] for event in shown["events"] if event["kind"] == "decide"]
    send(client, call, "finish", over=over, lines=len(shown["lines"])).raise_for_status()


def test_a_tables_finished_calls_export_and_restore(client, folder, run):
    (folder / "day.csv").write_bytes(data := TABLE.encode("cp932"))
    write_wav(folder / "2.wav", silence(1))
    first, second = calls(client, lambda found: len(found) == 2)
    assert [(call["label"], call["has_recording"]) for call in (first, second)] == [("1", False), ("2", True)]
    assert client.get(f"/v1/queue/calls/{second['id']}/recording").content.startswith(b"RIFF")
    send(client, first, "decide", (1, 0, 4, "1,000mg"), reviewer="=佐藤").raise_for_status()
    finish(client, first)
    assert run("export", folder, "-o", folder / "out").exit_code == 0
    out, expected = folder / "out", TABLE.replace(HEARD, RIGHT, 1).replace("いつからですか。", '"1,000mgですか。"')
    assert (out / "corrected/day.csv").read_bytes().decode("cp932") == expected
    [call] = read_calls(out / "pairs.jsonl", ["call"])
    assert call.pairs == [(HEARD, RIGHT), ("いつからですか。", "1,000mgですか。")]
    rows = list(csv.DictReader((out / "audit.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["reviewer"], row["action"], row["heard"]) for row in rows] == [
        ("'=佐藤", "change", "いつから"),
        ("佐藤", "finish", None),
    ]
    run("restore", out / "corrected/day.csv", out / "report.csv", "-o", "back.csv")
    assert Path("back.csv").read_bytes() == (folder / "day.csv").read_bytes() == data
    (folder / "later.txt").write_text(HEARD, "utf-8")
    assert len(calls(client, lambda found: any(call["name"] == "later.txt" for call in found))) == 3


@pytest.mark.parametrize("name", ["a.xlsx", "a.json", "a.vtt"])
def test_a_deletion_is_exported_in_any_format(client, folder, run, name):
    book = openpyxl.Workbook()
    book.active.append(["text"])
    book.active.append([HEARD])
    book.save("a.xlsx")
    Path("a.json").write_text(json.dumps({"text": HEARD, "words": [{"word": each} for each in HEARD]}))
    Path("a.vtt").write_text(f"WEBVTT\n\n00:01.000 --> 00:02.000\n{HEARD}\n", "utf-8")
    Path(name).rename(folder / name)
    [call] = calls(client, bool)
    send(client, call, "decide", (0, 5, 11, "")).raise_for_status()
    finish(client, call)
    run("export", folder, "-o", "out")
    assert json.loads(Path("out/pairs.jsonl").read_bytes())["reference"] == "手足の痙攣"
    assert run("restore", f"out/corrected/{name}", "out/report.csv", "-o", "back").exit_code == 0


def test_no_change_to_a_file_costs_a_decision(client, folder, run):
    (path := folder / "day.csv").write_text(TABLE, "utf-8")
    first, second = calls(client, lambda found: len(found) == 2)
    for call in (first, second):
        send(client, call, "decide", (0, 3, 5, "経連")).raise_for_status()
        finish(client, call)
    path.write_text(TABLE.replace("text\n", "text\n3,患者,はい\n") + "2,医師,はい\n", "utf-8")
    same, grown, _ = calls(client, lambda found: len(found) == 3)
    assert [(call["id"], bool(call["finished_at"])) for call in (same, grown)] == [
        (first["id"], True),
        (second["id"], False),
    ]
    assert send(client, grown, "finish", lines=1).status_code == 409 and grown["counts"]["edits"] == 0
    path.unlink()
    assert [call["is_outdated"] for call in calls(client, lambda found: len(found) == 2)] == [True, True]
    run("export", folder, "-o", "out")
    assert f"1,患者,{HEARD}" in Path("out/corrected/day.csv").read_text("utf-8")


def test_of_many_at_once_one_wins_and_a_repeat_counts_once(client, folder):
    (folder / "a.txt").write_bytes(HEARD.encode("cp932"))
    [call] = calls(client, bool)
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda n: send(client, call, "decide", (0, 3, 5, "痙攣"), reviewer=f"r{n}"), range(8)))
    assert sorted(answer.status_code for answer in answers) == [200] + [409] * 7
    [won] = client.get(f"/v1/queue/calls/{call['id']}").json()["events"]
    assert send(client, call, "decide", (0, 3, 5, "痙攣"), id=won["id"]).json()["events"] == [won]
    refused = [
        send(client, call, "undo", over=[won["id"]]),
        send(client, call, "finish", lines=1),
        send(client, call, "decide", (0, 0, 2, "剝離")),
        send(client, call, "decide", (0, 9, 99, "熱")),
        send(client, {"id": 99}, "reopen"),
    ]
    codes = ["decided_by_another", "decided_by_another", "cannot_hold", "bad_request", "call_gone"]
    assert [answer.json()["error"]["code"] for answer in refused] == codes
    finish(client, call)
    assert send(client, call, "decide", (0, 0, 2, "両手")).json()["error"]["code"] == "call_finished"


def test_it_is_private_and_has_one_service(client, folder, corrector):
    assert client.get("/v1/queue", headers={"Authorization": ""}).status_code == 401
    assert os.name == "nt" or not (folder / ".asrfix-review/reviews.sqlite").stat().st_mode & 0o077
    with pytest.raises(AsrfixError, match="already serves"), open_desk(folder, Selection(), lambda: corrector):
        pass
