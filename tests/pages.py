"""Working the review page as a person would."""

import base64
import contextlib
from pathlib import Path

from conftest import TOKEN
from playwright.sync_api import expect


@contextlib.contextmanager
def visiting(browser, address):
    """The page says yes to each question while `page.agrees`, and lists them in `page.questions`."""
    with browser.new_page() as page:
        faults, addresses, page.questions, page.agrees = [], [], [], True

        def answer(dialog):
            page.questions.append(dialog.message)
            dialog.accept() if page.agrees else dialog.dismiss()

        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: addresses.append(request.url))
        page.on("dialog", answer)
        page.goto(f"{address}/?token={TOKEN}")
        yield page
        assert not faults and page.evaluate("[window.ran, localStorage.length, sessionStorage.length]") == [None, 0, 0]
        assert all(each.removeprefix("blob:").startswith((address, "data:")) for each in addresses)


def choose_file(page, name, data):
    data = data if isinstance(data, bytes) else data.encode()
    page.set_input_files("#transcript-file", {"name": name, "mimeType": "text/plain", "buffer": data})


def open_file(page, name, data):
    choose_file(page, name, data)
    expect(page.locator("#file-name")).to_have_text(name)


def drop(page, *files):
    """Each is a name, a type and bytes."""
    script = """(files) => {
        const dataTransfer = new DataTransfer();
        for (const [name, type, data] of files) {
            dataTransfer.items.add(new File([Uint8Array.from(atob(data), (c) => c.charCodeAt(0))], name, {type}));
        }
        dispatchEvent(new DragEvent("drop", {dataTransfer}));
    }"""
    page.evaluate(script, [[name, kind, base64.b64encode(data).decode()] for name, kind, data in files])


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def retype(page, text):
    page.fill("#retyped", text)
    page.keyboard.press("Enter")
    expect(page.locator("#retype")).to_be_hidden()


def downloaded(page):
    with page.expect_download() as download:
        page.keyboard.press("d")
    return download.value.suggested_filename, Path(download.value.path()).read_bytes()
