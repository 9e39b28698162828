"""How much a workbook may hold. Its own size says little, since XML packs a thousand to one."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from asrfix.errors import AsrfixError

Measure = Literal["unpacked_bytes", "members", "elements", "rows", "chars", "edited_elements"]

_REFUSALS: dict[Measure, str] = {
    "unpacked_bytes": "unpacked, it is over the limit of {:,} bytes. Split it.",
    "members": "it is over the limit of {:,} sheets, pictures and other parts. Split it.",
    "elements": "it is over the limit of {:,} XML elements, about two a cell. "
    "Split it, or delete the empty rows and columns that are formatted.",
    "rows": "it is over the limit of {:,} rows that hold something. Split it.",
    "chars": "its cells are over the limit of {:,} characters in all. Split it.",
    "edited_elements": "the cells to correct are over the limit of {:,} XML elements. Split it, or clear their fonts.",
}


@dataclass(frozen=True)
class Limits:
    unpacked_bytes: int
    members: int  # of the zip archive. Each sheet is one.
    elements: int  # these cost time even when they are empty
    rows: int  # that hold something, in all sheets
    chars: int  # a shared string counts once for each cell that shows it
    edited_elements: int  # writing one takes several times as long as reading it


# Room for 350,000 rows of ten columns, or for one full sheet of fewer.
FILE_LIMITS = Limits(
    unpacked_bytes=200_000_000,
    members=10_000,
    elements=12_000_000,
    rows=1_048_576,
    chars=100_000_000,
    edited_elements=6_000_000,
)
# Room for what an ordinary workbook of 2 MB, the service's largest body, unpacks to.
UPLOAD_LIMITS = Limits(
    unpacked_bytes=30_000_000, members=1_000, elements=1_200_000, rows=50_000, chars=4_000_000, edited_elements=200_000
)


class Budget:
    """What one reading or writing of a workbook has used of its limits."""

    def __init__(self, limits: Limits) -> None:
        self._limits, self._spent = limits, Counter[Measure]()

    def spend(self, measure: Measure, amount: int) -> None:
        self._spent[measure] += amount
        if self._spent[measure] > (limit := getattr(self._limits, measure)):
            raise AsrfixError(_REFUSALS[measure].format(limit), "too_large")
