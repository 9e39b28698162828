"""The dictionary, from the desk and from its own view."""

import pytest
from conftest import serving, wait_for
from pages import open_file, press, visiting
from playwright.sync_api import expect

TEXT = "手足の経連があります。"


@pytest.fixture
def client(corrector, tmp_path):
    with serving(corrector, tmp_path / "dict.txt", allow_edits=True) as client:
        yield client


@pytest.fixture
def path(client):
    return client.service.settings.dictionary


@pytest.fixture
def page(browser, client):
    with visiting(browser, client.address) as page:
        yield page


def add(client, heard, term, **more):
    client.post("/v1/dictionary/changes", json={"add": {"heard": heard, "term": term}, **more}).raise_for_status()


def lines(path):
    return [" ".join(line.split()) for line in path.read_text("utf-8").splitlines() if not line.startswith("#誤り")]


@pytest.mark.parametrize(
    ("button", "left"), [("#lost-redo", ["花竹 花竹", "経連 痙攣"]), ("#lost-accept", ["花竹 花竹"])]
)
def test_an_older_copy_is_noticed_in_an_open_tab(page, client, path, button, left):
    path.write_text(older := "花竹 花竹\n", "utf-8")
    page.click("#show-dictionary")
    expect(page.locator("#entries tr")).to_have_count(1)
    add(client, "経連", "痙攣")
    expect(page.locator("#entries tr")).to_have_count(2)
    path.write_text(older, "utf-8")
    expect(page.locator("#lost")).to_contain_text("追加: 経連 → 痙攣")
    expect(page.locator("#changes")).to_contain_text("残っていません")
    page.click(button)
    expect(page.locator("#lost")).to_be_hidden()
    assert lines(path) == left and client.get("/healthz").json()["status"] == "ok"


def test_many_long_entries_fit_the_window_with_their_comments(page, client, path):
    from asrfix.dictionary.bundled import bundled_readings

    terms = sorted(bundled_readings(), key=len)[-600:]
    path.write_text(
        "".join(f"{term[1:]}ー\t{term}\n" for term in terms) + "# 循環器\n動機 動悸 # 外来で多い\n", "utf-8"
    )
    page.click("#show-dictionary")
    first = page.locator("#entries tr").first
    expect(first).to_contain_text("循環器 / 外来で多い")
    assert first.locator(".findings").bounding_box()["width"] > 200
    assert page.evaluate(
        "[...document.querySelectorAll('#dictionary *')].every((n) => n.scrollWidth <= (n.clientWidth || 1e9) + 1)"
    )
    page.fill("#entry-heard", "経連")
    press(page, "Enter")
    expect(first).to_contain_text("経連")
    expect(first.get_by_text("削除")).to_be_in_viewport()


def test_a_duplicate_is_changed_where_it_stands(page, path):
    path.write_text("経連 痙攣 # 一\n経連 痙攣 # 二\n経連 痙攣 # 三\n花竹 花竹\n", "utf-8")
    page.click("#show-dictionary")
    page.locator("#entries tr", has_text="二").get_by_text("削除").click()
    expect(page.locator("#entries tr")).to_have_count(3)
    page.locator("#entries tr", has_text="三").get_by_text("編集").click()
    page.fill("#entry-heard", "軽連")
    press(page, "Enter")
    expect(page.locator("#entries")).to_contain_text("軽連")
    assert lines(path) == ["経連 痙攣 # 一", "軽連 痙攣 # 三", "花竹 花竹"]
    expect(page.locator("#lost")).to_be_hidden()


def test_a_conflict_ends_edit_mode_and_keeps_what_was_typed(page, client, path):
    add(client, "経連", "痙攣")
    page.click("#show-dictionary")
    page.locator("#entries").get_by_text("編集").click()
    client.post("/v1/dictionary/changes", json={"remove": {"heard": "経連", "term": "痙攣"}})
    page.fill("#entry-heard", "軽連")
    press(page, "Enter")
    expect(page.locator("#notice")).to_contain_text("ほかの人が変更または削除")
    expect(page.locator("#entry-save")).to_have_text("追加")
    press(page, "Enter")
    wait_for(lambda: lines(path) == ["軽連 痙攣"])


def test_undoing_a_deletion_asks_before_it_restores_a_drug_swap(page, client, path):
    add(client, "セパゾン", "セフゾン", force=True)
    page.click("#show-dictionary")
    page.locator("#entries").get_by_text("削除").click()
    expect(page.locator("#entries tr")).to_have_count(0)
    for page.agrees, count in ((False, 0), (True, 1)):
        with page.expect_event("dialog"):
            page.locator("#changes").get_by_text("取り消す").first.click()
        expect(page.locator("#entries tr")).to_have_count(count)


def test_undo_takes_back_what_was_remembered_and_a_protection_replaces_its_entry(page, client, path, run):
    add(client, "経連", "痙攣")
    open_file(page, "a.txt", TEXT)
    press(page, "r", "m")
    expect(page.locator("#notice")).to_contain_text("保護しました")
    assert lines(path) == ["経連 経連"] and "矛盾" in page.questions[0] and run("dict", "check", path).exit_code == 0
    press(page, "u")
    expect(page.locator("mark")).to_have_class("applied current")
    assert lines(path) == ["経連 痙攣"]


def test_a_term_that_a_cue_cuts_is_decided_and_remembered_whole(page, path):
    open_file(page, "a.srt", "00:01,000 --> 00:02,000\n手足の経\n\n00:02,000 --> 00:03,000\n連があります。\n")
    press(page, "a", "m")
    expect(page.locator("mark")).to_have_class(["accepted", "accepted"])
    expect(page.locator("#notice")).to_contain_text("登録しました")
    assert lines(path) == ["経連 痙攣"]
