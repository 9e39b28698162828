"""One run of tuning, on the transformers trainer."""

import dataclasses
import hashlib
import logging
import random
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import transformers
from tqdm import tqdm

from asrfix.errors import AsrfixError
from asrfix.finetune.batches import IGNORED, Collator, Labels, Windows
from asrfix.finetune.corpus import Sample, read_recordings, read_sentences
from asrfix.finetune.everyday import general_speech, pull_back
from asrfix.finetune.outfolder import OutFolder
from asrfix.metrics.rates import character_error_rate, word_error_rate
from asrfix.models.devices import has_bfloat16, torch_device
from asrfix.models.hub import weights_fingerprint
from asrfix.speech.checkpoints import whisper_folder
from asrfix.speech.engines import MOST_TOKENS
from asrfix.speech.loops import without_loops
from asrfix.speech.voices import load_voices

log = logging.getLogger(__name__)

_TINY_WIDTH, _TINY_RATE = 384, 1e-4
_FROM_SCRATCH_RATE = 5e-4
_WARM_UP_SHARE = 0.1
_MOST_HELD_OUT = 500
_SAVE_EVERY_S = 600


@dataclass(frozen=True)
class Recipe:
    folder: Path | None
    sentences: Path | None
    mix: Path | None
    model: str
    voices: Sequence[str]
    epochs: int
    batch_size: int
    learning_rate: float | None
    validation_share: float
    patience: int
    from_scratch: bool
    device: str


def finetune(recipe: Recipe, output: Path) -> None:
    source = whisper_folder(recipe.model)
    transformers.logging.disable_progress_bar()
    labels, device = Labels(source), torch_device(recipe.device)
    own, held_out, mixed = _samples(recipe, labels)
    general, voices = general_speech(mixed, own, recipe.epochs), load_voices(recipe.voices)
    out = OutFolder(output, _run_name(recipe, source, [*own, *general.training, *held_out]))
    with out.claimed() as is_finished:
        if is_finished:
            log.info("%s already holds the model of this run.", output)
            return
        windows = Windows(own, labels, voices, for_training=True, general=general.training)
        counts = (len(own), len(windows) - len(own), len(held_out))
        log.info("Training on %d clips and %d of general speech, with %d held out.", *counts)
        model = _model(source, recipe, is_all_synthetic=not any(sample.path for sample in [*own, *mixed]))
        trainer = transformers.Seq2SeqTrainer(
            model,
            _arguments(recipe, out.checkpoints, model.config.d_model, device, len(windows)),
            Collator(source),
            windows,
            Windows(held_out, labels, voices, for_training=False),
            compute_metrics=lambda prediction: _error_rates(prediction.predictions, held_out, labels),
            callbacks=[transformers.EarlyStoppingCallback(recipe.patience), _Progress(windows, out)],
        )
        trainer.remove_callback(transformers.PrinterCallback)  # standard output is for results
        if checkpoint := out.last_checkpoint():
            log.info("Resuming from %s.", checkpoint)
        trainer.args.eval_on_start = checkpoint is None
        trainer.train(checkpoint and str(checkpoint))
        before, *after = epochs = _epochs(trainer.state)
        best = min(after, key=lambda epoch: epoch["cer"])
        kept = {"kept_epoch": best["epoch"], "cer": best["cer"]}
        if not recipe.from_scratch:
            everyday = Windows(general.held_out, labels, voices, for_training=False)
            with out.discarding_if_refused():
                start, is_real = _pretrained(source).state_dict(), bool(general.held_out[0].path)
                kept |= pull_back(model, start, lambda: _cer(trainer, everyday, labels), is_real=is_real)
            kept["cer"] = _cer(trainer, trainer.eval_dataset, labels)
            log.info("Everyday speech: CER %.2f, from %.2f.", kept["everyday_cer"], kept["everyday_cer_before"])
        out.finish(model, source, epochs, kept)
    log.info("Saved epoch %d in %s: CER %.2f, from %.2f.", best["epoch"], output, kept["cer"], before["cer"])
    if kept["cer"] >= before["cer"]:
        log.warning("That is no better than before training. Add clips, or lower --learning-rate, before you use it.")


def _cer(trainer: Any, windows: Windows, labels: Labels) -> float:
    trainer.compute_metrics = None
    return _error_rates(trainer.predict(windows).predictions, windows.samples, labels)["cer"]


def _samples(recipe: Recipe, labels: Labels) -> tuple[list[Sample], list[Sample], list[Sample]]:
    """For training, held out, and to mix in. Real speech is held out if there is any, and no text is on both sides."""
    recordings = read_recordings(recipe.folder, labels.count) if recipe.folder else []
    sentences = read_sentences(recipe.sentences) if recipe.sentences else []
    general = read_recordings(recipe.mix, labels.count) if recipe.mix else []
    texts = sorted({sample.text for sample in recordings or sentences})
    count = min(_MOST_HELD_OUT, max(1, round(recipe.validation_share * len(texts))))
    chosen = set(random.Random(0).sample(texts, count))
    own = [sample for sample in [*recordings, *sentences] if sample.text not in chosen]
    if not own:
        raise AsrfixError("Once some are held out, no clip is left to train on. Give more, with different texts.")
    held_out = [sample for sample in recordings or sentences if sample.text in chosen]
    return own, held_out, [sample for sample in general if sample.text not in chosen]


def _run_name(recipe: Recipe, source: Path, samples: Sequence[Sample]) -> str:
    settings = dataclasses.replace(recipe, folder=None, sentences=None, mix=None, model="", device="")
    data = [(sample.text, sample.seconds) for sample in samples]
    return hashlib.sha256(repr((settings, weights_fingerprint(source), data)).encode()).hexdigest()[:16]


def _pretrained(source: Path) -> Any:
    return transformers.WhisperForConditionalGeneration.from_pretrained(source, dtype="float32")


def _model(source: Path, recipe: Recipe, *, is_all_synthetic: bool) -> Any:
    transformers.set_seed(0)
    if recipe.from_scratch:
        model = transformers.WhisperForConditionalGeneration(transformers.WhisperConfig.from_pretrained(source))
        model.generation_config = transformers.GenerationConfig.from_pretrained(source)
    else:
        model = _pretrained(source)
        if is_all_synthetic:  # the words are worth learning, and the sound of a synthetic voice is not
            model.freeze_encoder()
    decoding = model.generation_config
    decoding.language, decoding.task, decoding.forced_decoder_ids = "ja", "transcribe", None
    return model


def _arguments(recipe: Recipe, checkpoints: Path, width: int, device: str, clips: int) -> Any:
    # A wider Whisper needs a lower rate, as it did when it was first trained.
    rate = _FROM_SCRATCH_RATE if recipe.from_scratch else _TINY_RATE * (_TINY_WIDTH / width) ** 2
    return transformers.Seq2SeqTrainingArguments(
        output_dir=str(checkpoints),
        num_train_epochs=recipe.epochs,
        per_device_train_batch_size=recipe.batch_size,
        per_device_eval_batch_size=2 * recipe.batch_size,
        learning_rate=recipe.learning_rate or rate,
        lr_scheduler_type="linear",
        warmup_steps=int(_WARM_UP_SHARE * recipe.epochs * clips / recipe.batch_size),
        eval_strategy="epoch",
        save_strategy="epoch",
        logging_strategy="epoch",
        save_total_limit=2,
        load_best_model_at_end=True,
        metric_for_best_model="cer",
        greater_is_better=False,
        restore_callback_states_from_checkpoint=True,
        predict_with_generate=True,
        generation_max_length=MOST_TOKENS,
        remove_unused_columns=False,
        use_cpu=device == "cpu",
        bf16=has_bfloat16(device),
        dataloader_pin_memory=device != "cpu",
        disable_tqdm=True,
        report_to="none",
    )


def _error_rates(predictions: Any, held_out: Sequence[Sample], labels: Labels) -> dict[str, float]:
    tokens = np.where(predictions == IGNORED, labels.tokenizer.eos_token_id, predictions)
    # One loop would outweigh every other clip.
    texts = [without_loops(text) for text in labels.tokenizer.batch_decode(tokens, skip_special_tokens=True)]
    references = [sample.text for sample in held_out]
    return {"cer": character_error_rate(references, texts), "wer": word_error_rate(references, texts)}


def _epochs(state: Any) -> list[dict[str, float]]:
    """From 0, which is before training."""
    names = {"loss": "training_loss", "eval_loss": "validation_loss", "eval_cer": "cer", "eval_wer": "wer"}
    names["learning_rate"] = "learning_rate"
    epochs: dict[int, dict[str, float]] = {}
    for entry in state.log_history:
        figures = {name: entry[key] for key, name in names.items() if key in entry}
        number = round(entry.get("epoch") or 0)
        epochs[number] = epochs.get(number, {"epoch": number}) | figures
    return [epoch for epoch in epochs.values() if "cer" in epoch]


class _Progress(transformers.TrainerCallback):
    def __init__(self, windows: Windows, out: OutFolder) -> None:
        self._windows, self._out, self._saved_at = windows, out, time.monotonic()

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._bar = tqdm(desc="Training", total=state.max_steps, initial=state.global_step, disable=None)

    def on_epoch_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._windows.begin(int(state.epoch or 0))

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._bar.update()
        control.should_save |= time.monotonic() - self._saved_at > _SAVE_EVERY_S and state.epoch % 1 > 0

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._saved_at = time.monotonic()

    def on_evaluate(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._out.record(epochs := _epochs(state))
        self._bar.clear()
        when = f"Epoch {epochs[-1]['epoch']}" if epochs[-1]["epoch"] else "Before training"
        log.info("%s: CER %.2f, WER %.2f.", when, epochs[-1]["cer"], epochs[-1]["wer"])

    def on_train_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._bar.close()
