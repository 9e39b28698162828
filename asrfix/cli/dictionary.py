"""asrfix dict: tools for one's own dictionary. None of them loads a model."""

import dataclasses
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from asrfix.cli.options import PATH, formulary_option, list_columns, text_column
from asrfix.correct.rules import users_dictionary
from asrfix.errors import AsrfixError

if TYPE_CHECKING:
    from asrfix.dictionary.lexicon import Source

log = logging.getLogger(__name__)

Paths = tuple[Path, ...]

_dictionary_option = click.option("--dict", "path", type=PATH, help="[default: $ASRFIX_DICT or asrfix-dict.txt]")
_terms_option = click.option("--terms", "lists", type=PATH, multiple=True, help="More real terms to check against.")


def _sources(lists: Paths, formulary: Paths) -> "list[Source]":
    from asrfix.dictionary.lexicon import formulary_source, term_source

    return [*map(term_source, lists), *map(formulary_source, formulary)]


@click.group("dict")
def dictionary() -> None:
    """Keep a dictionary of your own."""


@dictionary.command("import")
@click.argument("source", metavar="LIST", type=PATH)
@click.option("-o", "--output", type=PATH, help="[default: standard output]")
@list_columns()
def import_list(source: Path, output: Path | None, columns: tuple[str, ...]) -> None:
    """Turn a spreadsheet, an IME or AmiVoice export, or a drug formulary into a term list."""
    from asrfix.batch.claims import Claims
    from asrfix.dictionary.termlist import format_terms, read_terms
    from asrfix.io.writing import write_atomically

    terms = read_terms(source, columns)
    if output is None:
        click.echo(format_terms(terms), nl=False)
    else:
        Claims([], [users_dictionary()]).new(output, format_terms(terms).encode())
        write_atomically(output, format_terms(terms).encode())
    log.info("%d terms.", len(terms))


@dictionary.command()
@click.argument("heard")
@click.argument("term")
@click.argument("reading", required=False, default="")
@_dictionary_option
@_terms_option
@formulary_option
@click.option("--force", is_flag=True, help="Add it even if it may turn one drug into another, and mark it so.")
def add(heard: str, term: str, reading: str, path: Path | None, lists: Paths, formulary: Paths, force: bool) -> None:
    """Append an entry. With HEARD and TERM equal, it protects the word."""
    from asrfix.dictionary.dictfile import entry_from, parse_dictionary
    from asrfix.dictionary.review import Reviewer
    from asrfix.dictionary.store import add_by_hand, open_dictionary

    path = path or users_dictionary()
    entry = entry_from(heard, term, reading)
    present = parse_dictionary(open_dictionary(path)).checked().entries
    reviewer = Reviewer(present, _sources(lists, formulary))
    entry = dataclasses.replace(entry, is_forced=reviewer.swaps_drugs(entry))
    if entry.is_forced and not force:
        raise AsrfixError(f"{heard} is, or may be, a real drug other than {term}. If you are sure, add --force.")
    if not add_by_hand(path, entry):
        log.info("%s already has that entry.", path)
        return
    for finding in reviewer.findings(entry):
        log.warning("Warning: %s.", finding.message)
    log.info("Added to %s.", path)


@dictionary.command()
@click.argument("paths", metavar="[DICT]...", type=PATH, nargs=-1)
@_dictionary_option
@_terms_option
@formulary_option
def check(paths: Paths, path: Path | None, lists: Paths, formulary: Paths) -> None:
    """List malformed, duplicate, conflicting, chained and risky lines. Exits with 1 on errors."""
    from asrfix.dictionary.dictfile import parse_dictionary
    from asrfix.dictionary.review import check_dictionary
    from asrfix.io.files import read_text

    sources = _sources(lists, formulary)
    dictionaries = [
        parse_dictionary(read_text(each)) for each in [*paths, *filter(None, [path])] or [users_dictionary()]
    ]
    findings = [finding for each in dictionaries for finding in check_dictionary(each, sources)]
    for finding in findings:
        click.echo(str(finding))
    errors = sum(finding.level == "error" for finding in findings)
    entries = sum(len(each.entries) for each in dictionaries)
    log.info("%d entries, %d errors, %d warnings.", entries, errors, len(findings) - errors)
    if errors:
        raise SystemExit(1)


@dictionary.command()
@click.argument("raw", type=PATH)
@click.argument("corrected", type=PATH, required=False)
@_dictionary_option
@text_column
@click.option("--min-count", type=click.IntRange(min=1), default=2, help="How often a change must have been made.")
def learn(raw: Path, corrected: Path | None, path: Path | None, column: str, min_count: int) -> None:
    """Propose entries and protections from what a person corrected. Nothing is added.

    Give two transcripts, two folders whose files have the same names, or one file of pairs as `eval` takes.
    """
    from asrfix.dictionary.dictfile import format_entry
    from asrfix.dictionary.learn import propose
    from asrfix.dictionary.lexicon import load_lexicon

    own = users_dictionary()
    lexicon = load_lexicon([path] if path else [own] * own.exists())
    proposals = propose(_pairs(raw, corrected, column), lexicon, min_count)
    for proposal in proposals:
        counts = f"corrected {proposal.corrected}, " * bool(proposal.corrected) + f"left alone {proposal.left}"
        click.echo(f"{format_entry(proposal.entry)}\t# {counts}")
    log.info("%d proposals. Copy those that you want into your dictionary.", len(proposals))


def _pairs(raw: Path, corrected: Path | None, column: str) -> Iterator[tuple[str, str]]:
    from asrfix.transcripts.formats import transcripts_in, utterances_in
    from asrfix.transcripts.parts import Selection

    if corrected is None:
        from asrfix.metrics.pairs import read_pairs

        yield from ((pair.text, pair.reference) for pair in read_pairs(raw))
        return
    files = (
        [(path, corrected / path.relative_to(raw)) for path in transcripts_in(raw)]
        if raw.is_dir()
        else [(raw, corrected)]
    )
    for pair in files:
        heard, right = ("\n".join(each.text for each in utterances_in(path, Selection(column))) for path in pair)
        yield heard, right
