"""asrfix build-dict"""

import functools
import logging
from pathlib import Path

import click

from asrfix.cli.options import PATH, list_columns, ray_option, voice_option, whisper_options
from asrfix.correct.rules import users_dictionary

log = logging.getLogger(__name__)


@click.command("build-dict")
@click.argument("lists", metavar="TERMS...", type=PATH, nargs=-1, required=True)
@click.option("-o", "--output", type=PATH, help="The dictionary. [default: $ASRFIX_DICT or asrfix-dict.txt]")
@voice_option
@click.option("--takes", type=click.IntRange(1, 24), default=1, help="How many ways to speak each term.")
@list_columns()
@whisper_options
@ray_option
def build_dict(
    lists: tuple[Path, ...],
    output: Path | None,
    voices: tuple[str, ...],
    takes: int,
    columns: tuple[str, ...],
    model: str,
    engine: str,
    ray_address: str | None,
) -> None:
    """Speak each term, transcribe it, and record what came back wrong."""
    from asrfix.batch.claims import Claims
    from asrfix.dictionary.termlist import read_terms
    from asrfix.mining.build import MiningOptions, Runner, build_dictionary, mine_here

    output = output or users_dictionary()
    Claims(lists, [], "Name another file for the dictionary").dictionary(output)
    terms = [term for path in lists for term in read_terms(path, columns)]
    runner: Runner = mine_here
    if ray_address:
        from asrfix.batch.ray_mining import mine_on_ray

        runner = functools.partial(mine_on_ray, address=ray_address)
    harvest = build_dictionary(terms, output, MiningOptions(voices, takes, engine, model), runner)
    for failure in harvest.failures:
        log.error("%s", failure)
    mistakes = sum(entry.heard != entry.term for entry in harvest.entries)
    log.info(
        "%s: %d new takes, %d mistakes learnt, %d failed.",
        output,
        len(harvest.entries),
        mistakes,
        len(harvest.failures),
    )
    if harvest.failures:
        raise SystemExit(1)
