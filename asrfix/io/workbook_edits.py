"""New text for some cells. Every other byte stays, since a spreadsheet library drops what it does not know."""

import functools
from collections.abc import Callable, Iterator, Mapping
from xml.etree.ElementTree import Element, tostring

import regex

from asrfix.errors import AsrfixError
from asrfix.io.workbook import SharedStrings, Sheet
from asrfix.io.workbook_archive import Archive, broken_explained, elements_in
from asrfix.io.workbook_limits import Limits
from asrfix.io.workbook_xml import element_at, local_name

Change = Callable[[list[str]], list[str]]  # from the texts of a cell's runs, which differ in font, to their new texts

_NOT_XML = regex.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\p{Cs}\ufffe\uffff]")
_UTF_16 = {b"<\0": "utf_16_le", b"\0<": "utf_16_be"}


def with_changes(
    data: bytes, limits: Limits, strings: SharedStrings, changes: Mapping[Sheet, Mapping[int, Change]]
) -> bytes:
    """The workbook with changes made to string cells, each named by its offset in its sheet."""
    with broken_explained():
        archive = Archive(data, limits)
        strings_xml = functools.cache(lambda: archive.read(strings.member))

        def shared(index: int) -> Element:
            string, end = element_at(strings_xml(), strings.offsets[index])
            # Many cells may each get a copy of one large string.
            copied = strings_xml()[strings.offsets[index] : end]
            archive.budget.spend("unpacked_bytes", len(copied))
            archive.budget.spend("edited_elements", elements_in(copied))
            return string

        def changed(sheet: Sheet) -> Iterator[bytes]:
            xml, at = archive.read(sheet.member), 0
            for offset, change in sorted(changes[sheet].items()):
                cell, end = element_at(xml, offset)
                archive.budget.spend("edited_elements", elements_in(xml[offset:end]))
                inline = _children(cell, "is") if cell.get("t") != "s" else []
                string = inline[0] if inline else shared(int(_children(cell, "v")[-1].text or ""))
                _change_runs(string, change)
                yield xml[at:offset]
                yield _inline(cell, string).encode(_UTF_16.get(xml[offset : offset + 2], "ascii"))
                at = end
            yield xml[at:]

        return archive.replaced({sheet.member: changed(sheet) for sheet in changes})


def _children(parent: Element, *names: str) -> list[Element]:
    return [child for child in parent if local_name(child.tag) in names]


def _change_runs(string: Element, change: Change) -> None:
    string[:] = _children(string, "t", "r", "phoneticPr")  # not the furigana, which point into the old text
    runs = [run for child in string for run in ([child] if local_name(child.tag) == "t" else _children(child, "t"))]
    for run, text in zip(runs, change([run.text or "" for run in runs]), strict=True):
        if _NOT_XML.search(text):
            raise AsrfixError("a workbook cannot hold a control character. Take it out of the term.", "bad_workbook")
        run.text = text
        run.set("xml:space", "preserve")


def _inline(cell: Element, string: Element) -> str:
    """The cell up to its end tag, with a string of its own, since a shared one may be another cell's too."""
    string.tag, string.tail = "is", None
    # The string may come from another member, whose prefixes mean nothing here.
    for element in string.iter():
        element.tag = cell.tag.removesuffix("c") + local_name(element.tag)
        element.attrib = {
            key: value for key, value in element.items() if key == "xml:space" or not (":" in key or key == "xmlns")
        }
    new = Element(cell.tag, cell.attrib, t="inlineStr")
    new.append(string)
    # A parser would read a bare carriage return as a line feed.
    return tostring(new).decode().replace("\r", "&#13;").removesuffix(f"</{cell.tag}>")
