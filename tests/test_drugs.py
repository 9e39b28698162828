"""Drug names, doses, lab names and flags, through the real corrector."""

import contextlib
import csv
import shutil
from pathlib import Path

import pytest

from asrfix import AsrfixError, Corrector
from asrfix.dictionary.drugs import Drugs
from asrfix.dictionary.entries import Entry
from asrfix.dictionary.lexicon import Source, lexicon_of, load_lexicon


@pytest.fixture(scope="module")
def complete(corrector, formulary):
    return corrector.with_lexicon(load_lexicon(formulary=[formulary]))


def with_entries(corrector, *entries):
    return corrector.with_lexicon(lexicon_of([Source("own", "", entries=entries)], only=False))


@pytest.mark.parametrize("term", ["ペニシリン", "セフェム", "ビリルビン", "アルドステロン", "ゾルバトリキサ", "葛根湯"])
def test_a_class_or_a_disease_does_not_exempt_the_substance_in_its_name(term):
    assert Drugs().names_in(term) and not Drugs().names_in("カテーテル")


@pytest.mark.parametrize(
    ("text", "drug"),
    [
        ("グロセミドを飲んでいます。", "フロセミド"),
        ("濃くなりんテープを貼っています。", "ホクナリン"),
        ("ゾルバトリキタを処方されました。", "ゾルバトリキサ"),
    ],
)
def test_only_a_complete_list_shows_that_a_name_is_no_drug(corrector, complete, text, drug):
    unsure = corrector.correct(text)
    assert unsure.text == text and unsure.marks
    assert complete.correct(text).text.startswith(drug)


@pytest.mark.parametrize(
    "text", ["アムロジビソを飲んでいます。", "アムロジビノを飲んでいます。", "ベリスロマイシンを飲んでいます。"]
)
def test_a_listed_drug_and_a_name_between_two_are_not_rewritten(complete, text):
    assert "アムロジピン" not in complete.correct(text).text and "エリスロ" not in complete.correct(text).text


def test_a_name_in_kanji_and_hiragana_is_repaired(complete):
    assert complete.correct("行くざれるとを飲んでいます。").text == "イグザレルトを飲んでいます。"


@pytest.mark.parametrize("text", ["はい、与取雇とを続けています。", "では、軽視化釈薬役等をお出しします。"])
def test_a_badly_garbled_name_does_not_become_another_drug(complete, text):
    written = {edit.term for edit in complete.correct(text).applied if complete.lexicon.drugs.is_listed(edit.term)}
    assert written <= {"桂枝加芍薬湯"}


def test_a_short_list_is_no_formulary(run, formulary):
    lines = formulary.read_text("utf-8").splitlines()
    for name, part in (("a.csv", lines[1:2500]), ("b.csv", lines[2500:])):
        Path(name).write_text("\n".join(["品名", *part]), "utf-8")
    with pytest.raises(AsrfixError, match="--terms"):
        Corrector.load(formulary=["a.csv"])
    both = run("correct", "-", "--formulary", "a.csv", "--formulary", "b.csv", stdin="グロセミドを飲んでいます。")
    assert both.stdout == "フロセミドを飲んでいます。"
    assert run("dict", "add", "グロセミド", "フロセミド", "--formulary", formulary).exit_code == 0


def test_a_mined_mishearing_is_applied_unless_it_is_a_drug(corrector):
    pairs = [("グロセミド", "フロセミド"), ("アマリール", "アルマール")]
    mined = with_entries(corrector, *(Entry(*pair, take="openjtalk/faster-whisper/small/1") for pair in pairs))
    assert mined.correct("グロセミドとアマリールを飲んでいます。").text == "フロセミドとアマリールを飲んでいます。"


@pytest.mark.parametrize("heard", ["芍薬甘草等", "借薬甘草湯", "尺薬感想湯", "釈訳甘草等"])
def test_part_of_a_name_is_never_offered_for_the_whole(corrector, heard):
    result = corrector.correct(f"{heard}を飲んでいます。")
    assert [(mark.heard, mark.term) for mark in result.marks] == [(heard, "芍薬甘草湯")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ロキソニンを1回2畳飲んでいます。", "ロキソニンを1回2錠飲んでいます。"),
        ("カロナールは3条分散でよろしいですか。", "カロナールは3錠分3でよろしいですか。"),
        ("マイスリーを半女にしてください。", "マイスリーを半錠にしてください。"),
        ("目薬は２敵ずつさしてください。", "目薬は２滴ずつさしてください。"),
        ("ロキソニンを二条飲みました。", "ロキソニンを二錠飲みました。"),
        ("葛根湯を1方飲みました。", "葛根湯を1包飲みました。"),
        ("EGF-Rは45です。", "eGFRは45です。"),
        ("SPO2は95%です。", "SpO2は95%です。"),
        ("HVA1Cは7.2でした。", "HbA1cは7.2でした。"),
        ("ヘモグロビンエーワンシーが高いです。", "ヘモグロビンA1cが高いです。"),
    ],
)
def test_counters_and_lab_names_get_their_usual_spelling(corrector, text, expected):
    assert corrector.correct(text).text == expected
    assert not corrector.correct(expected).marks


@pytest.mark.parametrize(
    "text",
    [
        "6畳の部屋で薬を飲みました。",
        "薬機法の第3条です。",
        "薬は2方向から考えます。",
        "一方で薬も増えました。",
        "薬は十条の駅前で買いました。",
        "アムロジピンは一定の間隔で飲みます。",
        "アムロジピンの件は薬局に一報ください。",
        "ロキソニンは十条の薬局でもらいました。",
        "ロキソニンは三条さんの薬です。",
        "ロキソニンはお二方とも飲んでいます。",
        "カロナールは3錠分散して飲んでください。",
        "カロナールは3錠分算定します。",
        "PAO2は100です。",
        "EGFR遺伝子変異は陽性です。",
        "毎朝コーヒーを飲んでいます。",
        "かっこんとうを飲んでいます。",
    ],
)
def test_other_counts_and_names_get_no_mark(corrector, text):
    assert not corrector.correct(text).marks


@pytest.mark.parametrize(
    ("text", "heard", "kind"),
    [
        ("朝はザルバトリキサを飲んでいます。", "ザルバトリキサ", "drug"),
        ("アムロジピンを5蜜飲んでいます。", "5蜜", "dose"),
    ],
)
def test_what_stands_for_a_drug_or_a_dose_is_flagged(corrector, text, heard, kind):
    result = corrector.correct(f"𠮷田です。\n{text}")
    [flag] = result.flags
    assert result.original[flag.start : flag.end] == flag.heard == heard and kind in flag.reason
    assert result.text == result.original and all(edit.action == "keep" for edit in result.edits)


def test_a_flag_is_in_the_diff_and_the_report_and_does_not_hinder_restoring(correct, run):
    Path("in.txt").write_text("患者: 手足の経連があります。\n患者: ザルバトリキサを飲んでいます。\n", "utf-8")
    log = correct("in.txt", "-o", "out.txt", "--report", "r.csv", "--diff").log
    assert "[!ザルバトリキサ!]" in log and "Flags: 1" in log
    rows = list(csv.DictReader(Path("r.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["action"], row["start"], row["term"]) for row in rows] == [("apply", "7", "痙攣"), ("flag", "4", "")]
    run("restore", "out.txt", "r.csv", "-o", "back.txt")
    assert Path("back.txt").read_bytes() == Path("in.txt").read_bytes()


ENTRIES = {
    "2畳": ("2錠", "朝に2畳飲んでいます。"),
    "一本化": ("一包化", "お薬は一本化でお願いします。"),
    "欲感さん": ("抑肝散", "欲感さんを毎食前に飲んでいます。"),
    "ヘモグロビンA1C": ("HbA1c", "ヘモグロビンA1Cは7.2でした。"),
    "新城先生": ("新庄先生", "新城先生に診てもらっています。"),
    "竹株": ("タケキャブ", "竹株を朝1錠飲んでいます。"),
    "けいれん": ("痙攣", "けいれんがあります。"),
    "のです": ("呂律", ""),
}


def test_an_entry_by_hand_does_what_it_says_and_yields_to_the_context(corrector):
    own = with_entries(corrector, *(Entry(heard, term) for heard, (term, _) in ENTRIES.items()))
    for heard, (term, text) in ENTRIES.items():
        assert own.correct(text).text == text.replace(heard, term)
    for text in ("部屋は2畳しかありません。", "窓口を一本化することになりました。", "頭が痛いのですか。"):
        assert own.correct(text).text == text


def test_the_service_keeps_the_last_formulary_that_was_complete(corrector, formulary):
    from asrfix.server.rules import LiveRules

    path = Path(shutil.copy(formulary, "drugs.csv"))
    with contextlib.closing(LiveRules(corrector.with_lexicon, formulary=[path])) as rules:
        path.write_text("品名\nフロセミド錠２０ｍｇ\n新薬錠５ｍｇ\n", "utf-8")
        assert "--terms" in str(rules.fault_in(path))
        assert rules.corrector.correct("グロセミドを飲んでいます。").applied
