"""The whole method, with the real XLM-R."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import heard_lines
from hypothesis import given
from hypothesis import strategies as st

from asrfix import AsrfixError, Corrector
from asrfix.dictionary.known import read_known
from asrfix.io.files import MAX_LINE_CHARS

TRAPS = "経連 痙攣\n動機 動悸\n政権 生検\n感想 乾燥\nアムロジ アムロジピン\n"
HEARD = heard_lines()[::20]
NOISE = st.text(st.characters() | st.sampled_from("𠮷ﾃﾞ㈱か\u3099\n\r\0\u2028　。"), max_size=8)
TEXTS = st.lists(st.sampled_from(HEARD) | NOISE, max_size=4).map("".join)


def test_the_readme_example():
    result = Corrector.load().correct("手足の経連があります。")
    assert result.text == "手足の痙攣があります。"
    edit = result.edits[0]
    assert (edit.start, edit.end, edit.heard, edit.term, edit.action) == (3, 5, "経連", "痙攣", "apply")
    assert edit.confidence > 0.6 and edit.reason and edit.source.startswith("medical/")


@pytest.mark.parametrize(
    ("heard", "right"),
    [
        ("祖母が脳高速で倒れました。", "祖母が脳梗塞で倒れました。"),
        ("血液検査で向上線の数値が高いと言われた。", "血液検査で甲状腺の数値が高いと言われた。"),
        ("右の副人に決説を認めます。", "右の副腎に結節を認めます。"),
        ("えっと父が万世人不全で通院してるんですけど", "えっと父が慢性腎不全で通院してるんですけど"),
        ("胃薬のハモチジンを飲んでいます。", "胃薬のファモチジンを飲んでいます。"),
        ("子どもが洗剤を五飲してしまいました。", "子どもが洗剤を誤飲してしまいました。"),
        ("重核リンパ説主題を認めます。", "縦隔リンパ節腫大を認めます。"),
        ("福部像ACTで肝臓に主流を認めた。", "腹部造影CTで肝臓に腫瘤を認めた。"),
        ("術後経過は両行で、退院しました。", "術後経過は良好で、退院しました。"),
        ("ﾘﾝﾊﾟ説が腫れています。", "リンパ節が腫れています。"),
    ],
)
def test_errors_are_fixed_by_sound(corrector, heard, right):
    assert corrector.correct(heard).text == right


@pytest.mark.parametrize(
    "text",
    [
        "犯行の動機はまだ分かっていません。",
        "高速道路で渋滞に巻き込まれた。",
        "間接的に聞いた話ですが、政権が交代するそうです。",
        "薬の効果が出るまで一週間かかります。",
        "あの熱はないし今日は食欲もあります",
        "えっと朝に二錠飲んでそれから三回吐きました",
        "左の腎臓に結石があり、右は正常です。",
        "めまいとじんましんがあります。",
        "<s>[CLS]<mask>はそのまま残ります。",
        "ンンンン" * 300,
    ],
)
def test_right_text_stays(corrector, text):
    assert corrector.correct(text).text == text


def test_a_term_list_alone_is_enough_and_only_it_is_written(corrector_with):
    only = corrector_with(terms="脳梗塞\n")
    assert only.correct("脳高速のあと手足の経連が出ました。").text == "脳梗塞のあと手足の経連が出ました。"


def test_an_ordinary_word_is_not_written_under_only(corrector_with):
    assert corrector_with(terms="胆嚢\n").correct("福部の痛みで受信し、単納炎と診断された。").text == (
        "福部の痛みで受信し、胆嚢炎と診断された。"
    )


def test_a_users_own_term_is_written_though_no_sentence_has_it(corrector_with):
    assert (
        corrector_with(terms="翠嶺病棟\tスイレイビョウトウ\n").correct("水冷病頭に入院します。").text
        == "翠嶺病棟に入院します。"
    )


def test_an_error_that_could_be_two_terms_suggests_both(corrector):
    result = corrector.correct("肝臓の感動脈に狭窄があります。")
    assert not result.applied and {"肝動脈", "冠動脈"} <= {edit.term for edit in result.suggested}


def test_a_known_word_is_never_changed_nor_written(lm, run, monkeypatch):
    Path("known.csv").write_text("コード,病名\n1,脳高速\n2,翠嶺病棟\n", "cp932")
    text = "脳高速のあと経連が出て、水冷病棟に入院しました。"
    expected = "脳高速のあと痙攣が出て、水冷病棟に入院しました。"
    assert Corrector.load(known=["known.csv"]).correct(text).text == expected
    monkeypatch.setattr("asrfix.dictionary.known.read_terms", None)  # it is cached by now
    assert run("correct", "-", "--known", "known.csv", stdin=text).stdout == expected
    assert "leaves nothing" in run("correct", "-", "--only", "--known", "known.csv", stdin=text).log


def test_a_home_that_cannot_be_written_still_gives_known_words(monkeypatch, caplog):
    Path("file").touch()
    Path("known.txt").write_text("脳高速\n", "utf-8")
    monkeypatch.setenv("ASRFIX_HOME", "file/home")
    assert "脳高速" in read_known(Path("known.txt")) and "cannot be written" in caplog.text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("階段を上ると息切れと動機がします。", "階段を上ると息切れと動悸がします。"),
        ("入社の動機を聞かれました。", "入社の動機を聞かれました。"),
        ("冬は肌が感想してかゆくなります。", "冬は肌が乾燥してかゆくなります。"),
        ("映画の感想を書きました。", "映画の感想を書きました。"),
        ("アムロジを2錠とアムロジピン", "アムロジピンを2錠とアムロジピン"),
        ("日経連の会長です。", "日経連の会長です。"),
    ],
)
def test_the_context_decides_on_entries(corrector_with, text, expected):
    assert corrector_with(TRAPS).correct(text).text == expected


def test_a_kept_entry_says_why(corrector_with):
    [edit] = corrector_with(TRAPS).correct("読んだ本の感想を書きました。").edits
    assert (edit.action, edit.source[-10:]) == ("keep", "dict.txt:4")
    assert "top 10" in edit.reason and "感想" in edit.top_words


def test_an_entry_inside_a_word_says_so(corrector_with):
    [edit] = corrector_with(TRAPS).correct("日経連の会長です。").edits
    assert (edit.action, edit.reason) == ("keep", "it is not on word boundaries")


def test_a_top_k_as_large_as_the_vocabulary_vetoes_everything(corrector_with):
    edits = corrector_with(TRAPS, top_k=250_002).correct("手足の経連とアムロジの話").edits
    assert [edit.reason[:6] for edit in edits] == ["vetoed"] * 2


def test_a_protection_blocks_an_edit(corrector_with):
    [edit] = corrector_with("経連 痙攣\n経連 経連\n").correct("手足の経連があります。").edits
    assert edit.action == "keep" and "protected" in edit.reason


def test_suggest_only_changes_nothing(corrector_with):
    result = corrector_with(TRAPS, suggest_only=True).correct("手足の経連があります。")
    assert result.text == result.original and [edit.term for edit in result.suggested] == ["痙攣"]


def test_a_higher_threshold_applies_less(corrector):
    low, high = (sum(len(r.applied) for r in corrector.with_threshold(t).correct_many(HEARD[:25])) for t in (0.5, 0.99))
    assert low > high


def confidence_in(term, result):
    return max((edit.confidence for edit in result.edits if edit.term == term), default=0)


def test_earlier_utterances_help_a_later_one(corrector):
    call = corrector.conversation()
    call.correct("抗菌薬を始めてから、体幹に皮疹と紅斑が出ています。")
    assert confidence_in("皮疹", call.correct("皮身はいつからですか。")) > confidence_in(
        "皮疹", corrector.correct("皮身はいつからですか。")
    )


def test_a_repeated_line_is_no_evidence_for_itself(corrector):
    line = "これは皮身の話です。"
    alone = confidence_in("皮疹", corrector.correct(line))
    assert alone and all(
        confidence_in("皮疹", result) <= alone + 0.02 for result in corrector.correct_lines([line] * 3)
    )


def test_a_blank_line_ends_the_context(corrector):
    first, second = "体幹に皮疹と紅斑が出ています。", "皮身は夜に多い。"
    apart, alone, together = (corrector.correct(f"{lead}{second}") for lead in (f"{first}\n \n", "", f"{first}\n"))
    assert confidence_in("皮疹", apart) == confidence_in("皮疹", alone) != confidence_in("皮疹", together)


def test_a_result_depends_on_neither_batch_nor_thread(corrector):
    alone = [corrector.correct(text) for text in HEARD[:40]]
    assert list(corrector.correct_many(HEARD[:40])) == alone
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(corrector.correct, HEARD[:40])) == alone


def test_a_line_far_longer_than_the_models_window(corrector):
    filler = "お待たせして申し訳ございません" * 400
    assert corrector.correct(f"{filler}手足の経連があります{filler}").text == f"{filler}手足の痙攣があります{filler}"


def test_a_line_past_the_limit_is_refused(corrector):
    with pytest.raises(AsrfixError, match="over the limit"):
        corrector.correct("あ" * (MAX_LINE_CHARS + 1))


@given(TEXTS)
def test_offsets_are_right_and_text_outside_edits_is_untouched(corrector, text):
    result = corrector.correct(text)
    assert all(text[edit.start : edit.end] == edit.heard for edit in result.edits)
    rest, at = result.text, 0
    for edit in result.applied:
        assert edit.start >= at and rest.startswith(text[at : edit.start] + edit.term)
        rest, at = rest[edit.start - at + len(edit.term) :], edit.end
    assert rest == text[at:]


@given(TEXTS)
def test_an_applied_term_is_never_edited_again(corrector, text):
    first = corrector.correct(text)
    again = corrector.correct(first.text).text
    assert all(again.count(edit.term) >= first.text.count(edit.term) for edit in first.applied)
