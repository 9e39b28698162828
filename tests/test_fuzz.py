"""Whatever our own parsers are given, they end in a result or a clear message."""

import contextlib
import json
import random
from pathlib import Path

import pytest
from reading import replaced, utterances_of
from recognisers import SHAPES, timed
from test_formats import TEXT_SAMPLES, whisper_result
from test_subtitles import SAMPLES

from asrfix.dictionary.dictfile import read_dictionary
from asrfix.dictionary.termlist import read_terms
from asrfix.errors import AsrfixError

ROUNDS = 150
PIECES = [*'\n\r\t ,;"\\{}[]<>:-0#\x00\ufeff経。', "-->", "\r\n\r\n", "<rt>", "\\N", "\\ud800", "9" * 30, "²", "&amp;"]
VALUES = [
    None,
    1,
    -1e308,
    10**400,
    True,
    "",
    " ",
    "経連",
    "\ud800経連",
    "\ufffd",
    [],
    {},
    [[]],
    ["経連"],
    [{"text": "経連"}],
]
TURNS = timed([["手足", "の", "経", "連", "です", "。"], ["経連", "が", "あり", "ます"]])


def mangled(text, draw):
    for _ in range(draw.randint(1, 4)):
        start, end = sorted(draw.choices(range(len(text) + 1), k=2))
        new = draw.choice([draw.choice(PIECES), text[start:end], ""])
        text = text[:start] + new + text[draw.choice([start, start + 1, end]) :]
    return text.encode(draw.choice(["utf-8", "utf-8", "cp932", "utf-16"]), "replace")[: draw.choice([None, None, -1])]


def reshaped(value, draw):
    if draw.random() < 0.03:
        return draw.choice(VALUES)
    if isinstance(value, dict):
        return {key: reshaped(member, draw) for key, member in value.items() if draw.random() > 0.02}
    return [reshaped(item, draw) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize(("name", "text"), (TEXT_SAMPLES | SAMPLES).items(), ids=[*TEXT_SAMPLES | SAMPLES])
def test_transcripts(name, text):
    draw, form = random.Random(name), Path(name).suffix[1:].replace("ssa", "ass")
    for data in (mangled(text, draw) for _ in range(ROUNDS)):
        with contextlib.suppress(AsrfixError):
            assert replaced(data, form, "(?!)", "")[0] == data
            assert all(len(u.seconds) == 2 for u in utterances_of(data, form))
            replaced(data, form, "経連|高速", "痙攣性")


@pytest.mark.parametrize("shape", [*SHAPES, lambda _: whisper_result(["経", "連"])])
def test_json_stays_json(shape):
    draw, read = random.Random(shape.__name__), 0
    for _ in range(ROUNDS):
        data, pattern = json.dumps(reshaped(shape(TURNS), draw)), draw.choice(["経連", r"(?s).", r"(?s).{2,5}"])
        with contextlib.suppress(AsrfixError):
            json.loads(replaced(data, "json", pattern, draw.choice(["痙攣性", "痙", '" 。']))[0])
            read += all(len(u.seconds) == 2 for u in utterances_of(data, "json"))
    assert read > ROUNDS / 2


@pytest.mark.parametrize(
    ("read", "text"),
    [
        (read_terms, '一覧\n用語,読み\n"痙攣",けいれん\n動悸,どうき\n'),
        (read_terms, "!IME\nけいれん\t痙攣\t名詞\nどうき\t動悸\t名詞\n"),
        (read_dictionary, '# 辞書\n経連 痙攣 けいれん\n"動 機",動悸\n'),
    ],
)
def test_lists(read, text):
    draw, path, results = random.Random(text), Path("a.txt"), 0
    for _ in range(ROUNDS):
        path.write_bytes(mangled(text, draw))
        with contextlib.suppress(AsrfixError):
            results += bool(read(path))
    assert results
