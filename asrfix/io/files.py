"""Text files as users save them: read whole, and changed byte for byte."""

import codecs
import contextlib
import errno
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import regex
from chardetng_py import EncodingDetector

from asrfix.errors import AsrfixError
from asrfix.text.splices import Splice, count_line_ends

MAX_FILE_BYTES = 100_000_000
MAX_LINE_CHARS = 500_000
BOMS = {codecs.BOM_UTF8: "utf_8", codecs.BOM_UTF16_LE: "utf_16_le", codecs.BOM_UTF16_BE: "utf_16_be"}
_CODECS = {"UTF-8": "utf_8", "Shift_JIS": "cp932", "EUC-JP": "euc_jp"}  # by the detector's names
_DOCUMENTS = (b"PK\x03\x04", b"%PDF-", b"\xd0\xcf\x11\xe0", b"{\\rtf")
_CONTROL = r"[\x00-\x08\x0e-\x19]|\x1b(?!\[)"
_NOT_TEXT = dict.fromkeys([*_CODECS.values(), *BOMS.values()], regex.compile(_CONTROL))
# Damaged UTF-8 can be valid CP932, in which every kana starts with one of these three.
_NOT_TEXT["cp932"] = regex.compile(f"{_CONTROL}|[縺繧繝].?.?[縺繧繝]")
COLOUR_CODE = r"\x1b\[[\d;]*m"  # whisper.cpp and many logs colour their text


@dataclass(frozen=True)
class TextFile:
    name: str
    data: bytes
    text: str
    encoding: str
    bom: bytes = b""

    @property
    def newline(self) -> str:
        ending = regex.search(r"\r\n|\r|\n", self.text)
        return ending[0] if ending else "\n"

    def can_hold(self, text: str) -> bool:
        return text.encode(self.encoding, "replace").decode(self.encoding) == text

    def encode(self, text: str) -> bytes:
        return text.encode(self.encoding, "surrogateescape")

    def byte_spans(self, splices: Iterable[Splice]) -> Iterator[tuple[int, int]]:
        """Where each of some splices, given in order, lies in the data."""
        at, offset = 0, len(self.bom)
        for start, end, _ in splices:
            first = offset + len(self.encode(self.text[at:start]))
            at, offset = end, first + len(self.encode(self.text[start:end]))
            yield first, offset

    def spliced(self, splices: Iterable[Splice]) -> bytes:
        """The file with the splices made in its bytes, since CP932 does not survive decoding and encoding."""
        splices, parts, at = sorted(splices), [], 0
        for (start, end), splice in zip(self.byte_spans(splices), splices, strict=True):
            parts += [self.data[at:start], self.encode(splice.text)]
            at = end
        return b"".join([*parts, self.data[at:]])


def decode(data: bytes, name: str, first_line: int = 1) -> TextFile:
    if data.startswith(_DOCUMENTS):
        raise AsrfixError(f"{name} is a Word, PDF or other document. Save its text as .txt.", "not_a_transcript")
    bom = next((bom for bom in BOMS if data.startswith(bom)), b"")
    detector = EncodingDetector()
    detector.feed(data, last=False)  # so that a file that is cut off still shows its encoding
    encoding = BOMS[bom] if bom else _CODECS.get(detector.guess(tld=b"jp", allow_utf8=True), "utf_8")
    return TextFile(name, data, decode_as(data[len(bom) :], encoding, name, first_line), encoding, bom)


def decode_as(data: bytes, encoding: str, name: str, first_line: int = 1) -> str:
    text, is_whole = _readable_start(data, encoding)
    if is_whole:
        return text
    # The detector takes UTF-8 with one bad byte for CP932. The fault lies where the better reading stops.
    read = max(text, _readable_start(data, "utf_8")[0], key=count_line_ends)
    raise AsrfixError(
        f"{name}: line {first_line + count_line_ends(read)} is not text in UTF-8, CP932, EUC-JP or UTF-16: it holds a "
        "broken or a control character, or the file is cut off there. Retype that line, and save the file as UTF-8.",
        "not_text",
        line=first_line + count_line_ends(read),
    )


def _readable_start(data: bytes, encoding: str) -> tuple[str, bool]:
    """The text up to the first fault, and whether there was none."""
    if encoding == "euc_jp":
        # Python reads this wave dash as the one byte ~, which would shift every edit after it.
        data = data.replace(b"\x8f\xa2\xb7", b"\x8f\xa2\xb4")
    try:
        text, is_whole = data.decode(encoding), True
    except UnicodeDecodeError as error:
        text, is_whole = data[: error.start].decode(encoding), False
    fault = _NOT_TEXT[encoding].search(text)
    return (text[: fault.start()], False) if fault else (text, is_whole)


@contextlib.contextmanager
def explained(path: Path | str, verb: str) -> Iterator[None]:
    """Turn the system's refusal to read or write into a message with a cure."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        cures = {
            errno.ENOENT: "there is no such file or folder. Check the name",
            errno.EACCES: "access is denied. If Excel or another program has it locked, close it there",
            errno.ENOSPC: "the disk is full. Free some space",
            errno.ELOOP: "it is a link that leads back to itself",
            errno.EISDIR: "it is a folder. Name a file",
        }
        raise AsrfixError(
            f"Cannot {verb} {path}: {cures.get(error.errno or 0, error.strerror)}.", "file_access"
        ) from error


def read_bytes(path: Path) -> bytes:
    with explained(path, "read"), path.open("rb") as stream:
        return read_whole(stream, str(path))


def read_whole(stream: BinaryIO, name: str) -> bytes:
    data = b""
    while len(data) <= MAX_FILE_BYTES and (more := stream.read(max(1 << 20, len(data)))):
        data += more
    if len(data) > MAX_FILE_BYTES:
        raise AsrfixError(f"{name} is over the limit of {MAX_FILE_BYTES // 10**6} MB. Split it.", "too_large")
    return data


def read_text(path: Path) -> TextFile:
    return decode(read_bytes(path), str(path))
