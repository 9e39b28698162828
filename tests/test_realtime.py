"""Live calls, through the real `openai` client and the real Whisper."""

import base64
import contextlib
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import openai
import pytest
import soxr
from conftest import TOKEN, serving, wait_for
from openai.types.realtime import RealtimeServerEvent
from pydantic import TypeAdapter
from sounds import pcm, silence, spoken, track, write_encoded
from websockets.exceptions import InvalidStatus

SAID, GREETING = "心筋梗塞の疑いで、救急外来を受診しました。", "今日はとてもいい天気ですね。"
COMPLETED = "conversation.item.input_audio_transcription.completed"


@pytest.fixture(scope="module")
def client(corrector):
    with serving(corrector, model=None) as client:
        yield client


@contextlib.contextmanager
def calling(client, key="unused", headers=None, **settings):
    api = openai.OpenAI(base_url=f"{client.address}/v1", api_key=key)
    options = {"extra_headers": headers or {}, "websocket_connection_options": {"proxy": None}}
    with api.realtime.connect(model="gpt-4o-transcribe", **options) as connection:
        assert connection.recv().type == "session.created"
        connection.session.update(session={"type": "transcription", "audio": {"input": settings}})
        assert connection.recv().type == "session.updated"
        yield connection


def send(connection, data, size=4801):
    for at in range(0, len(data), size):
        connection.input_audio_buffer.append(audio=base64.b64encode(data[at : at + size]).decode())


def at_24_khz(audio):
    return pcm(soxr.resample(audio, 16_000, 24_000))


def until(connection, kind, count=1):
    events = []
    while sum(event.type == kind for event in events) < count:
        events.append(connection.recv())
    return events


def test_each_turn_is_announced_and_then_given_with_its_edits(client):
    with calling(client) as connection:
        send(connection, at_24_khz(track(12, (1, SAID), (8, GREETING))))
        events = until(connection, COMPLETED, 2)
    for event in events:
        TypeAdapter(RealtimeServerEvent).validate_python(event.to_dict())
    first, second = (event for event in events if event.type == COMPLETED)
    own = [event for event in events if first.item_id == (event.item.id if hasattr(event, "item") else event.item_id)]
    kinds = ["speech_started", "speech_stopped", "committed", "added", "delta", "completed"]
    assert [event.type.rpartition(".")[2] for event in own] == kinds and 500 < own[0].audio_start_ms < 1200
    assert "心筋梗塞" in first.transcript and "天気" in second.transcript and first.flags == []
    assert first.edits and all(first.raw_text[e["start"] : e["end"]] == e["heard"] for e in first.edits)


@pytest.mark.parametrize(("kind", "codec"), [("audio/pcmu", "mulaw"), ("audio/pcma", "alaw")])
def test_a_telephone_client_commits_its_own_turns(client, kind, codec):
    data = write_encoded(Path("line"), track(8, (0, GREETING), (4, GREETING)), f"pcm_{codec}", 8000, codec).read_bytes()
    with calling(client, format={"type": kind}, turn_detection=None, transcription={"language": "ja-JP"}) as connection:
        send(connection, data, 160)
        connection.input_audio_buffer.commit()
        events = until(connection, COMPLETED)
    assert events[0].type == "input_audio_buffer.committed" and events[-1].transcript.count("天気") == 2


def test_the_calls_vocabulary_applies(client):
    with calling(client, transcription={"keywords": ["神之"]}) as connection:
        send(connection, at_24_khz(track(5, (0, "担当のカミノと申します。"))))
        with_it = until(connection, COMPLETED)[-1]
        connection.session.update(session={"type": "transcription", "vocabulary": [f"語{n}" for n in range(9999)]})
        assert connection.recv().error.code == "invalid_value"
    assert "神之" in with_it.transcript and "神之" not in with_it.raw_text


def test_silence_and_cleared_speech_give_no_text_and_a_bad_event_ends_nothing(client):
    with calling(client, turn_detection=None) as connection:
        for bad in ({"type": "response.create", "event_id": "e1"}, {"type": "input_audio_buffer.append", "audio": "é"}):
            connection.send(bad)
        connection.session.update(session={"audio": {"input": {"format": {"type": "audio/opus"}}}})
        connection.input_audio_buffer.commit()
        errors = until(connection, "error", 4)
        assert errors[0].error.event_id == "e1" and "format" in errors[2].error.message
        send(connection, at_24_khz(spoken(GREETING)))
        connection.input_audio_buffer.clear()
        send(connection, at_24_khz(silence(2)))
        connection.input_audio_buffer.commit()
        assert until(connection, COMPLETED)[-1].transcript == ""


def status_of(client, **options):
    try:
        with calling(client, **options):
            return 101
    except InvalidStatus as error:
        return error.response.status_code


def test_the_token_and_the_origin_are_checked(client, corrector):
    assert status_of(client, headers={"Origin": "https://other.example"}) == 403
    assert client.get("/v1/realtime").status_code == 400
    with serving(corrector, is_loopback_open=False) as closed:
        assert [status_of(closed, key=key) for key in ("wrong", TOKEN)] == [401, 101]


def test_when_it_falls_behind_it_says_so_refuses_more_and_loses_nothing(client, monkeypatch):
    monkeypatch.setattr("asrfix.server.realtime.session.MOST_LAG_S", 0.2)
    monkeypatch.setattr("asrfix.server.realtime.load._CALM_S", 0)
    wait_for(lambda: not client.service.load.calls)
    engine, may_go_on = client.service.transcriber(live=True).engine(live=True), threading.Event()
    monkeypatch.setattr(engine, "encode", lambda *given, encode=engine.encode: may_go_on.wait() and encode(*given))
    with calling(client) as connection:
        send(connection, at_24_khz(np.tile(track(4, (0, GREETING)), 3)))
        try:
            events = until(connection, "error")
            assert events[-1].error.code == "falling_behind" and status_of(client) == 503
            assert client.get("/healthz").json()["status"] == "degraded"
        finally:
            may_go_on.set()
        events += until(connection, COMPLETED, 3)
    assert ["天気" in event.transcript for event in events if event.type == COMPLETED] == [True] * 3
    wait_for(lambda: not client.service.load.calls)
    assert status_of(client) == 101


def test_the_example_follows_a_telephone_line_to_its_last_word(client):
    line = write_encoded(
        Path("line"), np.concatenate([track(4, (0, GREETING)), spoken(SAID)]), "pcm_mulaw", 8000, "mulaw"
    )
    command = [sys.executable, Path(__file__).parents[1] / "examples/telephone_stream.py", client.address]
    done = subprocess.run(command, input=line.read_bytes(), capture_output=True, check=True, timeout=300)
    first, second = done.stdout.decode().splitlines()
    assert "天気" in first and "受診" in second
