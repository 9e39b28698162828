import os
import stat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from asrfix import AsrfixError
from asrfix.dictionary.corpus import shipped_passages
from asrfix.io.files import decode
from asrfix.io.writing import replacing, write_atomically
from asrfix.text.pieces import MAX_PIECE_CHARS, pieces_of
from asrfix.text.readings import guess_reading, nearest_sounds
from asrfix.text.sounds import loosely, sounds
from asrfix.text.splices import Splice, lines_of
from asrfix.text.words import split_words


@pytest.mark.parametrize(
    ("reading", "expected"),
    [("コウ", "koo"), ("コー", "koo"), ("ケイレン", "keereN"), ("キョウ", "kyoo"), ("シュ", "Su"), ("ヅツウ", "zuTuu")],
)
def test_sounds(reading, expected):
    assert sounds(reading) == expected


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        ("メトフォルミン", "メトホルミン", True),
        ("ヴァルサルタン", "バルサルタン", True),
        ("ファモティジン", "ハモチジン", True),
        ("ワーファリン", "ワファリン", True),
        ("セパゾン", "セフゾン", False),
        ("アルマール", "アマリール", False),
        ("ザイロリック", "ザイロニック", False),
    ],
)
def test_loose_sound_ignores_spelling_only(a, b, same):
    assert (loosely(sounds(a)) == loosely(sounds(b))) is same


def test_other_readings_of_a_kanji_are_tried():
    assert guess_reading("下市") != "カシ"
    assert nearest_sounds("下市", "kaSi") == "kaSi"


@given(st.text(st.characters() | st.sampled_from("痙攣ですアー \0\ud800。"), max_size=900))
def test_words_point_into_any_text(text):
    words = split_words(text)
    assert all(text[word.start : word.end] == word.text for word in words)
    assert [word.start for word in words] == sorted(word.start for word in words)


@given(st.text(st.sampled_from("経連ﾃﾞ㈱𠮷か\u3099。 a\U000e0100"), max_size=700))
def test_pieces_cover_the_line_in_order(line):
    pieces = list(pieces_of(line))
    assert [piece.origins[0] for piece in pieces] == [0, *(piece.origins[-1] for piece in pieces[:-1])]
    assert pieces[-1].origins[-1] == len(line)
    assert all(len(p.origins) == len(p.text) + 1 and p.origins[-1] - p.origins[0] <= MAX_PIECE_CHARS for p in pieces)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp932", "utf-16"])
def test_short_japanese_files_decode(encoding):
    lines = [passage.lines[0] for passage in shipped_passages()[::60]]
    for text in ["武蔵野台\n", *lines, *(line[:length] + "\n" for line in lines for length in (4, 8))]:
        data = text.encode(encoding, "ignore")
        assert decode(data, "a").text == data.decode(encoding)


def test_utf_8_that_is_cut_off_is_not_taken_for_cp932():
    with pytest.raises(AsrfixError, match="cut off"):
        decode("花竹 花竹\n経連".encode()[:-1], "a")


def test_splices_leave_windows_own_cp932_bytes():
    data = b"\xfb\xfc" + "橋 経連".encode("cp932")
    assert decode(data, "a").spliced([Splice(3, 5, "痙攣")]) == b"\xfb\xfc" + "橋 痙攣".encode("cp932")


def test_only_cr_and_lf_end_a_line():
    assert lines_of("a\u2028b\x0c\r\n\rc") == ["a\u2028b\x0c", "", "c"]


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "a.txt"
    path.write_bytes(b"old")
    with pytest.raises(AsrfixError, match="disk is full"), replacing(path) as stream:
        stream.write(b"new")
        raise OSError(28, "No space left on device")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


@pytest.mark.skipif(os.name == "nt", reason="POSIX links and modes")
def test_writing_keeps_links_and_permissions(tmp_path):
    (tmp_path / "a").write_bytes(b"old")
    (tmp_path / "a").chmod(0o640)
    (tmp_path / "link").symlink_to("a")
    write_atomically(tmp_path / "link", b"new")
    assert (tmp_path / "a").read_bytes() == b"new"
    assert stat.S_IMODE((tmp_path / "a").stat().st_mode) == 0o640
