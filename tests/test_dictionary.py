import subprocess
import sys
from pathlib import Path

import pytest
from conftest import finish, start

from asrfix import AsrfixError
from asrfix.dictionary.dictfile import BLOCK_BEGIN, BLOCK_END, read_dictionary
from asrfix.dictionary.entries import Entry
from asrfix.dictionary.store import merge_mined

DICT = Path("asrfix-dict.txt")
MINED = Entry("神殿図", "心電図", "シンデンズ", take="openjtalk/faster-whisper/small/1")


def entries():
    return [(entry.heard, entry.term, entry.reading) for entry in read_dictionary(DICT)]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("#誤り 正解\n経連 痙攣\n心レンズ 心電図 シンデンズ\n", "utf-8"),
        ("＃メモ\r\n経連　痙攣　\r\n\r\n心ﾚﾝｽﾞ  心電図 しんでんず # 受付より", "cp932"),
        ("経連\t痙攣\t\t\r\n\t\t\t\r\n心レンズ\t心電図\tシンデンズ\t\r\n", "utf-16"),
        ('誤り,正解,読み\n"経連","痙攣",\n心レンズ, 心電図, シンデンズ\n', "utf-8-sig"),
    ],
)
def test_a_dictionary_as_people_save_it(text, encoding):
    DICT.write_bytes(text.encode(encoding))
    assert entries() == [("経連", "痙攣", ""), ("心レンズ", "心電図", "シンデンズ")]


def test_tabs_let_a_word_hold_spaces_and_commas():
    DICT.write_text("ビタミン D\tビタミンD, 活性型\n", "utf-8")
    assert entries() == [("ビタミン D", "ビタミンD, 活性型", "")]


@pytest.mark.parametrize(
    "line",
    [
        "経連",
        "経連 → けいれん",
        "経連 痙攣 発作",
        "a b c d",
        "経連,経練 痙攣",
        "経連 痙攣、動悸",
        "経連,,けいれん",
        BLOCK_BEGIN,
    ],
)
def test_a_malformed_line_is_named(line):
    DICT.write_text(f"動機 動悸\n{line}\n", "utf-8")
    with pytest.raises(AsrfixError, match=r"asrfix-dict.txt:2: "):
        entries()


def test_merging_touches_no_byte_outside_the_block_and_loses_none_inside():
    head = b"\xfb\xfc" + f"橋 高橋\r\n{BLOCK_BEGIN}\r\n経連 痙攣\r\n".encode("cp932")
    tail = f"{BLOCK_END}\r\n動機 動悸".encode("cp932")
    DICT.write_bytes(head + tail)
    merge_mined(DICT, [MINED])
    merge_mined(DICT, [MINED])
    assert DICT.read_bytes() == head + f"神殿図\t心電図\tシンデンズ\t{MINED.take}\r\n".encode("cp932") + tail
    assert [entry.by_hand for entry in read_dictionary(DICT)] == [True, True, False, True]


def test_add_keeps_cp932_and_refuses_what_it_cannot_hold(run):
    DICT.write_bytes("動機 動悸".encode("cp932"))
    assert run("dict", "add", "経連", "痙攣").exit_code == 0
    assert "UTF-8" in run("dict", "add", "白離", "剝離").log
    assert DICT.read_bytes() == "動機 動悸\n経連\t痙攣\n".encode("cp932")


@pytest.mark.parametrize(
    ("heard", "term", "warning"),
    [("必要", "非腫瘍", "everyday"), ("高橋", "鼻茸", "name"), ("心臓病", "腎臓病", "real term")],
)
def test_add_warns(run, heard, term, warning):
    assert warning in run("dict", "add", heard, term).log
    assert entries() == [(heard, term, "")]


@pytest.mark.parametrize(
    ("heard", "term"),
    [
        ("ノルバデックス", "ノルバスク"),
        ("ザルトレキサ", "ザルトプロフェン"),
        ("サクシン注", "サクシゾン注"),
        ("ザクシノン注", "サクシゾン注"),
        ("亜鉛華軟膏", "白色軟膏"),
        ("あまりーる", "アルマール"),
        ("ペニシラミン", "ペニシリン"),
    ],
)
def test_one_drug_for_another_needs_force(run, heard, term):
    assert "--force" in run("dict", "add", heard, term).log
    assert not DICT.exists()
    assert run("dict", "add", heard, term, "--force").exit_code == 0
    assert run("dict", "check").exit_code == 0


@pytest.mark.parametrize("line", ["ザルトレキサ ザルトプロフェン # 薬局に確認", "ザルトレキサ,ザルトプロフェン"])
def test_forcing_marks_a_line_that_is_already_there(run, line):
    DICT.write_text(f"{line}\n", "utf-8")
    assert run("dict", "check").exit_code == 1
    run("dict", "add", "ザルトレキサ", "ザルトプロフェン", "--force")
    assert run("dict", "check").exit_code == 0 and entries() == [("ザルトレキサ", "ザルトプロフェン", "")]
    assert ("薬局に確認" in DICT.read_text("utf-8")) == ("薬局に確認" in line)
    for saved in ("ザルトレキサ,ザルトプロフェン,# forced", '"ザルトレキサ"\t"ザルトプロフェン"\t"# Forced"'):
        DICT.write_text(f"{saved}\r\n", "cp932")
        assert run("dict", "check").exit_code == 0


@pytest.mark.parametrize(
    ("heard", "term"), [("あすべりん", "アスベリン"), ("ろきそにん", "ロキソニン"), ("胃がん", "胃癌")]
)
def test_a_harmless_entry_gets_no_warning(run, heard, term):
    assert "Warning" not in run("dict", "add", heard, term).log and entries()


def test_add_says_when_an_entry_can_never_fire(run):
    run("dict", "add", "経連", "経連")
    assert "never be rewritten" in run("dict", "add", "熱性経連", "熱性痙攣").log
    assert "never be rewritten" in run("dict", "add", "サクシン注", "サクシゾン注", "--force").log


@pytest.mark.parametrize(
    ("heard", "term"), [("#経連", "痙攣"), ("経連\n動機", "痙攣"), ("", "痙攣"), ("経連", "=痙攣")]
)
def test_add_refuses_what_would_not_read_back(run, heard, term):
    assert run("dict", "add", heard, term).exit_code == 1
    assert not DICT.exists()


def test_add_says_when_excel_has_the_file(run):
    DICT.write_text("", "utf-8")
    Path(f"~${DICT}").touch()
    assert "Excel" in run("dict", "add", "経連", "痙攣").log


def test_writers_at_once_lose_nothing():
    writers = [start("dict", "add", f"経連{kana}", "痙攣") for kana in "アイウエオカ"]
    assert [writer.communicate() and writer.returncode for writer in writers] == [0] * 6
    assert len(entries()) == 6


def killed_while_writing(*arguments):
    """Run the command, and end it without any clean-up when half of the new file is on disk."""
    script = (
        "import os, sys; from asrfix.cli import main\n"
        "def die(descriptor): os.ftruncate(descriptor, 20); os._exit(9)\n"
        "import asrfix.dictionary.store as store; write = store.write_atomically\n"
        "def dying(*arguments): os.fsync = die; write(*arguments)\n"
        "store.write_atomically = dying; main()"
    )
    return subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True).returncode


@pytest.mark.parametrize("command", [("dict", "add", "経連", "痙攣"), ("build-dict", "terms.txt", "--model", "tiny")])
def test_a_kill_in_mid_write_leaves_the_dictionary_whole(command):
    Path("terms.txt").write_text("痙攣\n", "utf-8")
    DICT.write_text("動機 動悸\n" * 9, "utf-8")
    assert killed_while_writing(*command) == 9
    assert DICT.read_text("utf-8") == "動機 動悸\n" * 9
    assert finish(*command)[0] == 0
    assert entries()[-1][1] == "痙攣"


def test_check_names_each_line(run):
    lines = [
        "経連 痙攣",
        "経連 痙攣",
        "経連 経験",
        "こわれた",
        "神殿図 心レンズ",
        "心レンズ 心電図",
        "必要 非腫瘍",
        "セパゾン セフゾン",
    ]
    DICT.write_text("\n".join(lines), "utf-8")
    result = run("dict", "check")
    assert result.exit_code == 1
    for finding in ["2: warning: duplicate", "3: warning: conflict", "4: error: expected", "5: error: chain"]:
        assert finding in result.stdout
    assert "7: warning: 必要 is an everyday word" in result.stdout
    assert "8: error: セパゾン is, or may be, a real drug" in result.stdout


def learnt(run, *pairs, options=()):
    for name, lines in zip(("raw.txt", "right.txt"), zip(*pairs, strict=True), strict=True):
        Path(name).write_text("\n".join(lines), "utf-8")
    return run("dict", "learn", "raw.txt", "right.txt", *options).stdout


def test_learn_proposes_and_adds_nothing(run):
    DICT.write_text("外装 咳嗽\n", "utf-8")
    pairs = [("手足の経連です", "手足の痙攣です。"), ("また経連が出て神殿図を取った", "また痙攣が出て心電図を取った。")]
    assert learnt(run, *pairs) == "経連\t痙攣\t# corrected 2, left alone 0\n"
    assert "神殿図\t心電図\t# corrected 1" in learnt(run, *pairs, options=["--min-count", "1"])
    assert entries() == [("外装", "咳嗽", "")]


@pytest.mark.parametrize(
    ("heard", "right"),
    [
        ("記憶はありません", "既往はありません"),
        ("少し痛いです", "大変痛いです"),
        ("マイスタンを飲みます", "マイスリーを飲みます"),
        ("心臓病です", "腎臓病です"),
        ("心筋、高速です", "心筋梗塞です"),
        ("伊藤さんです", "伊東さんです"),
    ],
)
def test_learn_proposes_no_rewording_fragment_drug_term_or_name(run, heard, right):
    assert learnt(run, *[(heard, right)] * 3) == ""


def test_learn_drops_what_fails_on_the_other_pairs(run):
    changed, kept = ("胸の動機がする", "胸の動悸がする"), ("志望の動機です", "志望の動機です")
    assert "動機\t動悸" in learnt(run, *[changed] * 5, kept) and not learnt(run, *[changed] * 2, kept)


def test_what_learn_prints_passes_check(run):
    from asrfix.dictionary.corpus import heard_lines

    pairs = [(heard, said) for said, heard in list(heard_lines()["small"].items())[:600] if heard]
    DICT.write_text("経連 経連\n外装 咳嗽\n", "utf-8")
    proposals = learnt(run, *pairs, options=["--min-count", "1"])
    DICT.write_text(DICT.read_text("utf-8") + proposals, "utf-8")
    assert len(entries()) > 50 and run("dict", "check").exit_code == 0


def test_import_takes_both_columns_of_a_formulary_and_overwrites_nothing(run):
    Path("drugs.csv").write_bytes("成分名,規格,品名\nエスタゾラム,１％１ｇ,ユーロジン散１％\n".encode("cp932"))
    run("dict", "import", "drugs.csv", "-o", "terms.txt")
    assert run("dict", "import", "drugs.csv", "--column", "品名", "-o", "terms.txt").exit_code == 1
    assert Path("terms.txt").read_text("utf-8") == "エスタゾラム\nユーロジン\n"


@pytest.mark.parametrize(
    "command", [["--help"], ["dict", "check"], ["dict", "add", "経連", "痙攣"], ["dict", "learn", str(DICT), str(DICT)]]
)
def test_no_model_library_is_loaded(command):
    DICT.write_text("動機 動悸\n", "utf-8")
    script = (
        "import sys, asrfix.cli; asrfix.cli.cli(sys.argv[1:], standalone_mode=False)\n"
        "sys.exit(bool({'torch', 'transformers', 'ctranslate2', 'ray'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-X", "utf8", "-c", script, *command], check=True, capture_output=True)


def test_the_bundled_files_pass_the_checks_of_a_users_files():
    from asrfix.dictionary import bundled
    from asrfix.dictionary.dictfile import read_dictionary
    from asrfix.dictionary.entries import fault_in_term, parse_reading
    from asrfix.text.kana import fold

    checked = [(e.heard, e.term, e.take) for path in bundled.files("mined") for e in read_dictionary(path)]
    assert checked == [(entry.heard, entry.term, entry.take) for entry in bundled.bundled_entries()]
    names = {*bundled.bundled_readings(), *bundled.bundled_rare_terms()}
    assert len(names) > 30_000 and not [name for name in names if fault_in_term(name) or name != fold(name)]
    assert all(parse_reading(term.reading) == term.reading for term in bundled.bundled_terms() if term.reading)
