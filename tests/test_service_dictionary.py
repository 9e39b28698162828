import os
import shutil
from pathlib import Path

import pytest
from conftest import XLM_R, finish, serving, wait_for
from sounds import spoken, write_wav

from asrfix import AsrfixError
from asrfix.dictionary.changes import change_entry, changes_of, undo
from asrfix.dictionary.dictfile import entry_from

TEXT = "手足の経連があります。"
PROTECTED = "# 保護\n花竹 花竹\n経連 経連\n"


@pytest.fixture(scope="module")
def client(corrector, tmp_path_factory):
    with serving(corrector, tmp_path_factory.mktemp("service") / "dict.txt", allow_edits=True) as client:
        client.path = client.service.settings.dictionary
        yield client


def is_corrected(client):
    return "痙攣" in client.post("/v1/correct", json={"text": TEXT}).json()["text"]


def save(client, text):
    client.path.write_text(text, "utf-8")
    client.service.rules.refresh(at_once=True)


def start_with(client, text):
    for _ in range(2):  # the second save confirms that lines were deleted
        save(client, text)


def health(client):
    return client.get("/healthz").json()["status"]


def test_an_edit_on_disk_takes_effect_even_in_a_new_file(client):
    assert is_corrected(client)
    client.path.write_text(PROTECTED.rstrip(), "utf-8")  # as Notepad leaves it
    wait_for(lambda: not is_corrected(client))
    client.path.write_text("経連 痙攣\n" + PROTECTED.replace("経連 経連\n", "") + "山竹 山竹\n", "utf-8")
    wait_for(lambda: health(client) == "degraded")
    client.path.write_bytes(client.path.read_bytes())
    wait_for(lambda: is_corrected(client))


@pytest.mark.parametrize(
    "stalled",
    ["# 保護\n", "# 保護\n花竹 花竹\n", "山竹 山竹\n花竹 花竹\n", "動機 動悸\n花竹 花竹\n", "花竹 花竹\n経連 経連\n"],
    ids=["after a comment", "after a line", "after a new line", "while sorted", "before a plain entry"],
)
def test_a_save_that_stalls_at_a_lines_end_is_no_deletion_until_it_is_saved_again(client, stalled):
    start_with(client, PROTECTED + "動機 動悸\n")
    save(client, stalled)
    client.service.rules.refresh(at_once=True)  # looking again is not saving again
    assert health(client) == "degraded" and not is_corrected(client)
    assert "once more" in client.get("/healthz").json()["faults"][0]
    save(client, stalled)
    assert health(client) == "ok" and is_corrected(client) == ("経連" not in stalled)


def test_a_deletion_above_the_last_line_takes_effect_and_is_logged(client, caplog):
    start_with(client, PROTECTED + "動機 動悸\n")
    caplog.clear()
    save(client, "花竹 花竹\n動機 動悸\n")
    assert health(client) == "ok" and is_corrected(client) and "1 protection(s) were deleted" in caplog.text


def test_a_last_line_that_another_service_removed_is_no_stall(client):
    start_with(client, "経連 経連\n川竹 川竹\n")
    change_entry(client.path, entry_from("川竹", "川竹"), None)
    client.service.rules.refresh(at_once=True)
    assert health(client) == "ok" and "川竹" not in client.service.rules.corrector.lexicon.protections


@pytest.mark.parametrize(
    "data",
    [b"", b"\n", "花竹\n".encode(), PROTECTED[:-2].encode(), PROTECTED.encode()[:-2], b"\0" * 40, None],
    ids=["empty", "blank", "malformed", "cut in a line", "cut in a character", "zeroed", "gone"],
)
def test_a_bad_file_leaves_the_last_good_one(client, data):
    start_with(client, PROTECTED)
    client.path.unlink() if data is None else client.path.write_bytes(data)
    wait_for(lambda: health(client) == "degraded")
    assert "dict.txt" in client.get("/healthz").json()["faults"][0] and not is_corrected(client)
    assert client.post("/v1/dictionary/changes", json={"add": {"heard": "山竹", "term": "山竹"}}).status_code == 409
    client.path.write_text(PROTECTED, "utf-8")
    wait_for(lambda: health(client) == "ok")


def test_a_change_is_in_force_at_once_and_can_be_undone(client):
    start_with(client, "動機 動悸\n")
    made = client.post("/v1/dictionary/changes", json={"add": {"heard": "経連", "term": "経連"}}).json()["change"]
    assert not is_corrected(client)
    shown = client.get("/v1/dictionary").json()
    assert [entry["heard"] for entry in shown["entries"]] == ["動機", "経連"] and shown["changes"][0] == made
    assert shown["findings"][0]["line"] == 1 and "everyday word" in shown["findings"][0]["message"]
    assert [client.post(f"/v1/dictionary/changes/{made['id']}/undo").status_code for _ in range(2)] == [200, 409]
    assert is_corrected(client) and client.path.read_text("utf-8") == "動機 動悸\n"


@pytest.mark.parametrize(
    ("heard", "term", "status"),
    [
        ("セパゾン", "セフゾン", 409),
        ("経連\n花竹", "痙攣", 400),
        ("#経連", "痙攣", 400),
        ("経連", "=A1", 400),
        (" ", "痙攣", 400),
    ],
)
def test_a_risky_or_malformed_entry_is_refused(client, heard, term, status):
    start_with(client, PROTECTED)
    assert client.post("/v1/dictionary/changes", json={"add": {"heard": heard, "term": term}}).status_code == status
    assert client.path.read_text("utf-8") == PROTECTED


def test_undoing_restores_the_bytes_and_keeps_other_edits():
    path, original = Path("d.txt"), "経連　痙攣 # 外来\r\n心レンズ 心電図\r\n花竹 花竹\r\n".encode("cp932")
    path.write_bytes(original)
    change_entry(path, entry_from("経連", "痙攣"), entry_from("軽連", "痙攣", "けいれん"))
    change_entry(path, entry_from("心レンズ", "心電図"), None)
    assert path.read_bytes().decode("cp932") == "軽連\t痙攣\tケイレン # 外来\r\n花竹 花竹\r\n"
    with pytest.raises(AsrfixError, match="cannot hold"):
        change_entry(path, None, entry_from("白離", "剝離"))
    by_hand = "山竹 山竹".encode("cp932")
    path.write_bytes(path.read_bytes() + by_hand)
    undo(path, 1)
    undo(path, 2)
    assert path.read_bytes() == original + by_hand
    assert [change.undoes for change in changes_of(path)] == [None, None, 1, 2]


def test_a_downloaded_home_works_elsewhere_with_no_hub(tmp_path):
    code, out, error = finish("download", "--lm", XLM_R, "--model", "tiny", env=os.environ | {"ASRFIX_HOME": "here"})
    assert code == 0, error
    assert [len(line.split("\t")[1]) for line in out.splitlines()] == [40, 40]
    Path("here").rename("there")
    for path in Path("there").rglob("*"):
        os.utime(path)  # as a copy leaves it
    offline = {"ASRFIX_HOME": "there", "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "none")}
    write_wav("a.wav", spoken("心筋梗塞の疑いがあります。"))
    code, out, error = finish("transcribe", "a.wav", "--lm", XLM_R, "--model", "tiny", env=os.environ | offline)
    shutil.rmtree("there")
    assert code == 0 and "心筋梗塞" in out and "Converting" not in error, error


def test_being_forced_is_recorded_and_does_not_pass_to_another_entry(client):
    def change(**fields):
        return client.post("/v1/dictionary/changes", json=fields)

    swap = {"heard": "ザクシノン注", "term": "サクシゾン注"}
    assert change(add=swap).is_error and change(add=swap, force=True).is_success
    shown = client.get("/v1/dictionary").json()
    assert shown["findings"] == [] and "# forced" in shown["changes"][0]["after"]
    assert "forced" not in change(remove=swap, add={"heard": "経練", "term": "痙攣"}).json()["change"]["after"]
