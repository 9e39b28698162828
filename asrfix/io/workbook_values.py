"""A cell's stored text as the value that it stands for: a number, a date, a truth value or a string."""

import datetime
import functools

import regex
from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format, is_timedelta_format
from openpyxl.utils.datetime import from_excel, from_ISO8601
from openpyxl.xml.constants import ARC_STYLE

from asrfix.io.workbook_archive import Archive
from asrfix.io.workbook_xml import Attributes

_MOST_FORMAT_CHARS = 255  # Excel's own limit
# Excel writes a carriage return as _x000D_, and the _ of a text that looks like one as _x005F_.
_ESCAPE = regex.compile("_x(00[01][0-9A-Fa-f]|005[Ff])_")


class Values:
    def __init__(self, archive: Archive, epoch: datetime.datetime) -> None:
        self._epoch = epoch
        self._formats: dict[int, str] = dict(BUILTIN_FORMATS)
        self._format_ids: list[int] = []  # one for each style
        if ARC_STYLE in archive:
            paths = {"styleSheet/numFmts/numFmt": self._add_format, "styleSheet/cellXfs/xf": self._add_style}
            archive.each(ARC_STYLE, paths)

    def _add_format(self, attributes: Attributes) -> None:
        self._formats[int(attributes["numFmtId"])] = attributes.get("formatCode", "")[:_MOST_FORMAT_CHARS]

    def _add_style(self, attributes: Attributes) -> None:
        self._format_ids.append(int(attributes.get("numFmtId", 0)))

    def text(self, stored: str, cell: Attributes) -> str:
        match cell.get("t", "n"):
            case "n":
                return self._number(stored, int(cell.get("s") or 0))
            case "b":
                return str(bool(int(stored)))
            case "d":
                return str(from_ISO8601(stored))
        return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), stored) if "_x" in stored else stored

    def _number(self, stored: str, style: int) -> str:
        number = float(stored) if "." in stored or "e" in stored.lower() else int(stored)
        code = self._formats.get(self._format_ids[style], "") if 0 <= style < len(self._format_ids) else ""
        is_date, is_duration = _kind_of(code)
        try:
            return str(from_excel(number, self._epoch, timedelta=is_duration) if is_date else number)
        except (OverflowError, ValueError):
            return "#VALUE!"


@functools.lru_cache(maxsize=1024)
def _kind_of(code: str) -> tuple[bool, bool]:
    return is_date_format(code), is_timedelta_format(code)
