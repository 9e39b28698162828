"""Text files as users save them: read whole, and changed byte for byte."""

import codecs
import contextlib
import errno
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import regex

from asrfix.errors import AsrfixError
from asrfix.text.splices import Splice

MAX_FILE_BYTES = 100_000_000
MAX_LINE_CHARS = 500_000
BOMS = {codecs.BOM_UTF8: "utf_8", codecs.BOM_UTF16_LE: "utf_16_le", codecs.BOM_UTF16_BE: "utf_16_be"}
_ENCODINGS = ("utf_8", "cp932")
NOT_TEXT = regex.compile(r"[\x00-\x08\x0e-\x19]|\x1b(?!\[)")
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


def decode(data: bytes, name: str) -> TextFile:
    # UTF-8 goes first. Its bytes are often valid CP932 too, and a statistical guess misreads short files.
    bom = next((bom for bom in BOMS if data.startswith(bom)), b"")
    for encoding in [BOMS[bom]] if bom else _ENCODINGS:
        try:
            if not NOT_TEXT.search(text := data[len(bom) :].decode(encoding)):
                return TextFile(name, data, text, encoding, bom)
        except UnicodeDecodeError as error:
            if error.reason == "unexpected end of data" and not data[: error.start].isascii():
                raise AsrfixError(f"{name} is cut off in the middle of a character. Save or copy it again.") from error
    raise AsrfixError(f"{name} is not text in UTF-8, CP932 or UTF-16, or holds control characters. Save it as UTF-8.")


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
        raise AsrfixError(f"Cannot {verb} {path}: {cures.get(error.errno or 0, error.strerror)}.") from error


def read_bytes(path: Path) -> bytes:
    with explained(path, "read"), path.open("rb") as stream:
        return read_whole(stream, str(path))


def read_whole(stream: BinaryIO, name: str) -> bytes:
    data = b""
    while len(data) <= MAX_FILE_BYTES and (more := stream.read(max(1 << 20, len(data)))):
        data += more
    if len(data) > MAX_FILE_BYTES:
        raise AsrfixError(f"{name} is over the limit of {MAX_FILE_BYTES // 10**6} MB. Split it.")
    return data


def read_text(path: Path) -> TextFile:
    return decode(read_bytes(path), str(path))
