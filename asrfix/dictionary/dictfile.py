"""The dictionary file: lines written by hand, around one block that build-dict owns."""

import codecs
from dataclasses import dataclass, field, replace
from pathlib import Path

import regex

from asrfix.dictionary.entries import Entry, fault_in_term, parse_reading
from asrfix.errors import AsrfixError
from asrfix.io.delimited import cells_in
from asrfix.io.files import TextFile, read_text
from asrfix.io.tables import tidy, visible, whole_kana
from asrfix.text.splices import line_spans

FORMAT_VERSION = 1
BLOCK_BEGIN = f"# BEGIN asrfix build-dict (format {FORMAT_VERSION}). Write your own lines outside this block."
BLOCK_END = "# END asrfix build-dict"
HEADER = "#誤り 正解 [読み]"

_BEGIN = regex.compile(r'"?#\s*BEGIN\s+asrfix\s+build-dict(?:\s+\(format\s+(\d+)\))?')
_END = regex.compile(r'"?#\s*END\s+asrfix\s+build-dict')
_COMMENT = regex.compile(r'"?[#＃]|"?sep=.$')
# A spreadsheet that saves as CSV puts a comma before the mark of a forced entry, and may quote it.
_TRAILING_COMMENT = regex.compile(r'\s[#＃].*|[,;\t]"?[#＃] ?forced\b.*', regex.I)
_FORCED = regex.compile(r'(?:\s|[,;]\s?)"?[#＃] ?forced\b"?', regex.I)
_TAKE = regex.compile(r"\S+/\S+/\S+/\d+")
# A comma between digits belongs to a name, as in 1,25-ジヒドロキシビタミンD.
_SPREADSHEET_MARK = regex.compile(r"(?<!\d)[,，;]|[,，;](?!\d)")
_HEADER_WORDS = ({"誤り", "誤認識", "誤", "heard", "wrong"}, {"正解", "正", "用語", "term", "right", "correct"})


@dataclass(frozen=True, slots=True)
class Fault:
    source: str
    message: str

    def __str__(self) -> str:
        return f"{self.source}: {self.message}."


@dataclass
class Dictionary:
    entries: list[Entry] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    block_end: int | None = None  # where the block's closing line starts

    def checked(self) -> "Dictionary":
        if self.faults:
            more = f" `asrfix dict check` lists {len(self.faults) - 1} more." if self.faults[1:] else ""
            raise AsrfixError(f"{self.faults[0]}{more}", "dictionary_broken")
        return self


def starts_as_dictionary(head: bytes) -> bool:
    """Whether asrfix made the file, or has mined into it."""
    opening = head.removeprefix(codecs.BOM_UTF8)
    return any(opening.startswith(HEADER.encode(code)) for code in ("utf_8", "cp932")) or BLOCK_BEGIN.encode() in head


def read_dictionary(path: Path) -> list[Entry]:
    return parse_dictionary(read_text(path)).checked().entries


def parse_dictionary(file: TextFile) -> Dictionary:
    found = Dictionary()
    opened_at = ""
    for number, (start, end) in enumerate(line_spans(file.text), 1):
        line, source = file.text[start:end], f"{file.name}:{number}"
        bare = visible(line).lstrip(",;")
        if begin := _BEGIN.match(bare):
            if int(begin[1] or FORMAT_VERSION) > FORMAT_VERSION:
                found.faults.append(Fault(source, "a newer asrfix wrote this block. Upgrade asrfix"))
            opened_at = opened_at or source
        elif _END.match(bare):
            opened_at, found.block_end = "", start
        elif not _COMMENT.match(bare) and (cells := _cells(line)) and not _is_header(cells):
            entry = _entry(cells, source)
            if isinstance(entry, Fault):
                found.faults.append(entry)
            else:
                found.entries.append(replace(entry, is_forced=True) if _FORCED.search(line) else entry)
    if opened_at:
        found.faults.append(Fault(opened_at, f"the mined block has no end. Put “{BLOCK_END}” after its last line"))
    return found


def line_number(source: str) -> int:
    return int(source.rpartition(":")[2])


def format_line(entry: Entry, earlier_line: str = "") -> str:
    """With the comment of the line that it replaces. Being forced is a comment too, which any release can read."""
    comment = found[0] if (found := _TRAILING_COMMENT.search(_FORCED.sub("", earlier_line))) else ""
    return format_entry(entry) + "\t# forced" * entry.is_forced + comment


def comment_in(line: str) -> str:
    """The words of a line's comment, whether it is the whole line or its end."""
    bare = visible(line).lstrip(",;")
    if _BEGIN.match(bare) or _END.match(bare) or bare.startswith(HEADER[:6]):
        return ""
    found = _TRAILING_COMMENT.search(_FORCED.sub("", line))
    return (bare if _COMMENT.match(bare) else found[0] if found else "").strip(' \t\u3000",;#＃')


def _cells(line: str) -> list[str]:
    """An empty cell between two others stays, so that a reading cannot slide into the term's place."""
    line = _TRAILING_COMMENT.sub("", line).strip(" ")
    mark = "\t" if "\t" in line.strip() else (match[0] if (match := _SPREADSHEET_MARK.search(line)) else "")
    if not mark:
        line, mark = " ".join(line.split()), " "
    cells = [visible(cell) for cell in cells_in(line[:4096], mark)]
    if mark == "\t":  # people also line columns up with several tabs
        return [cell for cell in cells if cell]
    filled = [i for i, cell in enumerate(cells) if cell]
    cells = cells[filled[0] : filled[-1] + 1] if filled else []
    # 経連,経練 痙攣 mixes two separators. As one cell it is reported, and not guessed at.
    return [line] if any(regex.search(r"[^\x00-\x7f]\s+[^\x00-\x7f]", cell) for cell in cells) else cells


def _is_header(cells: list[str]) -> bool:
    return len(cells) > 1 and all(tidy(cells[i]).lower() in _HEADER_WORDS[i] for i in (0, 1))


def _entry(cells: list[str], source: str) -> Entry | Fault:
    take = cells.pop() if len(cells) > 2 and _TAKE.fullmatch(cells[-1]) else ""
    if not 2 <= len(cells) <= 3:
        return Fault(
            source,
            f"expected “heard term [reading]” but found {len(cells)} column(s). Fix the line, or start it with #",
        )
    # The term keeps the width of its letters: that is the user's style. Half-width kana never is.
    heard, term = map(whole_kana, cells[:2])
    if fault := fault_in_term(term) or (None if heard.isdecimal() else fault_in_term(heard)):
        return Fault(source, f"{fault}. Write “heard term [reading]”")
    if not take and (stray := regex.search("[、#＃]", term)):
        return Fault(source, f"the term holds “{stray[0]}”. Write one term a line, and a space before a comment")
    reading = parse_reading(cells[2]) if cells[2:] else ""
    if reading is None:
        return Fault(
            source, f"the reading “{cells[2]}” is not kana. If a word holds a space, put tabs between the columns"
        )
    return Entry(heard, term, reading, source, take)


def entry_from(heard: str, term: str, reading: str = "") -> Entry:
    """An entry to write by hand, checked to read back as it was given."""
    cells = [visible(cell) for cell in (heard, term, reading)]
    if not all(cells[:2]) or regex.search(r"\p{Cc}", "".join(cells)):
        raise AsrfixError("An entry needs what was heard and the term, each on one line and with no tab.", "bad_entry")
    entry = _entry(cells if reading else cells[:2], f"{heard} {term}")
    if isinstance(entry, Fault):
        raise AsrfixError(str(entry), "bad_entry")
    line = format_entry(entry)
    again = parse_dictionary(TextFile("", b"", line, "utf_8")).entries
    if [format_entry(each) for each in again] != [line] or entry.take or {entry.heard[0], entry.term[0]} & set("=+-@"):
        raise AsrfixError(
            f"“{heard} {term}” would be read as a comment, a header or a formula, so it cannot be an entry.",
            "bad_entry",
        )
    return entry


def format_entry(entry: Entry) -> str:
    cells = [entry.heard, entry.term, entry.reading, entry.take]
    return "\t".join('"' + cell.replace('"', '""') + '"' if '"' in cell else cell for cell in cells if cell)
