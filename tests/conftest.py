import contextlib
import functools
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from hypothesis import settings

XLM_R = "FacebookAI/xlm-roberta-base"
TOKEN = "sesame"
MULTILINGUAL_BERT = "google-bert/bert-base-multilingual-cased"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    """A home of the tests' own, so that nobody's calibration or dictionary changes a result."""
    folder = tmp_path_factory.mktemp("home")
    (folder / "default-lm.txt").write_text(XLM_R)
    os.environ["ASRFIX_HOME"] = str(folder)
    os.environ.pop("ASRFIX_DICT", None)
    return folder


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def lm(home):
    from asrfix.models.masked_lm import MaskedLM

    return MaskedLM(XLM_R)


@pytest.fixture(scope="session")
def corrector(lm):
    from asrfix import Corrector
    from asrfix.dictionary.lexicon import load_lexicon

    return Corrector(load_lexicon(), lm)


@pytest.fixture(scope="session")
def corrector_with(lm, tmp_path_factory):
    """A corrector that knows only this dictionary text and these terms."""
    from asrfix import Corrector
    from asrfix.correct.options import Options
    from asrfix.dictionary.lexicon import load_lexicon

    @functools.lru_cache(maxsize=4)
    def build(dictionary="", terms="", **options):
        folder = tmp_path_factory.mktemp("rules")
        (folder / "dict.txt").write_text(dictionary, "utf-8")
        (folder / "terms.txt").write_text(terms, "utf-8")
        lexicon = load_lexicon([folder / "dict.txt"], [folder / "terms.txt"] if terms else [], only=True)
        return Corrector(lexicon, lm, Options(**options))

    return build


@pytest.fixture(scope="session")
def formulary(tmp_path_factory):
    """The bundled names as products, and two that only this list has."""
    from asrfix.dictionary.bundled import bundled_drugs

    path = tmp_path_factory.mktemp("formulary") / "drugs.csv"
    products = (f"{name}錠５ｍｇ" for name in [*sorted(bundled_drugs()), "ゾルバトリキサ", "アムロジビソ"])
    path.write_text("品名\n" + "\n".join(products), "utf-8")
    return path


@pytest.fixture
def run(caplog):
    """The command, in this process. Its notices come back in `log`."""
    from click.testing import CliRunner

    from asrfix.cli import cli

    def invoke(*arguments, stdin=None):
        caplog.clear()
        with caplog.at_level("INFO", "asrfix"):
            result = CliRunner().invoke(cli, [str(a) for a in arguments], input=stdin, catch_exceptions=False)
        result.log = caplog.text + result.stderr
        return result

    return invoke


@pytest.fixture
def correct(run, corrector, monkeypatch):
    """`asrfix correct` with the real default corrector, loaded once for all tests."""
    from asrfix.correct.rules import Rules

    monkeypatch.setattr(Rules, "lexicon", lambda self: corrector.lexicon)
    monkeypatch.setattr(Rules, "corrector", lambda self, *args, **options: corrector)
    return functools.partial(run, "correct")


def through(correct, name, data, *options, is_quiet=False):
    """The corrected bytes, once it is shown that the report leads back to the original."""
    from asrfix.transcripts.parts import Selection
    from asrfix.transcripts.report import read_report
    from asrfix.transcripts.restore import restored

    Path(name).write_bytes(data)
    result = correct(name, "--report", "report.csv", *options)
    assert result.exit_code == 0, result.log
    assert not is_quiet or f"{name}: " not in result.log
    if not name.endswith("xlsx"):
        records = read_report(Path("report.csv"))
        column = options[options.index("--column") + 1] if "--column" in options else ""
        for version in (2, 1):  # the first format's rows are the same, but for the digest
            as_written = [record | {"format": version} for record in records]
            assert (
                restored(result.stdout_bytes, as_written, Selection(column)) if records else result.stdout_bytes
            ) == data
    return result.stdout_bytes


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs chromium on PATH")
    expect.set_options(timeout=45_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def heard_lines():
    """Real mistakes of whisper-small."""
    from asrfix.dictionary import corpus

    return list(corpus.heard_lines()["small"].values())[:2000]


def start(*arguments, **options):
    """The command as a process of its own."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-m", "asrfix", *map(str, arguments)], **pipes | options)


def finish(*arguments, **options):
    process = start(*arguments, **options)
    out, err = process.communicate(timeout=900)
    return process.returncode, out.decode(), err.decode()


@contextlib.contextmanager
def serving(corrector, dictionary=None, review=None, **settings):
    """The real service on a loopback port, in a thread, on models that are already loaded. Gives a client that has
    the token."""
    import httpx
    import uvicorn

    from asrfix.review.desk import open_desk
    from asrfix.server.app import create_app
    from asrfix.server.rules import LiveRules
    from asrfix.server.service import Service, Settings
    from asrfix.transcripts.parts import Selection

    rules = LiveRules(corrector.with_lexicon, own=dictionary)
    stack = contextlib.ExitStack()
    desk = stack.enter_context(open_desk(review, Selection(), lambda: rules.corrector)) if review else None
    chosen = {"is_loopback_open": True, "model": "tiny"} | settings
    service = Service(rules, Settings(TOKEN, dictionary=dictionary, **chosen), desk)
    server = uvicorn.Server(uvicorn.Config(create_app(service), log_config=None, access_log=False, lifespan="off"))
    with stack, socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        try:
            with httpx.Client(
                base_url=address, timeout=300, trust_env=False, headers={"Authorization": f"Bearer {TOKEN}"}
            ) as client:
                client.service, client.address = service, address
                yield client
        finally:
            server.should_exit = True
            thread.join()
            rules.close()


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)
