"""`adapt` with the real corrector, on model-written records."""

import io
import json
import os
import random
from pathlib import Path

import numpy as np
import pytest
from conftest import finish

from asrfix import AsrfixError
from asrfix.adapt.adapting import adapt
from asrfix.adapt.records import Record, read_records
from asrfix.adapt.trial import threshold_from
from asrfix.adapt.typos import Typos
from asrfix.dictionary.corpus import heard_lines, shipped_passages
from asrfix.dictionary.lexicon import load_lexicon
from asrfix.dictionary.profile import read_profile
from asrfix.mining.build import MiningOptions
from asrfix.text.spelling import respelt
from asrfix.transcripts.parts import Selection

HOUSE, HOUSE_HEARD = "腎芽腫瘤影", "人画主流営"
NAMES = ["鬼灯院", "花房", "ゾルバキナ", "宝来田", "雲母坂"]
TYPOS = ["心筋高速", "アムロジビン", "糖病尿"]
RARE = "螺旋状硬結斑"
FRAMES = [
    "{}を確認しました。",
    "本日も{}について説明した。",
    "{}の件で再診。",
    "前回と同じく{}がある。",
    "{}は変わらず。",
    "やはり{}だった。",
]


def notes(count=60):
    passages = [each for each in shipped_passages() if not each.is_everyday]
    return [list(each.lines[:2]) for each in random.Random(0).sample(passages, count)]


def planted():
    records = notes()
    for number, record in enumerate(records):
        frame = FRAMES[number % len(FRAMES)]
        words = [HOUSE, "けいれん", "肺がん", *TYPOS, *NAMES]
        record += [frame.format(word) for word in words[number // 6 % 2 :: 2]]
    cues = [
        "鬼灯院さんが来院。",
        "花房一郎は外来。",
        "患者のゾルバキナ様。",
        "氏名：宝来田 朔",
        "雲母坂(54歳男性)。",
        *[f"{RARE}あり。"] * 2,
    ]
    for record, line in zip(records, cues, strict=False):
        record.append(line)
    return records


def as_records(records):
    return [Record(tuple(lines)) for lines in records]


def using(corrector, folder):
    return corrector.with_lexicon(load_lexicon(profile=Path(folder)))


@pytest.fixture(scope="module")
def learnt(tmp_path_factory, home):
    """By the command, in a process of its own."""
    folder = tmp_path_factory.mktemp("adapt")
    (folder / "notes.txt").write_bytes("\r\n\r\n".join(map("\r\n".join, planted())).encode("utf-8-sig"))
    code, out, notices = finish("adapt", folder, "-o", folder / "profile")
    assert code == 0, out + notices
    return folder / "profile", out


@pytest.fixture(scope="module")
def typos(corrector):
    return Typos(corrector.lexicon, {HOUSE: 20})


def held_text(folder):
    """All that the profile holds as text: its files, and its n-grams spelt out."""
    parent, code, _ = read_profile(folder).phrases
    ngrams = [""]
    for at in range(1, len(code)):
        ngrams.append(ngrams[parent[at]] + chr(code[at]))
    return "\n".join([*ngrams, *(path.read_bytes().decode("utf-8", "ignore") for path in folder.iterdir())])


def test_it_prints_figures_and_says_that_the_errors_are_planted(learnt):
    assert all(words in learnt[1] for words in ("planted", "Before", "After", "Right lines changed", "revision 1"))


def test_a_house_term_is_written_and_protected(corrector, learnt):
    heard, own = f"胸部CTで{HOUSE_HEARD}を確認しました。", using(corrector, learnt[0])
    assert HOUSE not in corrector.correct(heard).text
    assert HOUSE in own.correct(heard).text and own.lexicon.is_real_term(HOUSE)
    assert f"{HOUSE}\tジンガシュリュウエイ" in (learnt[0] / "words.tsv").read_text("utf-8")


def test_terms_are_written_in_the_house_spelling(corrector, learnt):
    own = using(corrector, learnt[0])
    assert own.correct("手足の経連があります。").text == "手足のけいれんがあります。"
    assert not own.correct("手足の痙攣と肺癌があります。").applied
    assert [respelt(term, {"癌": "がん"}) for term in ("大腸癌", "癌性疼痛")] == ["大腸がん", "がん性疼痛"]
    assert [respelt(term, {"癌": "癌"}) for term in ("乳がん", "ガングリオン")] == ["乳癌", "ガングリオン"]


def test_no_name_typing_error_or_rare_word_is_held_or_written(corrector, learnt):
    held, own = held_text(learnt[0]), using(corrector, learnt[0])
    assert HOUSE in held and [word for word in (*NAMES, *TYPOS, RARE) if word[:5] in held] == []
    assert not any(line.rstrip("。") in held for record in notes() for line in record if len(line) > 12)
    alike = [
        "ほおずき院",
        "鬼等院",
        "鼻房",
        "ゾルバキーナ",
        "蓬莱だ",
        "きらら坂",
        "心筋拘束",
        "アムロジ便",
        "等病尿",
        "螺旋上高結半",
    ]
    results = own.correct_many(frame.format(word) for word in alike for frame in FRAMES)
    assert not {edit.term for result in results for edit in result.edits} & {*NAMES, *TYPOS, RARE}
    assert own.correct("父は心筋高速で入院しました。").text == "父は心筋梗塞で入院しました。"


@pytest.mark.skipif(os.name == "nt", reason="modes")
def test_it_is_private(learnt):
    assert not any(path.stat().st_mode & 0o077 for path in (learnt[0], *learnt[0].glob("[!.]*")))


def test_the_commands_take_it_and_the_report_names_it(run, learnt):
    Path("a.txt").write_text("手足の経連があります。", "utf-8")
    assert "けいれん" in run("correct", "a.txt", "--profile", learnt[0], "--report", "r.jsonl").stdout
    assert f"{learnt[0]}@" in json.loads(Path("r.jsonl").read_bytes())["dictionaries"]
    assert "would overwrite" in run("correct", "a.txt", "--profile", learnt[0], "-o", learnt[0] / "profile.npz").log


def test_a_rerun_adds_and_counts_no_record_twice(corrector):
    folder, records = Path("profile"), planted()[:12]
    first = adapt(as_records(records), folder, corrector, None).profile
    assert RARE not in first.words
    assert not adapt(as_records(records), folder, corrector, None).trials
    later = [*records, [f"右手に{RARE}を認めた。"], *([FRAMES[at].format("鬼灯院")] for at in range(4))]
    assert not adapt(as_records(later), folder, corrector, None).is_worse
    profile = read_profile(folder)
    assert (profile.revision, profile.records) == (2, first.records + 5)
    assert RARE in profile.words and "鬼灯院" not in held_text(folder)


def checked_calls(count):
    return [Record((said,), (), (heard,)) for said, heard in list(heard_lines()["small"].items())[:count] if heard]


def test_pairs_teach_a_recognisers_own_mistake_and_mining_adds_more(corrector):
    pairs = [Record((frame.format(f"{HOUSE}と心電図"),), (), (frame.format(f"{HOUSE}と神殿図"),)) for frame in FRAMES]
    outcome = adapt(
        [*pairs, *checked_calls(20)], Path("profile"), corrector, MiningOptions(("openjtalk",), model="tiny")
    )
    profile = read_profile(Path("profile"))
    assert list(outcome.trials) == ["pairs"] and sum(profile.confusions.values()) > 50
    assert any(entry.take.startswith("pairs/") and not entry.by_hand for entry in profile.entries)
    assert f"\t{HOUSE}\t" in Path("profile/mined.txt").read_text("utf-8")


def test_the_threshold_rises_where_people_undo_the_less_sure_edits(corrector):
    calls = checked_calls(150)
    results = corrector.with_threshold(0.95).correct_many(call.heard[0] for call in calls)
    strict = [call._replace(lines=(result.text,)) for call, result in zip(calls, results, strict=True)]
    assert threshold_from(strict, corrector) == 0.95 and threshold_from(strict[:5], corrector) is None


def test_a_profile_that_does_worse_is_not_put_in_force(run):
    """The records spell the term in kana, and the people who check calls do not."""
    Path("notes.txt").write_text(
        "\n\n".join(f"{n}日前に{frame.format('けいれん')}" for frame in FRAMES for n in range(9)), "utf-8"
    )
    pairs = (f"{n}時から手足の経連があります。,{n}時から手足の痙攣があります。\n" for n in range(10))
    Path("pairs.csv").write_text("text,reference\n" + "".join(pairs), "utf-8")
    result = run("adapt", "notes.txt", "--pairs", "pairs.csv", "-o", "profile")
    assert result.exit_code == 1 and "does worse" in result.log and "Held-out pairs" in result.stdout
    assert "holds no profile" in run("correct", "notes.txt", "--profile", "profile").log


@pytest.mark.parametrize(
    ("word", "is_typo"),
    [
        *((word, True) for word in (*TYPOS, "急性心筋硬塞", "経連発作", "ロキソニソ", "腎芽主流影")),
        *((word, False) for word in (HOUSE, "右肺尖部", "陳旧性炎症性変化", "ゾルバトリキサ", "体感", "予約変更")),
    ],
)
def test_typing_errors(typos, word, is_typo):
    assert (word in typos) == is_typo


def test_what_a_record_is():
    def read(name, text, **selection):
        Path(name).write_text(text, "utf-8")
        return [len(each.lines) for each in read_records([Path(name)], Selection(**selection), lambda path: False)]

    table = "患者,記録\n1,熱があります。\n2,咳です。\n1,下がりました。\n"
    assert read("a.csv", table) == [1, 1, 1] and read("a.csv", table, group_by="患者") == [2, 1]
    assert read("a.txt", "熱です\n咳です\n\n" * 30) == [2] * 30 and read("a.txt", "熱です\n" * 60) == [1] * 60


def test_refusals(run, corrector, learnt):
    Path("a.txt").write_text("熱です。", "utf-8")
    assert "holds other files" in run("adapt", "a.txt", "-o", ".").log
    with pytest.raises(AsrfixError, match="Only 1 different"):
        adapt(as_records([["熱です。"]] * 9), Path("few"), corrector, None)
    Path("few/profile.npz").write_bytes((learnt[0] / "profile.npz").read_bytes()[:900])
    with pytest.raises(AsrfixError, match="damaged"):
        read_profile(Path("few"))
    np.savez(stream := io.BytesIO(), fields=np.frombuffer(b'{"format": 2}', np.uint8))
    Path("few/profile.npz").write_bytes(stream.getvalue())
    with pytest.raises(AsrfixError, match="newer asrfix"):
        read_profile(Path("few"))
