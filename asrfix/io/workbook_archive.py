"""The zip archive that a workbook is, unpacked a piece at a time and within limits."""

import contextlib
import copy
import io
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from xml.parsers.expat import ExpatError

from asrfix.errors import AsrfixError
from asrfix.io.workbook_limits import Budget, Limits
from asrfix.io.workbook_xml import Attributes, Scanner

_CHUNK_BYTES = 1 << 16
_MEMBER_MAGIC = b"PK\x01\x02"
# zipfile raises RuntimeError for a password.
_BROKEN = (zipfile.BadZipFile, zlib.error, ExpatError, EOFError, OSError, RuntimeError)
_BAD_VALUE = (LookupError, ValueError, TypeError, OverflowError)


@contextlib.contextmanager
def broken_explained() -> Iterator[None]:
    try:
        yield
    except (*_BROKEN, *_BAD_VALUE) as error:
        raise AsrfixError(
            "it is not a whole XLSX workbook, or it has a password. Save it again from Excel.", "bad_workbook"
        ) from error


class Archive:
    def __init__(self, data: bytes, limits: Limits) -> None:
        self.budget = Budget(limits)
        self.budget.spend("members", data.count(_MEMBER_MAGIC))  # before zipfile builds an object for each
        self._zip = zipfile.ZipFile(io.BytesIO(data))
        self._counted: set[str] = set()
        members = self._zip.infolist()
        # A size that lies gains nothing: zipfile stops there, and finds the checksum wrong.
        self.budget.spend("unpacked_bytes", sum(member.file_size for member in members))
        # But it unpacks bzip2 and LZMA, which the format forbids, with no bound.
        if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
            raise ValueError("not packed as a workbook is")

    def __contains__(self, member: str) -> bool:
        return member in self._zip.NameToInfo

    def chunks(self, member: str | zipfile.ZipInfo) -> Iterator[bytes]:
        with self._zip.open(member) as stream:
            while chunk := stream.read(_CHUNK_BYTES):
                yield chunk

    def read(self, member: str) -> bytes:
        whole = io.BytesIO()
        whole.writelines(self.chunks(member))
        return whole.getvalue()

    def count_elements(self, member: str) -> None:
        """Counting is many times faster than parsing, so too many elements are refused at once."""
        if member not in self._counted:
            self._counted.add(member)
            for chunk in self.chunks(member):
                self.budget.spend("elements", elements_in(chunk))

    def scan(self, member: str, scanner: Scanner) -> None:
        self.count_elements(member)
        scanner.scan(self.chunks(member))

    def each(self, member: str, callbacks: Mapping[str, Callable[[Attributes], object]]) -> None:
        """Call back with the attributes of the elements on some paths."""
        self.scan(member, Scanner(callbacks))

    def replaced(self, new: Mapping[str, Iterable[bytes]]) -> bytes:
        """The archive with new contents for some members."""
        output = io.BytesIO()
        with zipfile.ZipFile(output, "w") as archive:
            for name, member in self._zip.NameToInfo.items():
                with archive.open(copy.copy(member), "w") as stream:
                    stream.writelines(new[name] if name in new else self.chunks(member))
        return output.getvalue()


def elements_in(xml: bytes) -> int:
    return xml.count(b"<") - xml.count(b"</")
