"""The queue in a browser: two reviewers, and a service that is killed."""

import contextlib
import os
import socket
import zipfile
from pathlib import Path

import pytest
from conftest import TOKEN, serving, start
from pages import press, visiting
from playwright.sync_api import expect
from sounds import silence, write_wav

TEXT = "手足の経連があります。\n心筋高速の疑いがあります。\n"


@pytest.fixture
def folder():
    (folder := Path("calls").resolve()).mkdir()
    (folder / "a.txt").write_text(TEXT, "utf-8")
    (folder / "b.txt").write_text(f"{TEXT}ザルバトリキサを飲んでいます。\n", "utf-8")
    write_wav(folder / "b.wav", silence(1))
    return folder


def take_next(page, reviewer, name):
    expect(page.locator("#calls tr")).to_have_count(2)
    page.click(f"#calls >> text={name}") if reviewer == "鈴木" else page.click("#next-call")
    page.fill("#reviewer", reviewer)
    press(page, "Enter")
    expect(page.locator("#file-name")).to_have_text(name)


@contextlib.contextmanager
def until_killed(folder, port):
    with start("serve", "--review", folder, "--port", port, env=os.environ | {"ASRFIX_TOKEN": TOKEN}) as process:
        try:
            assert any(b"Listening" in line for line in process.stderr)
            yield process
        finally:
            process.kill()


def test_decisions_outlast_a_reload_a_kill_and_a_restart(browser, folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with until_killed(folder, port) as first, visiting(browser, f"http://127.0.0.1:{port}") as page:
        take_next(page, "佐藤", "b.txt")  # it has the flag
        expect(page.locator("#player")).to_be_visible()
        press(page, "r")
        expect(page.locator("#saving")).to_have_text("保存済み")
        first.kill()
        first.wait()
        press(page, "a")
        expect(page.locator("#saving")).to_contain_text("未保存 1 件")
        with until_killed(folder, port):
            expect(page.locator("#saving")).to_have_text("保存済み")
            page.reload()
            expect(page.locator("mark")).to_have_class(["rejected", "accepted", "flagged current"])
            press(page, "r", "f")
            expect(page.locator("#file-name")).to_have_text("a.txt")
            page.click("#show-queue")
            expect(page.locator("#calls tr").last).to_contain_text("完了 佐藤")
            with page.expect_download() as download:
                page.click("#export")
            with zipfile.ZipFile(download.value.path()) as archive:
                assert archive.read("corrected/b.txt").decode().startswith(TEXT.replace("高速", "梗塞"))
    assert (folder / "b.txt").read_text("utf-8").startswith(TEXT)


def test_two_reviewers_never_overwrite_each_other(browser, corrector, folder):
    with (
        serving(corrector, review=folder) as client,
        visiting(browser, client.address) as one,
        visiting(browser, client.address) as two,
    ):
        take_next(one, "佐藤", "b.txt")
        expect(two.locator("#calls tr").first).to_contain_text("佐藤 さんが確認中")
        two.route("**/look", lambda route: route.abort())  # so that it acts on what it saw at first
        take_next(two, "鈴木", "b.txt")
        press(one, "r")
        expect(one.locator("#saving")).to_have_text("保存済み")
        press(two, "a", "a")
        expect(two.locator("#notice")).to_contain_text("ほかの人が先に")
        for page in (one, two):
            expect(page.locator("mark").nth(0)).to_contain_class("rejected")
            expect(page.locator("mark").nth(1)).to_contain_class("accepted")
        two.agrees = False
        two.locator("mark").first.click()
        press(two, "a")
        assert "佐藤 さんの判断" in two.questions[0]
        expect(two.locator("mark").first).to_contain_class("rejected")


def test_the_next_call_is_one_that_nobody_has_and_identical_edits_reach_other_calls(browser, corrector, folder):
    with (
        serving(corrector, review=folder) as client,
        visiting(browser, client.address) as one,
        visiting(browser, client.address) as two,
    ):
        take_next(one, "佐藤", "b.txt")
        expect(two.locator("#calls tr").first).to_contain_text("確認中")
        take_next(two, "田中", "a.txt")
        press(one, "s")
        expect(one.locator("#alike-list li")).to_have_count(2)
        press(one, "Enter")
        expect(two.locator("mark").first).to_contain_class("accepted")
        (folder / "c.txt").write_text(TEXT, "utf-8")
        (folder / "d.txt").write_bytes(b"")
        one.click("#show-queue")
        expect(one.locator("#calls tr")).to_have_count(3)
        expect(one.locator("#queue-faults")).to_contain_text("d.txt: 発話がありません")
