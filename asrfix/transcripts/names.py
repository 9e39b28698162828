"""The formats by name, for the commands' help, which must not wait for the readers to load."""

from typing import Literal, get_args

Format = Literal["txt", "srt", "vtt", "ass", "tsv", "json", "jsonl", "csv", "xlsx"]
FORMATS: tuple[str, ...] = get_args(Format)
WITHOUT_COLUMNS = ("txt", "srt", "vtt", "ass")
