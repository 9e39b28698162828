import functools
import io
import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import openai
import openpyxl
import pytest
from conftest import TOKEN, serving, start, wait_for
from sounds import track, write_wav

EXAMPLES = Path(__file__).parent.parent / "examples"
SEIZURE = "手足の経連があります。"
INFARCTION = "心筋梗塞の疑いがあります。"
JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def client(corrector, tmp_path_factory):
    with serving(corrector, tmp_path_factory.mktemp("service") / "dict.txt", allow_edits=True, queue=20) as client:
        yield client


def test_an_edit_points_into_the_text_as_it_was_sent(client):
    text = f"𠮷田です。\r\n\r\n[00:01.000] 患者: {SEIZURE}\n"
    answer = client.post("/v1/correct", json={"text": text}).json()
    [edit] = answer["edits"]
    assert answer["text"] == text.replace("経連", "痙攣")
    assert (text[edit["start"] : edit["end"]], edit["term"], edit["action"]) == ("経連", "痙攣", "apply")
    assert client.post("/v1/correct", json={"text": ""}).json() == {"text": "", "edits": [], "flags": []}


def test_context_is_the_lines_above(client, corrector):
    earlier, text = ["息切れや動機はありますか。", "", "不整脈と言われました。"], "ときどき動機がします。"
    alone, after = client.post(
        "/v1/correct/batch", json={"items": [{"text": text}, {"text": text, "context": earlier}]}
    ).json()["results"]
    *_, expected = corrector.correct_lines([earlier[0], earlier[2], text])
    assert after != alone and after["text"] == expected.text
    assert [e["confidence"] for e in after["edits"]] == [e.confidence for e in expected.edits if e.action != "keep"]


def hold_the_model(client, monkeypatch):
    """Gives the event that lets the worker go on, once one request has it waiting."""
    is_held, release, corrector = threading.Event(), threading.Event(), client.service.rules.corrector
    flow = corrector.flow
    monkeypatch.setattr(corrector, "flow", lambda **options: (is_held.set(), release.wait(120), flow(**options))[-1])
    threading.Thread(target=lambda: client.post("/v1/correct", json={"text": "はい"})).start()
    assert is_held.wait(120)
    return release


def test_requests_share_a_batch_and_nothing_else_and_a_full_queue_says_so(client, correct, monkeypatch):
    texts = ["経連: はい。", SEIZURE, "転職の動機です。", "動機はたまにです。", "心筋高速の疑いです。"] * 4
    release = hold_the_model(client, monkeypatch)
    with ThreadPoolExecutor(len(texts)) as pool:
        answers = pool.map(lambda text: client.post("/v1/correct", json={"text": text}).json()["text"], texts)
        try:
            wait_for(lambda: 'asrfix_waiting_requests{lane="short"} 20.0' in client.get("/metrics").text)
            refused = client.post("/v1/correct", json={"text": "はい"})
            before = client.service.metrics.registry.get_sample_value("asrfix_batch_requests_count")
        finally:
            release.set()
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
    assert list(answers) == [correct("-", stdin=text).stdout for text in texts]
    assert client.service.metrics.registry.get_sample_value("asrfix_batch_requests_count") == before + 1
    assert 'asrfix_requests_total{route="/v1/correct",status="503"} 1.0' in client.get("/metrics").text


def test_a_file_comes_back_in_its_own_format_and_encoding(client):
    srt = f"1\r\n00:00:01,000 --> 00:00:02,500\r\n<i>{SEIZURE}</i>\r\n".encode("cp932")
    answer = client.post("/v1/correct/file", files={"file": ('通話".srt', srt)})
    assert answer.content == srt.replace("経連".encode("cp932"), "痙攣".encode("cp932"))
    assert answer.headers["Content-Disposition"].startswith("attachment; filename*=UTF-8''%E9%80%9A")
    [utterance] = client.post("/v1/review", files={"file": ("a.srt", srt)}).json()["utterances"]
    assert (utterance["text"], utterance["start"], utterance["end"]) == (SEIZURE, 1, 2.5)
    assert "no cue" in client.post("/v1/correct/file", files={"file": ("a.srt", b"x")}).json()["error"]["message"]


def test_a_reviewers_text_stays_text(client):
    def chosen(name, data, *spans):
        edits = [{"utterance": 0, "start": start, "end": end, "term": term} for start, end, term in spans]
        return client.post("/v1/review/file", files={"file": (name, data)}, data={"edits": json.dumps(edits)})

    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["A2"] = "text", "経連"
    book.save(saved)
    cell = openpyxl.load_workbook(io.BytesIO(chosen("a.xlsx", saved.getvalue(), (0, 2, "=1+1")).content)).active["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")
    assert chosen("a.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\n経連\n", (0, 2, "<b>")).text.endswith("&lt;b&gt;\n")
    for spans in ([(0, 2, "=1")], [(0, 2, "-1+A1")], [(0, 2, "a\nb")], [(0, 9, "a")], [(0, 2, "a"), (1, 2, "b")]):
        assert chosen("a.csv", "text\n経連\n", *spans).status_code == 400


def test_a_small_upload_that_unpacks_to_a_lot_is_refused_by_its_limit(client):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = "text"
    book.save(saved)
    with zipfile.ZipFile(saved, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/media/blank.bmp", bytes(40_000_000))
    answer = client.post("/v1/review", files={"file": ("a.xlsx", saved.getvalue())})
    assert answer.status_code == 400 and "limit of 30,000,000 bytes" in answer.json()["error"]["message"]


def test_an_oversized_body_is_refused_with_or_without_a_length(client):
    body = json.dumps({"text": "a" * 2_000_001}).encode()
    for content in (body, iter([body])):
        assert client.post("/v1/correct", content=content, headers=JSON).status_code == 413
    assert client.post("/v1/correct", json={"text": "あ" * 200_001}).status_code == 413


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "same-site"},
        {
            "Authorization": "",
            "Host": "other.example",
            "Origin": "http://other.example",
            "Sec-Fetch-Site": "same-origin",
        },
    ],
)
def test_another_site_can_neither_read_nor_change(client, headers):
    entry = {"add": {"heard": "花竹", "term": "花竹"}}
    answers = [
        client.get("/v1/dictionary", headers=headers),
        client.post("/v1/dictionary/changes", json=entry, headers=headers),
    ]
    assert [answer.status_code for answer in answers] == [403, 403]
    assert not any("access-control-allow-origin" in answer.headers for answer in answers)


@pytest.mark.parametrize(
    ("path", "request_fields"),
    [
        ("/v1/correct", {"json": {"text": SEIZURE, "suggest_only": True}}),
        ("/v1/correct?suggest_only=1", {"json": {"text": SEIZURE}}),
        ("/v1/correct/batch", {"json": {"items": [], "suggest_only": True}}),
        ("/v1/correct/batch", {"json": {"items": [{"text": SEIZURE, "suggest_only": True}]}}),
        ("/v1/correct/file", {"files": {"file": ("a.txt", SEIZURE)}, "data": {"suggest_only": "1"}}),
        ("/v1/review", {"files": {"file": ("a.txt", SEIZURE)}, "data": {"suggest_only": "1"}}),
        ("/v1/review/file", {"files": {"file": ("a.txt", SEIZURE)}, "data": {"edits": "[]", "suggest_only": "1"}}),
        ("/v1/dictionary/changes", {"json": {"add": {"heard": "花竹", "term": "花竹", "suggest_only": True}}}),
    ],
)
def test_an_unknown_field_is_refused_by_name(client, path, request_fields):
    answer = client.post(path, **request_fields)
    assert answer.status_code == 422 and "suggest_only" in answer.json()["error"]["message"]


def test_with_no_token_set_stored_data_needs_the_one_that_is_printed():
    Path("asrfix-dict.txt").write_text("花竹 花竹\n", "utf-8")
    with start("serve", "--port", 0, "--allow-edits") as process:
        try:
            address = next(m[0] for line in process.stderr if (m := re.search(r"http://\S+", line.decode())))
            base, _, token = address.partition("?token=")
            client = httpx.Client(base_url=base, trust_env=False, timeout=300)

            def stored():
                change = client.post("v1/dictionary/changes", json={"add": {"heard": "山竹", "term": "山竹"}})
                answers = [client.get("v1/dictionary"), change, client.post("v1/dictionary/changes/1/undo")]
                return [answer.status_code for answer in answers]

            assert stored() == [401] * 3
            assert "痙攣" in client.post("v1/correct", json={"text": SEIZURE}).json()["text"]
            Path("asrfix-dict.txt").write_text("花竹 花竹 SECRET!\n", "utf-8")
            wait_for(lambda: client.get("healthz").json()["faults"])
            assert "SECRET" not in client.get("healthz").text
            client.headers["Authorization"] = f"Bearer {token}"
            assert "SECRET" in client.get("healthz").text
            Path("asrfix-dict.txt").write_text("花竹 花竹\n", "utf-8")
            assert stored() == [200] * 3 and len(token) >= 32
        finally:
            process.terminate()


def test_the_openai_client_transcribes_and_no_upload_reaches_the_disk(client, monkeypatch):
    monkeypatch.setattr(tempfile.SpooledTemporaryFile, "rollover", None)
    path = write_wav(
        Path("a.wav"), track(40, (1, "こんにちは、今日はいい天気ですね。"), (20, f"検査の結果、{INFARCTION}"))
    )
    api = openai.OpenAI(base_url=f"{client.address}/v1", api_key="unused", max_retries=0).audio.transcriptions
    verbose = api.create(
        file=path, model="whisper-1", response_format="verbose_json", timestamp_granularities=["word", "segment"]
    )
    edit = [edit for edit in verbose.edits if edit["action"] == "apply"][-1]
    assert "心筋梗塞" in verbose.text and verbose.raw_text[edit["start"] : edit["end"]] == edit["heard"]
    assert (verbose.language, verbose.duration) == ("japanese", 40)
    assert verbose.segments[1].start == pytest.approx(20, abs=0.6) and verbose.segments[1].avg_logprob < 0
    assert "".join(word.word for word in verbose.words) == verbose.text
    assert api.create(file=path, model="whisper-1", language="ja", prompt="x", temperature=0).text == verbose.text
    assert list(api.create(file=path, model="m", stream=True))[-1].text == verbose.text
    assert api.create(file=path, model="m", response_format="srt").startswith("1\n00:00:00,")
    with pytest.raises(openai.BadRequestError, match="not a recording"):
        api.create(file=("a.wav", b"no sound" * 50), model="m")


def test_a_stereo_call_is_diarized_and_japanese_is_the_default(client, monkeypatch):
    path = write_wav(Path("a.wav"), track(11, (5, INFARCTION)), track(11, (1, "今日はとてもいい天気ですね。")))
    api = openai.OpenAI(base_url=f"{client.address}/v1", api_key="unused", max_retries=0).audio.transcriptions
    create = functools.partial(api.create, file=path, model="m")
    call = create(response_format="diarized_json", language="ja-JP")
    assert [(s.speaker, round(s.start)) for s in call.segments] == [("B", 1), ("A", 5)] and "今日" in call.segments[
        0
    ].text
    events = list(create(response_format="diarized_json", known_speaker_names=["薬剤師", "患者"], stream=True))
    assert [event.speaker for event in events[:-1]] == ["患者", "薬剤師"] and events[-1].text == call.text
    odds = {"zh": 0.7, "en": 0.2, "ja": 0.1}
    monkeypatch.setattr(client.service.transcriber().engine(), "language_odds", lambda encoded: odds)
    choices = ({}, {"languages": ["ja"]}, {"languages": ["ja-JP", "en"]})
    found = [create(response_format="verbose_json", **choice).language for choice in choices]
    assert found == ["japanese", "japanese", "english"]
    with pytest.raises(openai.BadRequestError, match="1 channel"):
        create(file=write_wav(Path("b.wav"), track(1)), response_format="diarized_json")


def test_a_failure_is_logged_without_the_text(client, monkeypatch, caplog):
    def fail(contexts):
        raise ValueError(contexts[0].text)

    monkeypatch.setattr(client.service.rules.corrector, "edits", fail)
    answer = client.post("/v1/correct", json={"text": SEIZURE})
    assert answer.status_code == 500 and "ValueError" in caplog.text and "経連" not in caplog.text + answer.text


def test_schemathesis_finds_no_server_error(client):
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{client.address}/openapi.json"]
    options = ["--checks", "not_a_server_error,response_schema_conformance", "--max-examples", "25", "--seed", "0"]
    options += ["--header", f"Authorization: Bearer {TOKEN}"]
    options += ["--phases", "examples,coverage,fuzzing", "--suppress-health-check", "all", "--request-timeout", "120"]
    done = subprocess.run([*command, *options], capture_output=True, encoding="utf-8", timeout=900)
    assert done.returncode == 0, done.stdout[-4000:]


@pytest.mark.parametrize("host", ["0.0.0.0", "", "::"])
def test_another_address_needs_a_token(run, host):
    result = run("serve", "--host", host, "--token", " ")
    assert result.exit_code == 1 and "needs a token" in result.log


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGTERM")
def test_the_command_asks_for_its_token_logs_no_text_and_finishes_what_is_in_flight():
    environment = os.environ | {"ASRFIX_TOKEN": "sesame"}
    with start("serve", "--port", 0, env=environment) as process, ThreadPoolExecutor() as pool:
        try:
            address = next(m[0] for line in process.stderr if (m := re.search(r"http://[\d.:]+", line.decode())))
            client = httpx.Client(base_url=address, trust_env=False, timeout=300)
            assert client.post("/v1/correct?text=SECRET", json={"text": "SECRET"}).status_code == 401
            assert client.get("/metrics", headers={"Authorization": "Bearer sesam"}).status_code == 401
            health = client.get("/healthz").json()
            assert health == {"status": "ok", "has_queue": False, "faults": [], "codes": [], "versions": {}}
            client.headers["Authorization"] = "Bearer sesame"
            assert client.post("/v1/correct", json={"txet": "SECRET"}).status_code == 422
            assert client.post("/v1/correct", content=b'{"text": "SECRET\\ud800"}', headers=JSON).status_code == 422
            torn = {"Content-Type": "multipart/form-data; boundary=b"}
            assert client.post("/v1/correct/file", content=b"SECRET", headers=torn).status_code == 400
            assert client.post("/v1/dictionary/changes", json={"add": {"heard": "a", "term": "b"}}).status_code == 403
            with socket.create_connection((client.base_url.host, client.base_url.port)) as raw:
                raw.sendall(b"SECRET\r\n\r\n")
                assert b" 400 " in raw.recv(99)
            example = [sys.executable, EXAMPLES / "http_pipeline.py", address]
            assert "痙攣" in subprocess.check_output(example, input=SEIZURE, encoding="utf-8", env=environment)

            def batches():
                return re.search(r"batch_requests_count \S+", client.get("/metrics").text)[0]

            before, text = batches(), "".join(f"{day}日前から{SEIZURE}\n" for day in range(200))
            slow = pool.submit(client.post, "/v1/correct", json={"text": text})
            wait_for(lambda: batches() != before)
        finally:
            process.terminate()
        assert slow.result().json()["text"].count("痙攣") == 200
        out, log = process.communicate(timeout=120)
    assert not re.search("SECRET|経連|Traceback", (out + log).decode()) and not list(Path().iterdir())


def test_the_python_example_tells_the_speakers_apart():
    write_wav("call.wav", track(9, (0.5, "今日はどうされましたか。")), track(9, (4, INFARCTION)))
    printed = subprocess.check_output([sys.executable, EXAMPLES / "call_pipeline.py", "call.wav", "tiny"]).decode()
    assert re.search(r"(?s)オペレーター: 今日.*相談者: 心筋梗塞", printed)
