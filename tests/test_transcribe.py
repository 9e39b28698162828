import functools
import importlib.util
import json
import signal
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from conftest import finish, start
from sounds import pcm, silence, spoken, track, write_wav

from asrfix import AsrfixError, Edit, Result, Segment, Transcriber
from asrfix.correct.context import Context
from asrfix.correct.features.audio import AcousticScorer, with_audio
from asrfix.correct.scorer import scored
from asrfix.speech.audio import telephone
from asrfix.speech.clips import Clip
from asrfix.speech.engines import Word, load_engine
from asrfix.transcribe.segments import cues_of
from asrfix.transcribe.windows import shared_out
from asrfix.transcribe.writers import written

CLINICAL = "胸部の腫瘤は増大し、縦隔リンパ節の腫大と胸水貯留を認めます。"
EVERYDAY = "転職の動機を聞かれたので、間接的に答えました。週末は野球の観戦に行きます。"
GREETING = "今日はとてもいい天気ですね。"
TINY = ("--model", "tiny")


@pytest.fixture(scope="module")
def small(corrector):
    return Transcriber.load("small", corrector=corrector)


@pytest.fixture
def transcribe(run, correct):  # `correct` makes the command use the corrector that is loaded
    return lambda *arguments, **options: run("transcribe", *arguments, **options)


def test_the_audio_repairs_terms_and_every_change_is_an_edit(small, corrector):
    path = write_wav("a.wav", spoken(CLINICAL))
    [segment] = small.transcribe(path, word_times=True, cues=False)
    by_text = corrector.correct(segment.raw)
    assert len(segment.result.applied) >= max(2, len(by_text.applied))
    assert all(edit.term in CLINICAL for edit in segment.result.applied)
    assert [e.confidence for e in segment.edits] != [e.confidence for e in by_text.edits]
    assert "".join(word.word for word in segment.words) == segment.text
    times = [time for word in segment.words for time in (word.start, word.end)]
    assert times == sorted(times) and segment.start <= times[0] and times[-1] <= segment.end


def test_everyday_speech_gains_no_term(small):
    segments = list(small.transcribe(write_wav("a.wav", spoken(EVERYDAY))))
    assert "週末" in "".join(segment.text for segment in segments)
    assert all(segment.text == segment.raw for segment in segments)


def test_the_audio_has_no_say_between_real_words_of_one_sound(small, corrector):
    text = "薬は飲んでいますが、甘いものが天敵なんです。"
    audio = AcousticScorer(small.engine(), small.engine().encode([spoken(text)]))
    context = Context(corrector.proposer.propose(text), audio=audio)
    field = scored(context, corrector.proposer.knowledge)
    before, after = (
        [c.confidence for c in own if c.term == "点滴"] for own in (field, *with_audio([context], [field]))
    )
    assert before == after and before[0] > 0.01


def test_both_engines_score_alike_and_prefer_what_was_said():
    scores = []
    for engine in (load_engine(name, "tiny") for name in ("faster-whisper", "openai-whisper")):
        audio = AcousticScorer(engine, engine.encode([spoken("胸水を認めます。")]))
        prompt = [token.id for token in engine.tokens(" 腹水、胸水、嘔吐")]
        scores.append([audio.log_probabilities(prompt, f"{word}を認めます")[:3] for word in ("胸水", "腹水", "嘔吐")])
    assert (
        np.array(scores[0]) == pytest.approx(np.array(scores[1]), abs=2, rel=0.2) and np.sum(scores[0], 1).argmax() == 0
    )


TURNS = {
    1: "もしもし、予約をお願いします。",
    5: "はい。",
    7: GREETING,
    11: "電話番号を教えてください。",
    15: "ありがとうございました。",
}
KEYWORDS = ["予約", "はい", "天気", "番号", "ありがとう"]


def test_turns_share_a_window_and_each_keeps_its_words_times_and_speaker(small, monkeypatch):
    engine, windows = small.engine(), []
    monkeypatch.setattr(
        engine, "encode", lambda clips, s, encode=engine.encode: windows.extend(clips) or encode(clips, s)
    )
    sides = (track(19, *list(TURNS.items())[side::2]) for side in (0, 1))
    segments = list(small.transcribe(write_wav("a.wav", *sides), split_channels=True, word_times=True))
    assert len(windows) == 1 and [[word for word in KEYWORDS if word in s.text] for s in segments] == [
        [w] for w in KEYWORDS
    ]
    assert [s.speaker for s in segments] == [1, 2, 1, 2, 1]
    assert [s.start for s in segments] == pytest.approx(list(TURNS), abs=0.4)
    assert all(s.start <= word.start <= word.end <= s.end for s in segments for word in s.words)


def test_turns_that_whisper_passes_over_are_heard_again(small, monkeypatch):
    engine, calls = small.engine(), []

    def stopping_early(*given, decode=engine.decode):
        [decoded], _ = decode(*given), calls.append(None)
        text = decoded.text if calls[1:] else decoded.text[: decoded.text.index("今日")]
        return [decoded._replace(text=text, tokens=[token.id for token in engine.tokens(text)])]

    monkeypatch.setattr(engine, "decode", stopping_early)
    segments = list(small.transcribe(write_wav("a.wav", track(19, *TURNS.items()))))
    assert [[word for word in KEYWORDS if word in s.text] for s in segments] == [[word] for word in KEYWORDS]


def test_recordings_share_a_batch_and_never_a_window(transcribe, small, monkeypatch):
    engine, batches = small.engine(), []
    monkeypatch.setattr("asrfix.transcribe.transcriber.load_engine", lambda *_: engine)
    monkeypatch.setattr(
        engine, "encode", lambda clips, s, encode=engine.encode: batches.append(len(clips)) or encode(clips, s)
    )
    transcribe(
        write_wav("a.wav", spoken(TURNS[1])), write_wav("b.wav", spoken(GREETING)), "-o", "out", "--model", "small"
    )
    assert (
        batches == [2]
        and "予約" in Path("out/a.txt").read_text("utf-8")
        and "天気" in Path("out/b.txt").read_text("utf-8")
    )


def test_guards_bind_with_the_audio_too(small, corrector, tmp_path):
    from asrfix import Corrector
    from asrfix.dictionary.lexicon import load_lexicon

    path = write_wav("a.wav", spoken(CLINICAL))
    [segment] = small.transcribe(path, cues=False)
    (tmp_path / "d.txt").write_text("".join(f"{e.heard} {e.heard}\n" for e in segment.result.applied), "utf-8")
    guarded = small.with_corrector(Corrector(load_lexicon([tmp_path / "d.txt"]), corrector.lm))
    [again] = guarded.transcribe(path, cues=False)
    assert all(edit.heard in again.text for edit in segment.result.applied)


@pytest.mark.parametrize("engine", ["faster-whisper", "openai-whisper"])
def test_the_audio_is_evidence_for_any_whisper_and_engine(engine, corrector):
    tiny = Transcriber.load("tiny", engine=engine, corrector=corrector)
    path = write_wav("a.wav", track(9, (2, CLINICAL)))
    [segment] = tiny.transcribe(path, beam_size=2, word_times=True, cues=False, language="auto")
    assert [e.confidence for e in segment.edits] != [e.confidence for e in corrector.correct(segment.raw).edits]
    assert segment.language == "ja" and "認め" in segment.text
    assert len(segment.words) > 5 and 1.5 < segment.words[0].start < segment.words[-1].end < 9


def test_another_language_is_passed_on(corrector, monkeypatch):
    tiny = Transcriber.load("tiny", corrector=corrector)
    monkeypatch.setattr(tiny.engine(), "language_odds", lambda encoded: {"zh": 0.9, "ja": 0.1})
    monkeypatch.setattr(corrector, "edits", None)
    segments = list(tiny.transcribe(write_wav("a.wav", spoken(CLINICAL)), language="auto"))
    assert segments and all(segment.language == "zh" and not segment.edits for segment in segments)
    with pytest.raises(AsrfixError, match="language"):
        tiny.transcribe("a.wav", language="japanese")


@pytest.mark.parametrize("model", ["tiny", "large-v3-turbo"])
def test_hold_music_and_hum_give_no_text(model):
    times = np.arange(160_000) / 16000
    notes = 220 * 2 ** (np.random.default_rng(0).choice([0, 2, 4, 7, 9, 12], 25) / 12)
    phase = 2 * np.pi * np.cumsum(np.repeat(notes, 6400)) / 16000
    music = 0.15 * np.exp(-5 * (times % 0.4)) * sum(np.sin(k * phase) / k for k in range(1, 6))
    hum = telephone(0.1 * np.sign(np.sin(2 * np.pi * 50 * times), dtype=np.float32))
    whisper = Transcriber.load(model, correct=False)
    assert [s.text for sound in (music, hum) for s in whisper.transcribe(write_wav("a.wav", sound))] == []


def test_a_corrupt_file_is_reported_and_the_others_go_on(transcribe):
    Path("calls/day").mkdir(parents=True)
    write_wav("calls/day/good.wav", spoken(GREETING))
    write_wav("calls/quiet.wav", silence(5))
    Path("calls/bad.mp3").write_bytes(b"\0" * 999)
    result = transcribe("calls", "-o", "out", *TINY)
    assert result.exit_code == 1 and "bad.mp3 is damaged" in result.log
    assert "今日" in Path("out/day/good.txt").read_text("utf-8")
    assert Path("out/quiet.txt").read_bytes() == b"" and not Path("out/bad.txt").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a.wav", "a.mp3", "-o", "out"], "another output"),
        (["a.wav", "-o", "a.mp3"], "a recording's name"),
        (["a.wav", "--word-times", "--format", "srt"], "word times"),
        ([], "--mic"),
    ],
)
def test_a_bad_plan_is_refused(transcribe, arguments, message):
    for name in ("a.wav", "a.mp3"):
        write_wav(name, silence(1))
    result = transcribe(*arguments)
    assert result.exit_code and message in result.log


def test_a_call_is_written_by_speaker_and_the_report_restores_the_first_pass(transcribe, run, small, monkeypatch):
    monkeypatch.setattr("asrfix.transcribe.transcriber.load_engine", lambda *_: small.engine())
    transcribe = functools.partial(transcribe, "--model", "small")
    write_wav("call.wav", track(14, (6, CLINICAL)), track(14, (1, GREETING)))
    transcribe("call.wav", "--split-channels", "-o", "call.srt", "--report", "r.jsonl")
    transcribe("call.wav", "--split-channels", "-o", "plain.srt", "--no-correct")
    cues = [cue.splitlines() for cue in Path("call.srt").read_text("utf-8").strip().split("\n\n")]
    assert cues[0][1].startswith("00:00:00,") and cues[0][2].startswith("話者2: 今日")
    assert cues[1][1].startswith("00:00:05,") and cues[1][2].startswith("話者1: ")
    run("restore", "call.srt", "r.jsonl", "-o", "restored.srt")
    assert Path("restored.srt").read_bytes() == Path("plain.srt").read_bytes() != Path("call.srt").read_bytes()


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_live_input_is_answered_as_it_comes_and_ends_at_ctrl_c():
    with start("transcribe", "-", *TINY, "--no-correct", "--format", "jsonl") as process:
        process.stdin.write(pcm(track(7, (0.5, GREETING), (4.8, GREETING))))
        process.stdin.flush()
        assert "今日" in json.loads(process.stdout.readline())["text"]
        process.send_signal(signal.SIGINT)
        rest, _ = process.communicate(timeout=120)
    assert process.returncode == 0 and json.loads(rest)["start"] == pytest.approx(4.6, abs=0.5)


@pytest.mark.skipif(not importlib.util.find_spec("sounddevice"), reason="needs the mic extra")
def test_a_machine_with_no_microphone_says_so():
    try:
        import sounddevice

        sounddevice.query_devices(kind="input")
    except Exception:
        code, _, error = finish("transcribe", "--mic", *TINY, "--no-correct")
        assert code == 1 and "microphone" in error and "Traceback" not in error
    else:
        pytest.skip("this machine has one")


@pytest.mark.parametrize(
    "heard",
    [
        "はい:0.8 今日:2.6 は:2.8 電:4.7 話:4.9 です:5.4",
        "はい:0.8 。:2.4 今日:2.6 は:4.2 、:4.5 電:4.7 話:4.9 です:5.4",
        "はい:0.8 今日:2.6 は:4.2 電:4.7 話:4.9 です:5.4",
    ],
    ids=["a pause counted to the next word", "to a mark", "to a particle"],
)
def test_words_go_to_their_turns_wherever_the_pause_was_counted(heard):
    texts, ends = zip(*(word.split(":") for word in heard.split()), strict=True)
    words = [Word(text, a, b, 1) for text, (a, b) in zip(texts, pairwise([0, *map(float, ends)]), strict=True)]
    shares = shared_out(words, [Clip(silence(2), silence(0), start, 0) for start in (0, 10, 20)])
    assert ["".join(word.word for word in own).rstrip("。、") for own in shares] == ["はい", "今日は", "電話です"]
    assert shares[2][0].end == pytest.approx(20.7)


def timed(text, *edits, step=1.0):
    words = tuple(Word(character, i * step, (i + 1) * step, 0.9) for i, character in enumerate(text))
    made = (Edit(text.index(h), text.index(h) + len(h), h, term, "apply", 1.0, "", "") for h, term in edits)
    return Segment(0, len(text) * step, Result(text, tuple(made)), "ja", None, words)


def test_cues_end_with_sentences_and_never_inside_an_edit():
    cues = cues_of(timed("経連です。心、レンズを見ます。", ("経連", "痙攣"), ("心、レンズ", "心電図")))
    assert [(cue.text, cue.start, cue.end) for cue in cues] == [("痙攣です。", 0, 5), ("心電図を見ます。", 5, 15)]
    assert cues[1].words[0] == Word("心電図", 5, 10, 0.9)


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ("txt", "=痙攣<b>\n"),
        ("tsv", "start\tend\ttext\n0\t6000\t'=痙攣<b>\n"),
        ("srt", "1\n00:00:00,000 --> 00:00:06,000\n=痙攣＜b＞\n\n"),
        ("vtt", "WEBVTT\n\n00:00:00.000 --> 00:00:06.000\n=痙攣&lt;b&gt;\n\n"),
    ],
)
def test_text_stays_text_in_every_format(form, expected):
    assert b"".join(part.data for _, part in written([timed("=経連<b>", ("経連", "痙攣"))], form)).decode() == expected


@pytest.mark.parametrize("form", ["txt", "json", "jsonl", "srt", "vtt", "tsv"])
def test_correct_reads_what_transcribe_writes(form, correct):
    text = "手足の経連があります。"
    raw, fixed = (
        b"".join(part.data for _, part in written([segment], form))
        for segment in (timed(text), timed(text, ("経連", "痙攣")))
    )
    Path(f"a.{form}").write_bytes(raw)
    assert correct(f"a.{form}").stdout_bytes == fixed
