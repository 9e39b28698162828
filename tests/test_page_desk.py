"""The desk writes only what was chosen, and discards nothing unasked."""

import json
import threading
from pathlib import Path

import pytest
import regex
from conftest import serving, wait_for
from pages import choose_file, downloaded, drop, open_file, press, retype, visiting
from playwright.sync_api import expect
from sounds import silence, track, write_wav

TEXT = "手足の経連があります。\n心筋高速の疑いがあります。\n今日は月曜です。\n"
RIGHT = TEXT.replace("経連", "痙攣").replace("高速", "梗塞")


@pytest.fixture(scope="module")
def client(corrector):
    with serving(corrector) as client:
        yield client


@pytest.fixture
def page(browser, client):
    with visiting(browser, client.address) as page:
        yield page


@pytest.fixture
def held(client):
    """Files wait to be corrected until this is called."""
    import asyncio

    gate = threading.Event()
    threading.Thread(target=asyncio.run, args=[client.service.reviews.answer(gate.wait)]).start()
    yield gate.set
    gate.set()


def text_of(page):
    return downloaded(page)[1].decode()


def test_the_latest_open_wins_and_progress_stays_on_screen(page, held):
    choose_file(page, "slow.txt", TEXT * 3)
    page.wait_for_timeout(4500)
    expect(page.locator("#opening")).to_contain_text("「slow.txt」を校正しています")
    choose_file(page, "quick.txt", TEXT)
    expect(page.locator("#opening")).to_contain_text("quick.txt")
    held()
    expect(page.locator("#file-name")).to_have_text("quick.txt")
    expect(page.locator("#opening")).to_be_hidden()
    assert text_of(page) == RIGHT


def test_choices_made_while_another_file_opens_are_not_erased(page, request):
    open_file(page, "a.txt", TEXT)
    release = request.getfixturevalue("held")
    choose_file(page, "b.txt", "熱があります。")
    expect(page.locator("#opening")).to_be_visible()
    press(page, "r")
    release()
    expect(page.locator("#opening")).to_contain_text("準備ができました")
    page.agrees = False
    page.click("#opening-open")
    assert len(page.questions) == 1 and text_of(page) == RIGHT.replace("痙攣", "経連")
    page.click("#opening-open")
    expect(page.locator("#file-name")).to_have_text("b.txt")


def test_progress_is_reported_as_it_goes(client):
    from conftest import heard_lines

    files = {"file": ("a.txt", "\n".join(heard_lines()[:300]).encode())}
    *steps, last = map(json.loads, client.post("/v1/review", files=files, data={"stream": "true"}).iter_lines())
    shares = [step["progress"] for step in steps]
    assert shares == sorted(shares) and any(0 < share < 1 for share in shares) and last["result"]["utterances"]


def test_the_accept_button_takes_what_was_typed(page):
    open_file(page, "a.txt", TEXT)
    press(page, "e")
    page.fill("#retyped", "しびれ")
    page.click("#accept")
    expect(page.locator("mark").first).to_have_class("accepted")
    assert text_of(page) == RIGHT.replace("痙攣", "しびれ")


def test_a_triple_click_retypes_that_line_as_it_now_reads(page):
    open_file(page, "a.txt", TEXT)
    press(page, "a")
    for number, line in ((0, "手足の痙攣があります。"), (2, "今日は月曜です。")):
        page.locator(".speech").nth(number).click(click_count=3, position={"x": 12, "y": 14})
        press(page, "e")
        expect(page.locator("#retyped")).to_have_value(line)
        retype(page, f"はい、{line}")
    assert text_of(page) == f"はい、{RIGHT}".replace("今日", "はい、今日")
    page.evaluate("getSelection().selectAllChildren(document.querySelector('#lines'))")
    press(page, "e")
    expect(page.locator("#notice")).to_contain_text("1 行の中で")
    expect(page.locator("#retype")).to_be_hidden()


def test_enter_never_reverses_a_decision(page):
    open_file(page, "a.txt", TEXT)
    press(page, "a", "r", "Enter", "a", "k", "Enter")
    assert text_of(page) == RIGHT.replace("梗塞", "高速")


def test_escape_and_undo_keep_the_place_and_words_are_selected_and_deleted_by_keyboard(page):
    open_file(page, "a.txt", TEXT)
    press(page, "Shift+ArrowDown", "Shift+ArrowDown", "Shift+ArrowRight", "e", "Escape")
    expect(page.locator("mark.current")).to_have_text("今日は")
    press(page, "Delete")
    expect(page.locator("mark.accepted s")).to_have_text("今日は")
    assert text_of(page) == RIGHT.replace("今日は", "")
    press(page, "u")
    expect(page.locator("mark.current")).to_have_text("今日は")
    press(page, "ArrowRight")
    expect(page.locator("mark.current")).to_have_text("月曜")
    assert text_of(page) == RIGHT


def test_keys_that_belong_to_the_ime_do_nothing_else(page):
    open_file(page, "a.txt", TEXT)
    press(page, "e")
    ime = page.context.new_cdp_session(page)
    ime.send("Input.imeSetComposition", {"text": "しびれ", "selectionStart": 3, "selectionEnd": 3})
    for key in ("Escape", "Enter"):
        ime.send(
            "Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": key, "code": key, "windowsVirtualKeyCode": 229}
        )
    ime.send("Input.insertText", {"text": "痺れ"})
    expect(page.locator("#retyped")).to_be_focused()
    expect(page.locator("#retyped")).to_have_value("痺れ")
    press(page, "Enter")
    expect(page.locator("mark.accepted")).to_have_text("痺れ")
    ime.send(
        "Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Process", "code": "KeyR", "windowsVirtualKeyCode": 229}
    )
    assert text_of(page) == TEXT.replace("経連", "痺れ")


def test_a_cancelled_drop_keeps_the_recording_too(page):
    sound = write_wav(Path("a.wav"), silence(1)).read_bytes()
    drop(page, ("a.txt", "text/plain", TEXT.encode()), ("a.wav", "audio/wav", sound))
    expect(page.locator("#open-audio")).to_have_text("録音: a.wav")
    press(page, "r")
    page.agrees = False
    drop(page, ("b.txt", "text/plain", TEXT.encode()), ("b.wav", "audio/wav", sound))
    assert text_of(page) == RIGHT.replace("痙攣", "経連") and len(page.questions) == 1
    expect(page.locator("#open-audio")).to_have_text("録音: a.wav")


def test_a_half_way_download_keeps_what_was_rejected(page):
    open_file(page, "a.txt", TEXT)
    press(page, "r")
    name, data = downloaded(page)
    open_file(page, "renamed.txt", data)
    assert downloaded(page)[1] == data
    page.reload()
    open_file(page, name, data)
    assert downloaded(page) == (name, data)


def test_a_file_at_the_limit_can_be_downloaded_and_half_an_hour_of_whisperx_opens(browser, corrector, page):
    def padded(size):
        data = json.dumps({"text": TEXT.replace("\n", "") * 3, "padding": ""}).encode()
        return data[:-2] + b" " * (size - len(data)) + data[-2:]

    open_file(page, "large.json", padded(3_000_000))
    with (
        serving(corrector, most_text_bytes=50_000, most_file_bytes=50_000) as small,
        visiting(browser, small.address) as other,
    ):
        open_file(other, "a.json", padded(49_600))
        assert json.loads(downloaded(other)[1])["text"] == RIGHT.replace("\n", "") * 3


def test_what_the_file_cannot_hold_is_refused_at_once_and_a_comma_is_quoted(page):
    open_file(page, "a.csv", "id,text\n1,手足の経連があります。\n".encode("cp932"))
    press(page, "e")
    page.fill("#retyped", "剝離")
    press(page, "Enter")
    expect(page.locator("#notice")).to_contain_text("「剝離」を書けません")
    retype(page, "1,000mg")
    assert downloaded(page)[1].decode("cp932") == 'id,text\n1,"手足の1,000mgがあります。"\n'


def test_a_column_is_asked_for_and_does_not_block_the_next_file(page):
    page.fill("#group-by", "通話")
    choose_file(page, "a.csv", "通話,質問,回答\n1,熱はありますか,手足の経連があります。\n")
    page.select_option("#column", "回答")
    page.click("#column-dialog .primary")
    expect(page.locator("mark")).to_contain_text("痙攣")
    open_file(page, "b.csv", "text\n熱です。\n")


def test_a_tables_end_stops_playback_and_keys_outlive_a_click_on_the_player(page):
    open_file(page, "a.csv", "start,end,text\n1000,2000,手足の経連があります。\n8000,9000,はい\n")
    page.set_input_files("#audio-file", write_wav("a.wav", silence(9)))
    press(page, "Space")
    wait_for(lambda: page.evaluate("player.paused && player.currentTime >= 2"))
    assert page.evaluate("player.currentTime") < 5
    page.locator("#player").click(position={"x": 25, "y": 27})
    expect(page.locator("#lines")).to_be_focused()
    press(page, "r")
    expect(page.locator("mark")).to_have_class("rejected")


def test_pasted_subtitles_show_their_speech_once(page):
    cues = "".join(f"{n}\n00:00:0{n},000 --> 00:00:0{n + 1},000\n手足の経連があります。\n\n" for n in (1, 2))
    page.fill("#pasted", cues)
    press(page, "Control+Enter")
    expect(page.locator(".speech:visible")).to_have_text(["手足の経連痙攣があります。"])
    assert downloaded(page) == ("書き起こし.校正済み.srt", cues.replace("経連", "痙攣").encode())


def test_identical_edits_are_settled_together(page):
    open_file(page, "a.txt", "手足の経連があります。\n昨日も全身の経連発作がありました。\n熱性の経連が続きました。\n")
    press(page, "s")
    page.locator("#alike-list input").last.uncheck()
    page.click("#alike-reject")
    expect(page.locator("mark.rejected")).to_have_count(2)
    press(page, "u")
    expect(page.locator("mark.rejected")).to_have_count(0)


def test_a_recording_alone_is_transcribed(page):
    page.set_input_files("#audio-file", write_wav("通話.wav", track(8, (2, "心筋梗塞の疑いがあります。"))))
    expect(page.locator("#opening")).to_contain_text("書き起こしています")
    expect(page.locator("#file-name")).to_have_text("通話.srt")
    expect(page.locator("#player")).to_be_visible()
    assert regex.fullmatch(r"1\n00:00:0[12],\d+ --> .*\n心筋梗塞.*\n\n", text_of(page))


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.txt", b"\n", "発話がありません"),
        ("a.docx", b"PK\x03\x04\x00\n", "Word"),
        ("a.json", b"\n{", "JSON の 2 行目"),
    ],
)
def test_refusals_are_in_japanese(page, name, data, message):
    choose_file(page, name, data)
    expect(page.locator("#notice")).to_contain_text(message)
    expect(page.locator("#desk")).to_be_hidden()
