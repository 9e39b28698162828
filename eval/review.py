"""The table of docs/benchmarks.md on the review queue, in Chromium. It resumes in WORK.

python eval/review.py WORK
"""

import argparse
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from itertools import cycle, islice
from pathlib import Path

import httpx
import numpy as np
from bench import print_table
from playwright.sync_api import Page, sync_playwright

from asrfix.dictionary.corpus import heard_lines
from asrfix.transcribe.writers import clock

CALLS, LINES_PER_CALL, LONG_LINES = 200, 30, 3000
# From the key's event until the frame that shows its result has been drawn.
TIMING = """() => {
    window.waits = [];
    addEventListener("keydown", (event) => requestAnimationFrame(() => {
        const { port1, port2 } = new MessageChannel();
        port1.onmessage = () => waits.push(performance.now() - event.timeStamp);
        port2.postMessage(0);
    }));
}"""


def write_calls(folder: Path) -> None:
    lines = cycle(filter(None, heard_lines()["small"].values()))
    folder.mkdir(parents=True)
    for name, count in (*((f"call-{number:03}", LINES_PER_CALL) for number in range(CALLS)), ("long", LONG_LINES)):
        times = (f"{clock(6 * at, ',')} --> {clock(6 * at + 5, ',')}" for at in range(count))
        cues = (
            f"{time}\n話者{at % 2 + 1}: {line}\n\n"
            for at, (time, line) in enumerate(zip(times, islice(lines, count), strict=True))
        )
        (folder / f"{name}.srt").write_text("".join(cues), "utf-8")


def timed(page: Page, act: Callable[[], object], until: str) -> float:
    start = time.perf_counter()
    act()
    page.wait_for_function(f"() => {until}")
    return 1000 * (time.perf_counter() - start)


def summary(waits: list[float]) -> str:
    return f"median {np.median(waits):.0f}, 95th percentile {np.percentile(waits, 95):.0f}"


def rows(page: Page, address: str) -> Iterator[list[object]]:
    is_listed = f"document.querySelectorAll('#calls tr').length > {CALLS}"
    yield [
        "The queue, from loading the page",
        summary([timed(page, lambda: page.goto(address), is_listed) for _ in range(10)]),
    ]
    page.click("#change-name")
    page.fill("#reviewer", "佐藤")
    page.keyboard.press("Enter")
    is_open = "document.querySelector('#file-name').textContent"
    yield ["Opening 3,000 lines", f"{timed(page, lambda: page.click('#calls >> text=long.srt'), is_open):.0f}"]
    page.evaluate(TIMING)
    for key in islice(cycle(["j", "a", "r", "n", "k", "u", "ArrowRight"]), 140):
        page.keyboard.press(key)
        page.wait_for_timeout(150)
    yield ["A key there", summary(page.evaluate("waits"))]
    page.on("dialog", lambda dialog: dialog.accept())
    waits = [
        timed(page, lambda: page.keyboard.press("f"), f"{is_open} !== {page.inner_text('#file-name')!r}")
        for _ in range(11)
    ]
    yield ["Finishing a call and opening the next", summary(waits)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    if not (folder := parser.parse_args().work / "calls").exists():
        write_calls(folder)
    command = [sys.executable, "-m", "asrfix", "serve", "--port", "0", "--review", folder]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as server, sync_playwright() as playwright:
        try:
            found = next(m for line in server.stderr if (m := re.search(r"(http://\S+)\?token=(\w+)", line.decode())))
            start, headers = time.perf_counter(), {"Authorization": f"Bearer {found[2]}"}
            while len(httpx.get(f"{found[1]}v1/queue", headers=headers, trust_env=False).json()["calls"]) <= CALLS:
                time.sleep(2)
            print(f"Taking the calls in: {time.perf_counter() - start:.0f} s")
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            print_table(("Measure", "Milliseconds"), rows(page, found[0]))
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
