"""What to train on: a folder of recordings with their text, or sentences to speak. All faults are found first."""

import contextlib
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import regex

from asrfix.errors import AsrfixError
from asrfix.finetune.synthesis import sentences_of
from asrfix.io.files import read_text
from asrfix.io.tables import Row, Table, find_table, read_sheets, visible, whole_kana
from asrfix.speech.audio import SAMPLE_RATE_HZ
from asrfix.speech.engines import FULL_WINDOW_S
from asrfix.speech.sources import EXTENSIONS, read_audio
from asrfix.speech.voices import MAX_SPOKEN_CHARS, OpenJTalk
from asrfix.text.splices import lines_of
from asrfix.transcripts.formats import files_in

MOST_LABEL_TOKENS = 448
_NAME_HEADERS = {"name", "file", "file_name", "filename", "path", "audio", "ファイル", "ファイル名"}
_TEXT_HEADERS = {"text", "sentence", "transcript", "transcription", "テキスト", "本文", "文", "書き起こし"}
_KANA_PER_S = 6.5  # at a slow voice's pace, with its pauses
_MOST_SPOKEN_KANA = 170
_FAULTS_SHOWN = 20

CountTokens = Callable[[str], int]


@dataclass(frozen=True)
class Sample:
    text: str
    seconds: float  # for a sentence, an estimate
    path: Path | None = None  # None for a sentence that a voice speaks


class _Faults:
    def __init__(self) -> None:
        self._messages: list[str] = []

    @contextlib.contextmanager
    def at(self, place: str) -> Iterator[None]:
        try:
            yield
        except AsrfixError as error:
            self._messages.append(f"{place}: {error}")

    def raise_any(self) -> None:
        if self._messages:
            more = len(self._messages) - _FAULTS_SHOWN
            raise AsrfixError("\n".join([*self._messages[:_FAULTS_SHOWN], *[f"And {more} more."] * (more > 0)]))


def _key(name: str) -> str:
    """Windows ignores case, and macOS stores a voiced kana as two characters."""
    return unicodedata.normalize("NFKC", name).replace("\\", "/").casefold().removeprefix("./").removeprefix("data/")


def _label(cell: str) -> str:
    return " ".join(whole_kana(visible(cell)).split())


def read_recordings(folder: Path, count_tokens: CountTokens) -> list[Sample]:
    table = folder / "metadata.csv"
    rows = _names_and_texts([row for rows in read_sheets(table).values() for row in rows])
    if not rows:
        raise AsrfixError(f"{table} names no recording. Write one “name,text” a line.")
    files = defaultdict(list)
    for path in files_in(folder / "data", EXTENSIONS):
        for named in (path, path.with_suffix("")):
            files[_key(named.relative_to(folder / "data").as_posix())].append(path)
    samples: dict[Path, Sample] = {}
    faults = _Faults()
    for line, name_cell, text_cell in rows:
        with faults.at(f"{table}:{line}"):
            name, text = visible(name_cell), _label(text_cell).strip(", ")
            if not text:
                raise AsrfixError("expected “name,text”, with a half-width comma and some text after it.")
            path = _only(files.get(_key(name), []), folder / "data" / name)
            if (count := count_tokens(text)) > MOST_LABEL_TOKENS:
                raise AsrfixError(f"the text of {name} is {count} tokens, over {MOST_LABEL_TOKENS}. Cut the clip.")
            if path in samples and samples[path].text != text:
                raise AsrfixError(f"{name} has another text further up. Delete one.")
            samples[path] = Sample(text, len(read_audio(path, FULL_WINDOW_S)) / SAMPLE_RATE_HZ, path)
    faults.raise_any()
    return list(samples.values())


def _names_and_texts(rows: list[Row]) -> list[tuple[int, str, str]]:
    """Each row's line, name and text. A header may follow a title, and may name further columns, such as a speaker."""
    if table := find_table(rows, _has_names_and_texts):
        name, text = min(table.columns(*_NAME_HEADERS), default=0), table.columns(*_TEXT_HEADERS)[0]
        is_last = not any(cell.strip() for i, cell in table.header.cells.items() if i > text)
        return [(r.line, r.cell(name), _rest(r, text) if is_last else r.cell(text)) for _, r in table.body()]
    first = min((i for row in rows for i, cell in row.cells.items() if cell.strip()), default=0)
    return [(row.line, row.cell(first), _rest(row, first + 1)) for row in rows]


def _has_names_and_texts(table: Table) -> bool:
    texts = table.columns(*_TEXT_HEADERS)
    return bool(texts and (table.columns(*_NAME_HEADERS) or (texts[0] and not table.header_at)))


def _rest(row: Row, start: int) -> str:
    """The cells from a column on, since a text's commas are often not quoted."""
    return ",".join(cell for column, cell in row.cells.items() if column >= start)


def _only(paths: list[Path], wanted: Path) -> Path:
    if not paths:
        name = wanted if wanted.suffix.lower() in EXTENSIONS else f"{wanted}.wav"
        raise AsrfixError(f"{name} is missing. Add the recording, or delete the line.")
    if paths[1:]:
        raise AsrfixError(f"it could mean {paths[0].name} or {paths[1].name}. Write the name with its extension.")
    return paths[0]


def read_sentences(path: Path) -> list[Sample]:
    """A line that would take too long to say is cut after a sentence or a comma."""
    voice, samples, faults = OpenJTalk(), list[Sample](), _Faults()
    for number, line in enumerate(lines_of(read_text(path).text), 1):
        with faults.at(f"{path}:{number}"):
            text, kana = "", 0
            for phrase in filter(None, regex.split(r"(?<=[。、？！?!，．])", _label(line))):
                if len(phrase) > MAX_SPOKEN_CHARS or (own := len(voice.reading(phrase))) > _MOST_SPOKEN_KANA:
                    raise AsrfixError(f"it would take over {FULL_WINDOW_S} s to say. Add a 。 or a 、.")
                if kana + own > _MOST_SPOKEN_KANA or len(text + phrase) > MAX_SPOKEN_CHARS:
                    samples.append(Sample(text, kana / _KANA_PER_S))
                    text, kana = "", 0
                text, kana = text + phrase, kana + own
            samples.append(Sample(text, kana / _KANA_PER_S))
    faults.raise_any()
    if not (spoken := [s for s in dict.fromkeys(samples) if sentences_of(s.text)]):
        raise AsrfixError(f"{path} holds no sentence. Write one a line.")
    return spoken
