"""What `eval` says about going live."""

import json
import random
from pathlib import Path

import pytest
import regex
from scipy.stats import binomtest

from asrfix.metrics.intervals import difference, rate_of
from asrfix.metrics.readiness import readiness
from asrfix.text.edits import Edit, Result


@pytest.mark.parametrize(("count", "total"), [(0, 40), (7, 50), (30, 30)])
def test_with_independent_lines_the_interval_is_wilsons(count, total):
    rate, wilson = (
        rate_of([(at < count, 1) for at in range(total)]),
        binomtest(count, total).proportion_ci(method="wilson"),
    )
    assert (rate.low, rate.high) == pytest.approx((100 * wilson.low, 100 * wilson.high), abs=0.02)


def test_the_interval_holds_its_rate_where_calls_differ():
    draw = random.Random(0)

    def calls():
        return [(sum(draw.random() < own for _ in range(20)), 20) for own in draw.choices([0.5, 0.9], k=40)]

    assert 180 <= sum(rate.low <= 70 <= rate.high for rate in (rate_of(calls()) for _ in range(200))) < 200
    same = calls()
    assert difference([(count + 1, total) for count, total in same], same) == (5, 0)


def result(text, *marks):
    edits = (Edit(text.index(a), text.index(a) + len(a), a, b, action, 0.9, "", "") for a, b, action in marks)
    return Result.of(text, edits)


def test_each_rate(corrector):
    call = [
        (
            "痙攣と動悸",
            result("経連と動機", ("経連", "痙攣", "apply"), ("動機", "同期", "suggest"), ("動機", "動悸", "suggest")),
        ),
        ("リクシアナです", result("陸者なです", ("陸者な", "", "flag"))),
        ("マイスタンです", result("マイスタンです", ("マイスタン", "マイスリー", "apply"), ("です", "", "flag"))),
    ]
    found = readiness([call], corrector.lexicon)
    assert {name: (rate.count, rate.total) for name, rate in found.rates.items() if "cer" not in name} == {
        **{"terms_fixed": (1, 2), "terms_right": (1, 1), "drugs_fixed": (-1, 1), "drugs_right": (0, 1)},
        **{"edits_right": (1, 2), "suggestions_right": (1, 1), "flags_right": (1, 2)},
        **{"lines_worse": (1, 3), "right_lines_changed": (1, 1)},
    }
    assert [(miss.term, miss.is_drug, miss.heard_as) for miss in found.misses[:2]] == [
        ("動悸", False, ["動機"]),
        ("リクシアナ", True, ["陸者な"]),
    ]
    assert found.go_live == "no"


@pytest.mark.parametrize(("lines", "answer"), [(20, "unclear"), (400, "yes")])
def test_few_pairs_show_nothing(corrector, lines, answer):
    assert (
        readiness([[("痙攣", result("経連", ("経連", "痙攣", "apply")))]] * lines, corrector.lexicon).go_live == answer
    )


def test_two_set_ups_on_calls_with_a_report(run):
    rows = [
        ("a", "手足の経連があります。", "手足の痙攣があります。"),
        ("b", "はい", "はい"),
        ("a", "<b>が出ます", "発疹が出ます"),
    ]
    Path("pairs.csv").write_text("\n".join(map(",".join, [("call", "text", "reference"), *rows])), "utf-8")
    Path("<i>.txt").write_text("経連 経連\n", "utf-8")
    figures = json.loads(run("eval", "pairs.csv", "--json", "--against", "--dict '<i>.txt'", "--html", "r.html").stdout)
    assert (figures["calls"], figures["go_live"]) == (2, "unclear")
    assert [own["rates"]["terms_fixed"]["count"] for own in (figures, figures["against"])] == [1, 0]
    page = Path("r.html").read_text("utf-8")
    assert (
        regex.findall('(?:src|href)="(.{10})', page) == ["data:image"] * 2 and "&lt;i&gt;" in page and "<i>" not in page
    )
    text = run("eval", "pairs.csv", "--against", "--suggest-only").stdout
    assert regex.search(r"Term errors fixed, drugs apart +50\.0% .* 0\.0% .*\+50\.0 ±", text) and "発疹" in text
    assert "has no “通話”" in run("eval", "pairs.csv", "--group-by", "通話").log
    assert "would overwrite an input" in run("eval", "pairs.csv", "--html", "pairs.csv").log
