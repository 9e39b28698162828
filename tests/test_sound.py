import io
import sys
import threading
import types
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from sounds import pcm, silence, spoken, track, write_encoded, write_wav

from asrfix import AsrfixError
from asrfix.speech.audio import telephone
from asrfix.speech.clips import clips_of
from asrfix.speech.loops import without_loops
from asrfix.speech.sources import file_blocks, microphone_blocks, pcm_blocks, piped_blocks, until

GREETING = "今日はとてもいい天気ですね。"


def spans(blocks):
    return [(clip.channel, clip.start_s, clip.end_s) for clip in clips_of(blocks)]


def assert_greeting_at(found, *places):
    assert [channel for channel, _, _ in found] == [channel for channel, _ in places]
    for (_, start, end), (_, at) in zip(found, places, strict=True):
        assert start == pytest.approx(at, abs=0.6)
        assert end == pytest.approx(at + len(spoken(GREETING)) / 16000, abs=0.7)


@pytest.mark.parametrize(
    ("name", "codec", "rate", "form"),
    [
        ("a.wav", "pcm_s24le", 44100, None),
        ("a.wav", "pcm_mulaw", 8000, None),
        ("a.ul", "pcm_mulaw", 8000, "mulaw"),
        ("a.mp3", "libmp3lame", 44100, None),
        ("通話 1.M4A", "aac", 48000, "ipod"),
        ("a.ogg", "libopus", 48000, None),
        ("named-wrongly.wav", "flac", 16000, "flac"),
    ],
)
def test_every_format_gives_the_speech_at_its_time(name, codec, rate, form):
    path = write_encoded(Path(name), track(8, (3, GREETING)), codec, rate, form)
    assert_greeting_at(spans(file_blocks(path)), (0, 3))


@pytest.mark.parametrize(
    "data",
    [b"", b"not sound" * 99, b"RIFF\0\0\0\0WAVEfmt ", b"ffconcat version 1.0\nfile other.wav\n"],
    ids=["empty", "text", "torn", "a script that names another file"],
)
def test_what_is_no_recording_is_named(data):
    write_wav("other.wav", spoken(GREETING))
    Path("bad.wav").write_bytes(data)
    with pytest.raises(AsrfixError, match=r"bad\.wav is (damaged|empty)"):
        list(file_blocks(Path("bad.wav")))


def test_sides_in_opposite_phase_do_not_cancel():
    sound = track(8, (3, GREETING))
    assert_greeting_at(spans(file_blocks(write_wav(Path("a.wav"), sound, -sound))), (0, 3))


def write_tracks(path, *tracks, codec="aac", damaged=()):
    """Each track is its start in seconds and its sound. A picture holds the file's clock at 0."""
    with av.open(path, "w") as container:
        video = container.add_stream("mpeg4", 1, width=16, height=16)
        streams = [container.add_stream(codec, 16000, layout="mono") for _ in tracks]
        container.mux([*video.encode(av.VideoFrame(16, 16, "yuv420p")), *video.encode(None)])
        for stream, (start_s, audio) in zip(streams, tracks, strict=True):
            frame = av.AudioFrame.from_ndarray(audio[None], format="flt", layout="mono")
            frame.sample_rate, frame.pts, frame.time_base = 16000, start_s * 16000, Fraction(1, 16000)
            for at, packet in enumerate([*stream.encode(frame), *stream.encode(None)]):
                if at in damaged:
                    packet.update(b"\xff" * packet.size)
                container.mux(packet)
    return Path(path)


def test_bad_packets_cost_only_themselves(caplog):
    path = write_tracks("a.mkv", (0, track(14, (1, GREETING), (9, GREETING))), damaged=range(80, 110))
    assert_greeting_at(spans(file_blocks(path)), (0, 1), (0, 9))
    assert "30 damaged packet(s)" in caplog.text


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_track_that_starts_late_keeps_the_files_clock(name):
    assert_greeting_at(spans(file_blocks(write_tracks(name, (5, track(5, (1, GREETING)))))), (0, 6))


def test_a_second_track_is_heard(caplog):
    path = write_tracks("a.mkv", (0, track(12, (1, GREETING))), (0, track(12, (7, GREETING))))
    assert_greeting_at(spans(file_blocks(path)), (0, 1), (0, 7))
    assert_greeting_at(spans(file_blocks(path, split=True)), (0, 1), (1, 7))
    assert "2 sound tracks" in caplog.text


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp3", "libmp3lame"), ("a.flac", "flac"), ("a.wav", "pcm_s24le"), ("a.aac", "aac")]
)
def test_a_cut_off_recording_is_heard_as_far_as_it_goes(name, codec):
    path = write_encoded(Path(name), track(14, (1, GREETING), (11, GREETING)), codec, 16000)
    path.write_bytes(path.read_bytes()[: -path.stat().st_size // 7 | 1])
    assert_greeting_at(spans(file_blocks(path))[:1], (0, 1))


@pytest.mark.parametrize("rate", [16000, 44100])
def test_joined_mp3s(rate):
    halves = (
        write_encoded(Path("a.mp3"), track(6, (1, GREETING)), "libmp3lame", each).read_bytes() for each in (16000, rate)
    )
    Path("joined.mp3").write_bytes(b"".join(halves))
    assert_greeting_at(spans(file_blocks(Path("joined.mp3"))), (0, 1), (0, 7))


@pytest.mark.parametrize(
    "text", ["あ" * 150, "ア" * 200, "ん" * 120, "え" + "ー" * 150, "っ" * 100 + "と", "た" * 200], ids=len
)
def test_a_long_run_of_one_kana_is_spoken(text):
    audio = spoken(text)
    assert len(audio) and np.isfinite(audio).all()


def test_silence_noise_and_tones_give_no_clip():
    noise = np.random.default_rng(0).normal(0, 0.05, 80_000)
    tone = 0.3 * np.sin(np.arange(80_000) * 2 * np.pi * 400 / 16000)
    assert spans([np.concatenate([silence(40), noise, tone], dtype=np.float32)[None]]) == []


def test_a_short_answer_by_telephone_is_speech():
    assert len(spans([telephone(track(4, (1, "はい。")))[None]])) == 1


def test_turns_do_not_depend_on_how_the_sound_arrives():
    audio = telephone(track(20, (1, GREETING), (5, "はい。"), (9, GREETING), (17.5, GREETING)))
    found = [spans(audio[None, at : at + size] for at in range(0, len(audio), size)) for size in (160, 7777, 10**6)]
    assert found[0] == found[1] == found[2] and len(found[0]) == 4


def test_a_quiet_speaker_after_a_loud_one_is_found():
    audio = track(12, (0, GREETING), (8, GREETING)) + 0.03 * telephone(track(12, (4, GREETING)))
    assert_greeting_at(spans([audio[None]]), (0, 0), (0, 4), (0, 8))


def test_sides_of_a_call_come_in_time_order_across_blocks():
    left, right = track(70, (1, GREETING), (29, GREETING)), track(70, (2, GREETING), (28.2, GREETING), (65, GREETING))
    found = spans(file_blocks(write_wav(Path("call.wav"), left, right), split=True))
    assert_greeting_at(found, (0, 1), (1, 2), (1, 28.2), (0, 29), (1, 65))


def test_one_channel_cannot_be_split():
    with pytest.raises(AsrfixError, match="1 channel"):
        list(file_blocks(write_wav(Path("a.wav"), silence(1)), split=True))


def test_unbroken_speech_is_cut_to_fit_a_window_and_none_is_lost():
    audio = np.tile(spoken(GREETING), 40)
    found = spans(file_blocks(write_wav(Path("a.wav"), audio)))
    assert max(end - start for _, start, end in found) <= 24.1
    assert sum(end - start for _, start, end in found) == pytest.approx(len(audio) / 16000, abs=0.5)


def test_live_sound_gives_an_utterance_before_the_stream_ends():
    data, fed = pcm(track(30, (1, GREETING))), []

    def chunks():
        for at in range(0, len(data), 7999):  # cut inside samples
            fed.append(at / 32000)
            yield data[at : at + 7999]

    clip = next(clips_of(pcm_blocks(chunks(), 16000)))
    assert fed[-1] < clip.end_s + 1.5


def test_a_stop_keeps_what_waits_in_the_pipe_and_no_more():
    stop = threading.Event()
    stop.set()
    stream = io.BytesIO(pcm(track(30, (1, GREETING), (20, GREETING))))
    assert_greeting_at(spans(until(stop, piped_blocks(stream, 16000))), (0, 1))


def test_a_pipe_takes_bare_samples_or_a_wav():
    audio = track(6, (2, GREETING))
    wav = write_encoded(Path("a.wav"), audio, "pcm_s16le", 44100).read_bytes()
    for data, rate in ((pcm(audio[::2]), 8000), (wav, 16000)):
        assert_greeting_at(spans(piped_blocks(io.BytesIO(data), rate)), (0, 2))


def test_the_microphone_keeps_what_came_before_the_stop(monkeypatch):
    stop = threading.Event()

    class Stream(io.BytesIO):
        def __init__(self, rate, size, channels, dtype, callback):
            callback(pcm(track(4, (1, GREETING))))
            stop.set()
            callback(pcm(silence(1)))

    device = types.SimpleNamespace(RawInputStream=Stream, query_devices=lambda kind: {"default_samplerate": 16000})
    monkeypatch.setitem(sys.modules, "sounddevice", device)
    assert_greeting_at(spans(microphone_blocks(stop)), (0, 1))


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("痛みが" + "あります。" * 30, "痛みがあります。"),
        ("はいはいはいはいはい、1000000円です", "はいはいはいはいはい、1000000円です"),
    ],
)
def test_only_a_loop_is_cut_out(text, kept):
    assert without_loops(text) == kept


def test_a_title_in_cp932_is_no_obstacle():
    data, title = write_wav(Path("a.wav"), silence(1)).read_bytes(), "通話記録".encode("cp932") + b"\0\0"
    tags = b"INFOINAM" + len(title).to_bytes(4, "little") + title
    Path("a.wav").write_bytes(data[:36] + b"LIST" + len(tags).to_bytes(4, "little") + tags + data[36:])
    assert sum(block.shape[1] for block in file_blocks(Path("a.wav"))) == 16_000
