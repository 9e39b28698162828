import json
import time
from pathlib import Path

import pytest
from conftest import start
from sounds import silence, spoken, track, write_encoded, write_wav

from asrfix import AsrfixError, Transcriber
from asrfix.finetune.batches import Labels, Windows
from asrfix.finetune.corpus import Sample, read_recordings, read_sentences
from asrfix.speech.checkpoints import whisper_folder
from asrfix.speech.voices import OpenJTalk

SENTENCES = [f"{when}痙攣があります。" for when in ("朝から", "手足の", "ときどき", "夜になると", "今日も")]


@pytest.fixture(scope="module")
def labels():
    return Labels(whisper_folder("tiny"))


def recordings(folder, sentences=SENTENCES):
    (folder / "data").mkdir(parents=True)
    for i, text in enumerate(sentences):
        write_wav(folder / f"data/{i}.wav", spoken(text))
    (folder / "metadata.csv").write_text("".join(f"{i},{text}\n" for i, text in enumerate(sentences)), "utf-8")
    return folder


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    """A real run, killed once its first checkpoint is whole, and run again."""
    work = tmp_path_factory.mktemp("tuning")
    command = ("finetune", recordings(work / "clips"), "-o", work / "out", "--model", "tiny", "--batch-size", 1)
    with start(*command) as process:
        while not any(work.glob("out/checkpoints/*/trainer_state.json")):
            assert process.poll() is None, process.stderr.read().decode()
            time.sleep(0.2)
        time.sleep(0.2)
        process.kill()
    (work / "out/checkpoints/checkpoint-99").mkdir()  # as a kill leaves one
    with start(*command) as process:
        out, error = process.communicate(timeout=900)
    assert (process.returncode, out) == (0, b""), error.decode()
    return work / "out", command, error.decode()


def test_a_killed_run_resumes_and_learns(tuned):
    folder, _, notices = tuned
    record = json.loads((folder / "training.json").read_bytes())
    before, *after = record["epochs"]
    assert "Resuming" in notices and "Before training" not in notices
    assert [epoch["epoch"] for epoch in record["epochs"]] == [0, 1, 2, 3]
    assert record["kept_epoch"] == min(after, key=lambda epoch: epoch["cer"])["epoch"]
    assert min(epoch["cer"] for epoch in after) < before["cer"] < 90 and before["wer"] > 0
    assert 0 < record["everyday_cer"] <= 1.1 * record["everyday_cer_before"] + 1 and "Everyday speech" in notices
    assert after[0]["learning_rate"] > after[-1]["learning_rate"]
    assert (folder / "curves.png").read_bytes().startswith(b"\x89PNG") and not (folder / "checkpoints").exists()


def test_the_model_transcribes_a_long_recording(tuned):
    path = write_wav("long.wav", track(70, (2, SENTENCES[1]), (62, SENTENCES[2])))
    segments = list(Transcriber.load(tuned[0], correct=False).transcribe(path))
    assert ["痙攣" in segment.text for segment in segments] == [True, True]
    assert segments[1].start == pytest.approx(62, abs=0.6)


def test_the_model_opens_in_openai_whisper_and_in_build_dict(tuned, run):
    import whisper

    model = whisper.load_model(str(tuned[0] / "model.pt"))
    assert "痙攣" in model.transcribe(spoken(SENTENCES[1]), language="ja", fp16=False, temperature=0)["text"]
    Path("terms.txt").write_text("痙攣,ケイレン\n", "utf-8")
    assert run("build-dict", "terms.txt", "--model", tuned[0], "--voice", "openjtalk").exit_code == 0
    assert "faster-whisper/out@" in Path("asrfix-dict.txt").read_text("utf-8")


def test_nothing_is_overwritten(tuned, run):
    folder, command, _ = tuned
    assert "already holds" in run(*command).log
    assert "Name a new folder" in run(*command, "--epochs", 4).log
    assert "Name a new folder" in run(*command, "-o", folder.parent / "clips").log


def test_from_scratch_on_synthetic_and_mixed_speech_stops_early(run):
    Path("s.txt").write_text("痙攣です。\n動悸です。\n", "utf-8")
    general = recordings(Path("general"), ["こんにちは。"])
    options = ("--model", "tiny", "--from-scratch", "--epochs", 9, "--patience", 1, "--learning-rate", 1e-12)
    result = run("finetune", "--synthesize", "s.txt", "--voice", "openjtalk", "--mix", general, "-o", "out", *options)
    epochs = json.loads(Path("out/training.json").read_bytes())["epochs"]
    assert "Training on 1 clips and 1 of general speech, with 1 held out" in result.log and "no better" in result.log
    assert len(epochs) == 3 and epochs[0]["validation_loss"] > 9


def test_a_model_that_damages_everyday_speech_is_not_kept(run, monkeypatch):
    monkeypatch.setattr("asrfix.finetune.everyday._MEASURED_CLIPS", 1)
    options = ("--model", "tiny", "--epochs", 1, "--learning-rate", 0.5)
    result = run("finetune", recordings(Path("clips"), SENTENCES[:2]), "-o", "out", *options)
    assert result.exit_code == 1 and "damages everyday speech" in result.log
    assert not [*Path("out").rglob("*.safetensors"), *Path("out").rglob("*.pt")]


def test_the_decoder_sees_one_start_token(labels):
    import torch
    from transformers.models.whisper.modeling_whisper import shift_tokens_right

    begin = labels.tokenizer.convert_tokens_to_ids("<|startoftranscript|>")
    [seen] = shift_tokens_right(torch.tensor([labels.of("痙攣")]), 0, begin).tolist()
    assert labels.tokenizer.decode(seen) == "<|startoftranscript|><|ja|><|transcribe|><|notimestamps|>痙攣"
    assert begin not in labels.of("<|startoftranscript|>")


def test_synthetic_speech_varies_by_epoch_and_repeats_on_resuming(labels):
    windows = Windows([Sample(text, 3) for text in SENTENCES], labels, [OpenJTalk()], for_training=True)
    first = [windows[i][0].tobytes() for i in range(2)]
    assert windows[0][0].tobytes() == first[0]
    windows.begin(1)
    assert windows[0][0].tobytes() not in first


@pytest.mark.parametrize(
    "table",
    [
        "a,痛み,1,000です\nガ,二つ目\n".encode(),
        '\ufeffname,text\r\n"a.wav","痛み,1,000です"\r\n\r\nガ.MP3,二つ目\r\n'.encode(),
        "a,痛み,1,000です\nガ,二つ目,,\n".encode("cp932"),
        'file_name,speaker,text,note\ndata/a.wav,医師,"痛み,1,000です",x\nカ\u3099,患者,二つ目,\n'.encode(),
        "a\t痛み,1,000です\nガ\t二つ目\n".encode("utf-16"),
        '録音の一覧\n,本文,ファイル名\n,"痛み,1,000です",a\n,二つ目,ガ\n'.encode(),
        ",a,痛み,1,000です\n,ガ,二つ目\n".encode(),
    ],
    ids=["plain", "Excel", "CP932, padded", "more columns", "tabs", "title, other order", "empty column"],
)
def test_metadata_as_people_save_it(table, labels):
    Path("data").mkdir()
    write_wav("data/a.wav", silence(1))
    write_encoded("data/ガ.mp3", silence(1), "libmp3lame", 16000)
    Path("metadata.csv").write_bytes(table)
    samples = read_recordings(Path(), labels.count)
    assert [(s.path.name, s.text) for s in samples] == [("a.wav", "痛み,1,000です"), ("ガ.mp3", "二つ目")]


def test_every_fault_is_named_before_training(run):
    folder = recordings(Path("clips"))
    write_wav(folder / "data/long.wav", silence(31))
    write_wav(folder / "data/wordy.wav", silence(1))
    (folder / "data/torn.wav").write_bytes(b"RIFF")
    with (folder / "metadata.csv").open("a", encoding="utf-8") as table:
        table.write(f"gone,はい\nlong,はい\nwordy,{'痙攣' * 150}\ntorn,はい\n0,いいえ\nbare\n")
    result = run("finetune", folder, "-o", "out", "--model", "tiny")
    for fault in (":6: ", "gone.wav is missing", "long.wav lasts over 30 s", "over 448", "torn.wav is", "another text"):
        assert fault in result.log
    assert ":11: expected" in result.log and result.exit_code == 1 and not Path("out").exists()


def test_long_lines_are_cut_to_fit_a_window():
    line = "縦隔リンパ節の腫大を認めます。" * 20
    Path("s.txt").write_text(f"\n{line}\n", "utf-8")
    assert 10 < max(sample.seconds for sample in read_sentences(Path("s.txt"))) < 30
    Path("s.txt").write_text("はい。\n" + "腫大" * 200, "utf-8")
    with pytest.raises(AsrfixError, match=r"s\.txt:2: .*30 s"):
        read_sentences(Path("s.txt"))
