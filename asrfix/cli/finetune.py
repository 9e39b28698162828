"""asrfix finetune"""

import importlib.util
from pathlib import Path
from typing import Any

import click

from asrfix.cli.options import PATH, model_option, voice_option
from asrfix.errors import missing_extra


@click.command()
@click.argument("folder", type=PATH, required=False)
@click.option("-o", "--output", type=PATH, required=True, help="A new folder for the model. A run resumes in it.")
@model_option
@click.option("--synthesize", "sentences", type=PATH, metavar="SENTENCES", help="Train on these lines, as spoken.")
@voice_option
@click.option(
    "--mix", type=PATH, metavar="FOLDER", help="Recordings of general speech, against forgetting. [default: synthetic]"
)
@click.option("--epochs", type=click.IntRange(min=1), default=3)
@click.option("--batch-size", type=click.IntRange(min=1), default=4)
@click.option("--learning-rate", type=click.FloatRange(0, 1, min_open=True), help="[default: by the model's size]")
@click.option("--validation-share", type=click.FloatRange(0, 1, min_open=True, max_open=True), default=0.1)
@click.option("--patience", type=click.IntRange(min=1), default=2, help="Stop after so many epochs with no gain.")
@click.option("--from-scratch", is_flag=True, help="Start from random weights of the model's size.")
@click.option("--device", type=click.Choice(["auto", "cpu", "cuda"]), default="auto")
def finetune(output: Path, **recipe: Any) -> None:
    """Tune Whisper on FOLDER, which holds metadata.csv (name,text) and data/name.wav, or on synthetic speech."""
    if not (recipe["folder"] or recipe["sentences"]):
        raise click.UsageError("Give a FOLDER of recordings, or --synthesize SENTENCES.")
    if not importlib.util.find_spec("accelerate"):
        raise missing_extra("asrfix finetune", "train")
    from asrfix.finetune import training
    from asrfix.models.memory import keep_freed_memory

    keep_freed_memory()
    training.finetune(training.Recipe(**recipe), output)
