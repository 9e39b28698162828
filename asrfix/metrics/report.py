"""What `eval` found, as text and as one HTML file that needs nothing else."""

import base64
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import NamedTuple

from asrfix.metrics.intervals import difference
from asrfix.metrics.readiness import RATES, Readiness
from asrfix.metrics.score import Score

VERDICTS = {
    "yes": "Go live: yes, by these limits.",
    "no": "Go live: no. A limit is missed.",
    "unclear": "Go live: not shown yet. More pairs would narrow the intervals.",
}
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = (
    "body{font:15px/1.6 system-ui,sans-serif;max-width:62rem;margin:2rem auto;padding:0 1rem;color:#1c2430}"
    "table{border-collapse:collapse;width:100%}td,th{text-align:left;padding:.3rem .6rem;border-bottom:1px solid #dde}"
    "img{max-width:100%}.yes{color:#146c43}.no{color:#b02a37}.unclear{color:#8a5a00}"
)

Table = list[list[str]]  # with its header first


class SetUp(NamedTuple):
    name: str
    score: Score
    readiness: Readiness


def tables(setups: Sequence[SetUp]) -> Iterator[tuple[str, Table]]:
    """The first set-up is the one on trial."""
    first, names = setups[0], [each.name for each in setups]
    checks = [each.readiness.checks for each in setups]
    yield "Limits", [["", *names], *([limit, *(own[limit] for own in checks)] for limit in checks[0])]
    rates = [each.readiness.rates for each in setups]
    rows = [["", *names], *([label, *(str(own[name]) for own in rates)] for name, label in RATES.items())]
    for other in setups[1:]:
        gaps = (difference(first.readiness.by_call[name], other.readiness.by_call[name]) for name in RATES)
        for row, cell in zip(
            rows, ["Difference", *("{:+.1f} ± {:.1f}".format(*gap) if gap else "" for gap in gaps)], strict=True
        ):
            row.append(cell)
    yield "Rates, with 95% intervals", rows
    if misses := first.readiness.misses:
        rows = [[str(miss.count), miss.term + " (drug)" * miss.is_drug, "、".join(miss.heard_as)] for miss in misses]
        yield "Commonest misses", [["Times", "Term", "Left as"], *rows]
    if worst := first.score.worst_edits:
        rows = [[str(edit.pair), f"{edit.confidence:.2f}", f"{edit.heard} -> {edit.term}"] for edit in worst]
        yield "Worst edits", [["Pair", "Confidence", "Edit"], *rows]


def as_columns(table: Table) -> str:
    def width(cell: str) -> int:
        return sum(1 + (character >= "\u2e80") for character in cell)

    widths = [max(map(width, column)) for column in zip(*table, strict=True)]
    lines = (
        "  ".join(cell + " " * (own - width(cell)) for cell, own in zip(row, widths, strict=True)) for row in table
    )
    return "\n".join(line.rstrip() for line in lines)


def as_text(setups: Sequence[SetUp]) -> str:
    sections = (f"{title}\n{as_columns(table)}" for title, table in tables(setups))
    return "\n\n".join([*sections, VERDICTS[setups[0].readiness.go_live]])


def as_html(setups: Sequence[SetUp], about: Mapping[str, str], plots: Mapping[str, bytes]) -> str:
    def html_table(table: Table) -> str:
        rows = (
            "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row)
            for tag, row in zip(["th", *["td"] * len(table)], table, strict=False)
        )
        return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"

    answer = setups[0].readiness.go_live
    sections = [f"<h2>{title}</h2>{html_table(table)}" for title, table in tables(setups)]
    images = [
        f'<img alt="{title}" src="data:image/png;base64,{base64.b64encode(png).decode()}">'
        for title, png in plots.items()
    ]
    return "\n".join(
        [
            '<!doctype html><html lang="en"><meta charset="utf-8"><title>asrfix eval</title>',
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
            f'<style>{_STYLE}</style><h1 class="{answer}">{VERDICTS[answer]}</h1>',
            *sections[:2],
            *images,
            *sections[2:],
            f"<h2>Measured with</h2>{html_table([['', ''], *map(list, about.items())])}</html>",
        ]
    )
