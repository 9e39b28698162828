import functools
import http.server
import threading
from pathlib import Path

import pytest
from conftest import TOKEN, serving, wait_for
from pages import downloaded, retype, visiting
from playwright.sync_api import expect
from sounds import silence, write_wav

MARKUP = "<script>window.ran=1</script><img/src/onerror=window.ran=1>"
LINES = ("手足の経連があります。", "心筋高速の疑いがあります。", "グロセミドを飲んでいます。")
SRT = "".join(f"{i + 1}\n00:00:0{2 * i},000 --> 00:00:0{2 * i + 1},000\n{line}\n\n" for i, line in enumerate(LINES))


@pytest.fixture
def client(corrector, tmp_path):
    with serving(corrector, tmp_path / "dict.txt", allow_edits=True) as client:
        yield client


@pytest.fixture
def page(browser, client):
    with visiting(browser, client.address) as page:
        yield page


def test_a_review_is_downloaded_and_what_was_remembered_is_applied_next_time(page):
    Path("call.srt").write_bytes(SRT.encode("cp932"))
    page.set_input_files("#transcript-file", "call.srt")
    marks = page.locator("mark")
    expect(marks).to_have_class(["applied current", "applied", "suggested"])
    expect(page.locator("#detail")).to_contain_text("文脈にも合います")
    for key in "jra":
        page.keyboard.press(key)
    expect(marks).to_have_class(["applied current", "rejected", "accepted"])
    page.keyboard.press("m")
    expect(page.locator("#notice")).to_contain_text("辞書に登録しました")
    reviewed = SRT.replace("経連", "痙攣").replace("グロセミド", "フロセミド").encode("cp932")
    assert downloaded(page) == ("call.校正済み.srt", reviewed)

    page.reload()
    page.set_input_files("#transcript-file", "call.srt")
    expect(marks).to_have_class(["applied current", "applied", "applied"])
    page.set_input_files("#audio-file", write_wav("call.wav", silence(9)))
    page.keyboard.press("k")
    expect(page.locator("#detail")).to_contain_text("辞書に登録された誤り")
    page.keyboard.press("Space")
    wait_for(lambda: page.evaluate("player.paused && player.currentTime >= 5"))
    assert page.evaluate("[player.played.start(0), player.currentTime < 8]") == [pytest.approx(3.8), True]


def test_pasted_markup_stays_text_and_any_word_can_be_retyped(page):
    page.fill("#pasted", f"𠮷の花です。手足の経連があります。{MARKUP}")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".speech")).to_contain_text(MARKUP)
    page.keyboard.press("r")
    page.keyboard.press("u")
    page.evaluate(
        "const t = document.querySelector('.speech span').firstChild; getSelection().setBaseAndExtent(t, 3, t, 4)"
    )
    page.keyboard.press("e")
    expect(page.locator("#retyped")).to_have_value("花")
    retype(page, MARKUP)
    assert downloaded(page)[1].decode() == f"𠮷の{MARKUP}です。手足の痙攣があります。{MARKUP}"


def test_entries_are_searched_changed_and_restored(page, client):
    path = client.service.settings.dictionary
    path.write_text(original := f"動機 動悸 ドウキ\n{MARKUP} 痙攣\n", "utf-8")
    page.click("#show-dictionary")
    rows = page.locator("#entries tr")
    expect(rows).to_contain_text([MARKUP, "日常語です"])
    page.fill("#search", "どうき")
    expect(rows).to_have_count(1)
    rows.get_by_text("編集").click()
    page.fill("#entry-heard", "同期")
    page.keyboard.press("Enter")
    expect(rows).to_contain_text(["同期"])
    assert path.read_text("utf-8").startswith("同期\t動悸\tドウキ\n")
    page.locator("#changes").get_by_text("取り消す").click()
    expect(rows).to_contain_text(["動機"])
    assert path.read_text("utf-8") == original


def test_another_sites_page_gets_nothing(browser, client, tmp_path):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as other, browser.new_page() as page:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{other.server_port}/")
        script = """async (address) => {
            const body = new Blob([JSON.stringify({add: {heard: "経連", term: "経連"}})]);
            await fetch(`${address}/v1/dictionary/changes`, {method: "POST", mode: "no-cors", body}).catch(() => {});
            return fetch(`${address}/v1/dictionary`).then(() => "read", () => "refused");
        }"""
        assert page.evaluate(script, client.address) == "refused"
        other.shutdown()
    assert 'status="403"} 2.0' in client.get("/metrics").text and not client.service.settings.dictionary.exists()


def test_the_page_asks_for_the_token(browser, corrector):
    with serving(corrector, is_loopback_open=False) as client, browser.new_page() as page:
        page.goto(client.address)
        page.fill("#pasted", LINES[0])
        page.keyboard.press("Control+Enter")
        expect(page.locator("#token-wrong")).to_be_hidden()
        page.fill("#token", "wrong")
        page.keyboard.press("Enter")
        expect(page.locator("#token-wrong")).to_be_visible()
        page.fill("#token", TOKEN)
        page.keyboard.press("Enter")
        expect(page.locator("mark")).to_contain_text("痙攣")
        page.keyboard.press("a")
        expect(page.locator("#remember")).to_be_disabled()


def test_the_printed_token_leaves_the_address_bar_and_outlasts_a_reload(page, client):
    assert page.url == f"{client.address}/"
    page.reload()
    page.click("#show-dictionary")
    expect(page.locator("#dictionary-name")).to_have_text("dict.txt")


def test_without_the_token_one_can_review_and_is_asked_for_it_to_remember(browser, client):
    with browser.new_page() as page:
        page.goto(client.address)
        page.fill("#pasted", LINES[0])
        page.keyboard.press("Control+Enter")
        expect(page.locator("mark")).to_contain_text("痙攣")
        page.keyboard.press("r")
        page.keyboard.press("m")
        page.fill("#token", TOKEN)
        page.keyboard.press("Enter")
        expect(page.locator("#notice")).to_contain_text("「経連」を保護しました")


def test_a_flag_is_retyped_and_a_calls_words_stay_with_it(page):
    page.fill("#pasted", "官の様ですね。\nザルバトリキサを飲んでいます。")
    page.fill("#vocabulary", "菅野、リクシアナ")
    page.keyboard.press("Enter")
    marks = page.locator("mark")
    expect(marks).to_have_class(["applied current", "flagged"])
    expect(page.locator("#remaining")).to_have_text("要確認 1 件")
    page.keyboard.press("n")
    expect(page.locator("#detail")).to_contain_text("薬の名前の聞き誤り")
    page.keyboard.press("a")
    retype(page, "バルトレックス")
    assert downloaded(page)[1].decode() == "菅野様ですね。\nバルトレックスを飲んでいます。"
    assert page.input_value("#vocabulary") == ""


def test_a_notice_about_one_early_line_is_worded(page):
    notice = "What is no cue, or has unreadable times, was passed over: line 5."
    wording = "new URL('wording.js', document.querySelector('script[type=module]').src)"
    assert "（5 行目など）" in page.evaluate(f"async (notice) => (await import({wording})).inJapanese(notice)", notice)
