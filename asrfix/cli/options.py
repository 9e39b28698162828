"""Options that several commands share."""

import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from asrfix.correct.options import LlmOptions
from asrfix.correct.rules import Rules

Command = Callable[..., Any]
PATH = click.Path(path_type=Path, readable=False)  # the readers explain what is wrong with a file


def _all(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    return lambda command: functools.reduce(lambda inner, option: option(inner), reversed(options), command)


def list_columns(flag: str = "--column") -> Callable[[Command], Command]:
    text = "The term list's column, by header or by number from 1, where that is ambiguous. Repeatable."
    return click.option(flag, "columns", multiple=True, metavar="NAME", help=text)


voice_option = click.option(
    "--voice", "voices", type=click.Choice(["tacotron2", "openjtalk"]), multiple=True, help="[default: all installed]"
)
_MODEL_HELP = "A Whisper size, a Hugging Face name or a folder."
model_option = click.option("--model", default="small", help=_MODEL_HELP)
engine_option = click.option(
    "--engine", type=click.Choice(["faster-whisper", "openai-whisper"]), default="faster-whisper"
)
whisper_options = _all(model_option, engine_option)
hearing_options = _all(
    click.option("--model", help=f"{_MODEL_HELP} [default: large-v3-turbo for recordings, small for live sound]"),
    engine_option,
)
account_options = _all(
    click.option("--report", type=PATH, help="Record every edit and suggestion, as JSONL or as .csv."),
    click.option("--diff", "show_diff", is_flag=True, help="Show edits and suggestions on standard error."),
    click.option("--explain", is_flag=True, help="Show every candidate with its reason and the model's top words."),
)
text_column = click.option(
    "--column", default="", help="The column, or the path into JSON, that holds the text. [default: found]"
)
vocabulary_column = click.option(
    "--vocabulary-column", metavar="NAME", help="The column or field with the words that each row or call may hold."
)
formulary_option = click.option(
    "--formulary", type=PATH, multiple=True, help="Every drug there is, such as the national price list. Repeatable."
)
lm_options = _all(
    click.option("--lm", metavar="MODEL", help="The masked language model: a Hugging Face name or a folder."),
    click.option("--device", default="auto", help="auto, cpu, cuda or cuda:N."),
)
_SECONDS = click.FloatRange(0, 86_400, min_open=True)
_llm_options = _all(
    click.option(
        "--llm", metavar="URL", help="A chat server that gets the transcripts, and proposes. Key: ASRFIX_LLM_KEY."
    ),
    click.option("--llm-model", metavar="NAME", help="Its model. [default: the only one that it has]"),
    click.option("--llm-parallel", type=click.IntRange(1, 256), default=LlmOptions.parallel, help="Requests at once."),
    click.option("--llm-timeout", type=_SECONDS, default=LlmOptions.timeout_s, help="Seconds for one request."),
    click.option(
        "--llm-deadline", type=_SECONDS, default=LlmOptions.deadline_s, help="Seconds that a live call waits."
    ),
)
ray_option = click.option(
    "--ray",
    "ray_address",
    is_flag=False,
    flag_value="local",
    metavar="[ADDRESS]",
    help="Work on a Ray cluster, or start one here.",
)


list_options = _all(
    click.option("--dict", "dictionaries", type=PATH, multiple=True, help="A dictionary to add. Repeatable."),
    click.option("--terms", type=PATH, multiple=True, help="A term list to add. Repeatable."),
    click.option("--known", type=PATH, multiple=True, help="A list of real words, never changed or written."),
    formulary_option,
    list_columns("--terms-column"),
)


def rules_from(options: dict[str, Any]) -> Rules:
    """Takes those of the options that say how to correct."""
    return Rules(
        **{field.name: options.pop(field.name) for field in dataclasses.fields(Rules) if field.name in options}
    )


def rule_options(command: Command) -> Command:
    """Adds the options that say how to correct, and hands them to the command as `rules`."""

    @_all(
        list_options,
        click.option("--profile", type=PATH, metavar="FOLDER", help="What `adapt` learnt from your records."),
        click.option("--vocabulary", multiple=True, metavar="WORD", help="A word that the call may hold. Repeatable."),
        click.option("--only", is_flag=True, help="Take candidates from the named files alone."),
        lm_options,
        click.option("--top-k", type=click.IntRange(min=1), default=10, help="A word among the model's top k stays."),
        click.option(
            "--threshold", type=click.FloatRange(0, 1), help="The least confidence to apply. Calibrated by default."
        ),
        click.option("--suggest-only", is_flag=True, help="Change nothing, and report what would be changed."),
        _llm_options,
    )
    @functools.wraps(command)
    def with_rules(**options: Any) -> Any:
        rules = rules_from(options)
        return command(rules=rules, **options)

    return with_rules
