"""Choosing a format, and reading a transcript with it."""

from collections.abc import Container, Iterator
from pathlib import Path
from typing import BinaryIO

import regex

from asrfix.errors import AsrfixError, in_file
from asrfix.io.files import decode, explained, read_whole
from asrfix.io.workbook_limits import FILE_LIMITS, Limits
from asrfix.transcripts import jsonformats, lines, subtitles, tables
from asrfix.transcripts.blocks import blocks_of, chunks_of, live_chunks_of
from asrfix.transcripts.names import FORMATS, WITHOUT_COLUMNS
from asrfix.transcripts.parts import Part, Selection, Utterance

STREAMED = ("txt", "jsonl")
EXTENSIONS = {f".{name}": name for name in FORMATS} | {".ndjson": "jsonl", ".ssa": "ass"}


def format_of(path: Path) -> str:
    return EXTENSIONS.get(path.suffix.lower(), "txt")


def transcripts_in(folder: Path) -> list[Path]:
    return files_in(folder, EXTENSIONS)


def files_in(folder: Path, extensions: Container[str]) -> list[Path]:
    """The files of some kinds below a folder, without hidden ones and Excel's lock files."""
    paths = (path for path in sorted(folder.rglob("*")) if path.suffix.lower() in extensions and path.is_file())
    return [path for path in paths if not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)]


def utterances_in(path: Path, selection: Selection) -> Iterator[Utterance]:
    with explained(path, "read"), path.open("rb") as stream:
        try:
            for part in filter(None, read_parts(stream, str(path), format_of(path), selection)):
                yield from (utterance for utterance in part.utterances if utterance.copy_of is None)
        except AsrfixError as error:
            raise in_file(path, error) from error


def read_parts(
    stream: BinaryIO, name: str, form: str, selection: Selection, *, live: bool = False, limits: Limits = FILE_LIMITS
) -> Iterator[Part | None]:
    """The transcript in parts. From a `live` stream, None marks each pause. The `limits` are a workbook's."""
    if (selection.group_by or selection.vocabulary) and form in WITHOUT_COLUMNS:
        option = "--group-by" if selection.group_by else "--vocabulary-column"
        raise AsrfixError(f"{option} needs columns, which {form} does not have.", "no_columns_in_format")
    if selection.copies and form not in ("json", "jsonl"):
        raise AsrfixError(f"--copy names a field of JSON, and this is {form}.", "no_columns_in_format")
    if form in STREAMED:
        blocks = blocks_of(live_chunks_of(stream) if live else chunks_of(stream), name)
        yield from (lines.read_plain(blocks) if form == "txt" else jsonformats.read_json_lines(blocks, selection))
        return
    data = read_whole(stream, name)
    if form == "xlsx":
        from asrfix.transcripts.workbook import read_workbook

        yield read_workbook(data, selection, limits)
    elif form == "json":
        yield jsonformats.read_json(data, name, selection)
    else:
        file = decode(data, name)
        if form in ("srt", "vtt"):
            yield subtitles.read_cues(file, is_vtt=form == "vtt")
        elif form == "ass":
            yield subtitles.read_ass(file)
        elif selection in (Selection(), Selection("text")) and regex.match(r"start\t+end\t+text[\r\n]", file.text):
            yield lines.read_whisper_tsv(file)
        else:
            yield tables.read_csv(file, selection)
