from pathlib import Path

import openpyxl
import pytest

from asrfix import AsrfixError
from asrfix.dictionary import bundled
from asrfix.dictionary.formulary import spoken_names
from asrfix.dictionary.termlist import read_terms
from asrfix.text.kana import is_katakana

EXPECTED = [("痙攣", "ケイレン"), ("動悸", "ドウキ"), ("リンパ節", "リンパセツ")]
FORMS = {
    "plain": ("痙攣\tケイレン\n動悸\tドウキ\nリンパ節\tリンパセツ\n", "utf-8"),
    "commas and hiragana": ("# 用語\n痙攣,けいれん\n\n動悸, どうき\nリンパ節,りんぱせつ", "utf-8-sig"),
    "typed": ("痙攣　けいれん\n動悸，どうき\nリンパ節（りんぱせつ）\n", "utf-8"),
    "tabs and commas mixed": ("痙攣\tケイレン\n動悸,ドウキ\nリンパ節\tリンパセツ\n", "utf-8"),
    "excel": ("院内用語集,,\r\n,,\r\nNo,用語,読み\r\n1,痙攣,ｹｲﾚﾝ\r\n,,\r\n2,動悸,ﾄﾞｳｷ\r\n3,ﾘﾝﾊﾟ節,ﾘﾝﾊﾟｾﾂ\r\n", "cp932"),
    "title without header": ("院内用語集,\n痙攣,ケイレン\n動悸,ドウキ\nリンパ節,リンパセツ\n", "cp932"),
    "semicolons": ('sep=;\n"よみ";"単語"\n"けいれん";"痙攣"\n"どうき";"動悸"\n"りんぱせつ";"リンパ節"\n', "utf-8"),
    "microsoft": (
        "!Microsoft IME Dictionary Tool\r\n!Format:WORDLIST\r\n\r\nけいれん\t痙攣\t名詞\r\n"
        "どうき\t動悸\tさ変名詞\r\nおせわ\tお世話になります\t短縮よみ\r\nりんぱせつ\tリンパ節\t名詞\r\n",
        "utf-16",
    ),
    "google": ("けいれん\t痙攣\t名詞\t\nどうき\t動悸\t名詞\tメモ\nりんぱせつ\tリンパ節\t名詞\t\n", "utf-8"),
    "atok": (
        "!!ATOK_TANGO_TEXT_HEADER_1\nけいれん\t痙攣\t名詞*\nどうき\t動悸\t名詞*\nびょ\t第一病院\t短縮読み*\nりんぱせつ\tリンパ節\t名詞*\n",
        "utf-16",
    ),
    "euc-jp": ("痙攣\tケイレン\n動悸\tドウキ\nリンパ節\tリンパセツ\n", "euc_jp"),
    "amivoice end-to-end": ("痙攣\tけいれん\t0.5\n動悸\tどうき\t1\nリンパ節\tりんぱせつ\t0.8\n", "utf-8"),
    "amivoice": ("痙攣\tけいれん\t固有名詞\n動悸\tどうき\t固有名詞\nリンパ節\tりんぱ.せつ\t固有名詞\n", "utf-8"),
}


def read(text, encoding="utf-8", columns=()):
    Path("list.txt").write_bytes(text.encode(encoding))
    return [(term.text, term.reading) for term in read_terms(Path("list.txt"), columns)]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_plain_list(form):
    assert read(*FORMS[form]) == EXPECTED


def test_workbook():
    book = openpyxl.Workbook()
    for row in [["院内用語集"], [], [None, "用語", "フリガナ"], *([None, *pair] for pair in EXPECTED)]:
        book.active.append(row)
    book.create_sheet("メモ").append(["更新は毎月"])
    book.save("list.xlsx")
    assert [(term.text, term.reading) for term in read_terms(Path("list.xlsx"))] == EXPECTED


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("あむろじぴん\tアムロジピン\t名詞\n", [("アムロジピン", "アムロジピン")]),
        ("痙攣\n病名\n動悸\n", [("痙攣", ""), ("病名", ""), ("動悸", "")]),
        ("病名\tビョウメイ\n動悸\tドウキ\n", [("病名", "ビョウメイ"), ("動悸", "ドウキ")]),
        ("ビタミンB12\nCA19-9\n", [("ビタミンB12", ""), ("CA19-9", "")]),
        ("痙攣\n1,5-AG\n経口75g糖負荷試験\n", [("痙攣", ""), ("1,5-AG", ""), ("経口75g糖負荷試験", "")]),
        ("動悸,どうき\n病名\n", [("動悸", "ドウキ"), ("病名", "")]),
        ("PET センター\n", [("PET センター", "")]),
        ("PET_CT\tぺっとしーてぃー\n", [("PET CT", "ペットシーティー")]),
        ("痙攣\t経連\t0.5\n動悸\t\t0.5\n", [("痙攣", ""), ("動悸", "")]),
    ],
)
def test_terms_that_look_like_something_else(text, expected):
    assert read(text) == expected


def test_odd_rows_of_an_ime_are_skipped_and_named(caplog):
    odd = "１がた\t1型糖尿病\t名詞\nやじるし\t→\t記号\nにこ\t(^_^)\t顔文字\n"
    assert read(FORMS["google"][0] + odd) == EXPECTED and "line 4, 5, 6" in caplog.text


def test_a_reading_in_brackets_stays_with_its_term():
    found = dict(read("病名,用語\n痙攣(けいれん),動悸\n", columns=["病名", "用語"]))
    assert found == {"痙攣": "ケイレン", "動悸": ""}


def test_a_failed_formula_beside_a_term_is_no_comment():
    assert read("コード,病名\n#N/A,痙攣\n#REF!,動悸\n# 古い,嘔吐\n") == [("痙攣", ""), ("動悸", "")]


def test_two_term_columns_need_a_choice():
    text = "病名,用語\n痙攣,動悸\n"
    with pytest.raises(AsrfixError, match="--column"):
        read(text)
    assert read(text, columns=["用語"]) == read(text, columns=["2"]) == [("動悸", "")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# nothing\n\n", "holds no terms"),
        ("痙攣\tケイレン\n嘔吐\tオウト\n動悸\t動機\n", r"list.txt:3: the reading"),
        ("?離\tハクリ\n", "was lost"),
        ("経連\t痙攣\n", "--dict"),
        ('痙攣,けいれん,"メモ\n動悸,どうき,\n', "quote"),
        ('痙攣\n"動悸\n嘔吐\n', "quote"),
    ],
)
def test_faults_are_named(text, message):
    with pytest.raises(AsrfixError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("product", "names"),
    [
        ("ユーロジン散１％", ["ユーロジン"]),
        ("アムロジピンＯＤ錠５ｍｇ「トーワ」", ["アムロジピン"]),
        ("メトホルミン塩酸塩錠２５０ｍｇＭＴ", ["メトホルミン"]),
        ("ロキソプロフェンナトリウム水和物", ["ロキソプロフェン"]),
        ("ツムラ葛根湯エキス顆粒（医療用）", ["葛根湯"]),
        ("五苓散 2.5g", ["五苓散"]),
        ("ＰＬ配合顆粒", ["PL配合顆粒"]),
        ("アスパラカリウム錠３００ｍｇ", ["アスパラカリウム"]),
        ("亜鉛華軟膏「ニッコー」", ["亜鉛華軟膏"]),
        ("ミヤＢＭ細粒", ["ミヤBM"]),
        ("注射用ビクシリンＳ", ["ビクシリン"]),
        ("酸化マグネシウム錠３３０ｍｇ", ["酸化マグネシウム"]),
        ("バルプロ酸ナトリウムシロップ５％", ["バルプロ酸ナトリウム"]),
        ("テルミサルタン・アムロジピンベシル酸塩", ["テルミサルタン", "アムロジピン"]),
    ],
)
def test_drug_names_as_spoken(product, names):
    assert spoken_names(product) == names


def test_the_bundled_list_is_large_and_well_formed():
    terms = bundled.bundled_terms()
    assert len({term.text for term in terms}) >= 20_000
    assert len(bundled.bundled_drugs()) >= 3_500
    assert [term for term in terms if not is_katakana(term.reading or term.text.replace("・", ""))] == []
    assert {term.text for term in terms} >= {entry.term for entry in bundled.bundled_entries()}
