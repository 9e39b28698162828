"""Each guard on its own, so that no score can hide a hole in one."""

from collections import defaultdict

import pytest

from asrfix.correct.candidate import Candidate
from asrfix.correct.context import Context
from asrfix.correct.guards import objection
from asrfix.correct.guards.case import Case
from asrfix.correct.propose.proposal import Proposal
from asrfix.correct.sentence import Sentence
from asrfix.dictionary.bundled import bundled_terms
from asrfix.dictionary.entries import Entry, Term
from asrfix.dictionary.lexicon import Lexicon, Source

IN_A_CLINIC = {"most_clinical_word": 2}


def outcome(marked, term, reading="", *, by_hand=False, protected=(), unlisted=(), is_term=True, **features):
    """What the guards allow for the span that `marked` has between bars."""
    left, heard, right = marked.split("|")
    text = left + heard + right
    near = [t for t in bundled_terms() if (t.text in text or len(t.text) == len(term)) and t.text not in unlisted]
    source = Source("test", "", [Term(term, reading)] * is_term, [Entry(word, word) for word in protected])
    lexicon = Lexicon([source], Source("bundled", "", [t for t in near if is_term or t.text != term]))
    entry = Entry(heard, term) if by_hand else None
    candidate = Candidate(
        len(left), len(left + heard), heard, term, entry, features=defaultdict(int, IN_A_CLINIC | features)
    )
    found = objection(Case(candidate, Context(Proposal(Sentence(text, lexicon), [], [], None, None))))
    return "apply" if found is None else "suggest" if found.may_suggest else "keep"


@pytest.mark.parametrize(
    ("marked", "term", "reading"),
    [
        ("|心臓病|の検査", "腎臓病", ""),
        ("昨日|失神|した", "湿疹", ""),
        ("|ザイザル|を飲む", "サイザール", ""),
        ("|左半身不随意|です", "右半身不随意", "ミギハンシンフズイイ"),
        ("|低リン血しょう|です", "高リン血症", ""),
        ("|新不全|です", "右心不全", ""),
        ("|3型高脂血しょう|です", "4型高脂血症", "ヨンガタコウシケッショウ"),
        ("|D型感炎|です", "B型肝炎", ""),
        ("|高コレステロール|の", "抗コレステロール", "コウコレステロール"),
        ("薬を|五錠|飲んだ", "互助", "ゴジョ"),
        ("一日|三回|です", "散開", "サンカイ"),
        ("お釣りは|五円|です", "誤嚥", ""),
        ("|巨大右乱走使用|です", "巨大卵巣腫瘍", "キョダイランソウシュヨウ"),
        ("|胸骨切開後|です", "胸骨切開", "キョウコツセッカイ"),
        ("20|回線|あります", "回旋", ""),
        ("熱は|ないし今日|は元気", "内視鏡", ""),
        ("痛みは|なく|て", "難苦", "ナンク"),
        ("それ|が痛|い", "牙痛", "ガツウ"),
        ("|えー図|を見て", "エイズ", ""),
        ("肺門|及び|大動脈", "弓部", ""),
        ("|新谷|さんがお見えです", "深夜", "シンヤ"),
        ("|幸田|様のご予約", "叩打", "コウダ"),
        ("担当の|河野|です", "効能", "コウノウ"),
        ("|高松 信人|先生です", "高末新人", "コウマツシンジン"),
        ("|官の様|のお薬です", "肝膿瘍", "カンノウヨウ"),
        ("|高|凝固の状態", "抗", "コウ"),
        ("|硬膜が|厚い", "硬膜下", ""),
        ("スル|ソクト|ニムを飲む", "側頭", "ソクトウ"),
        ("|じょくそう|ができた", "褥瘡", ""),
        ("|胃がん|の手術", "胃癌", ""),
        ("|胃癌|の手術", "胃がん", "イガン"),
        ("|頚椎|の骨折", "頸椎", ""),
        ("|メマイ|がする", "めまい", ""),
        ("ネオ|ファモチシン|を", "ファモチジン", ""),
    ],
)
def test_barred(marked, term, reading):
    assert outcome(marked, term, reading) == "keep"


@pytest.mark.parametrize(
    ("marked", "term"),
    [
        ("|ザルトレン|を飲む", "ボルタレン"),
        ("|セフ損|を飲む", "セパゾン"),
        ("|慢性腎炎|です", "慢性鼻炎"),
        ("|皮膜|の厚さ", "被膜"),
        ("|カラム|を使う", "ガラム"),
    ],
)
def test_what_may_be_another_drug_or_term_is_never_applied(marked, term):
    assert outcome(marked, term) != "apply"


@pytest.mark.parametrize(
    ("marked", "term"),
    [
        ("|五円性肺炎|です", "誤嚥性肺炎"),
        ("|脳高速|です", "脳梗塞"),
        ("|向上線|の検査", "甲状腺"),
        ("|下市|のむくみ", "下肢"),
        ("|リンパセツ|の腫れ", "リンパ節"),
        ("|不正脈|です", "不整脈"),
        ("|オメブラゾール|を飲む", "オメプラゾール"),
        ("えー|アスビリン|です", "アスピリン"),
        ("|ハモチジン|を飲む", "ファモチジン"),
        ("|福部|長音波の検査", "腹部"),
        ("|プレドにゾロン|を飲む", "プレドニゾロン"),
        ("|かてーテル|を入れる", "カテーテル"),
        ("|腸音波検査|です", "超音波検査"),
        ("|像ACT|を撮る", "造影CT"),
        ("|風|をひく", "風邪"),
        ("|2型糖尿秒|です", "2型糖尿病"),
    ],
)
def test_a_character_that_stands_for_its_sound_is_fair_game(marked, term):
    assert outcome(marked, term) == "apply"


@pytest.mark.parametrize(
    ("marked", "term", "expected"),
    [
        ("|ロキソ|を飲む", "ロキソニン", "apply"),
        ("|しんでんず|を取る", "心電図", "apply"),
        ("|けいれん|がある", "痙攣", "apply"),
        ("|タキソテール|の点滴", "タキソール", "suggest"),
        ("|心臓病|です", "腎臓病", "keep"),
        ("|サクシン注|を打つ", "サクシゾン注", "suggest"),
        ("|亜鉛華軟膏|を塗る", "白色軟膏", "suggest"),
        ("|あまりーる|を飲む", "アルマール", "suggest"),
        ("|ミヤBM|を飲む", "ミヤビーエム", "apply"),
        ("朝に|2畳|飲む", "2錠", "apply"),
        ("1|2畳|です", "2錠", "keep"),
        ("|欲感さん|を飲む", "抑肝散", "apply"),
        ("|ヘモグロビンA1C|の値", "HbA1c", "apply"),
        ("|新城先生|です", "新庄先生", "apply"),
        ("|花竹|さんです", "鼻茸", "keep"),
    ],
)
def test_entries_by_hand(marked, term, expected):
    assert outcome(marked, term, by_hand=True) == expected


@pytest.mark.parametrize(
    ("marked", "term"),
    [
        ("|高乳酸血症|です", "高尿酸血症"),
        ("|低葉酸血症|です", "低尿酸血症"),
        ("|腓骨動脈|の閉塞", "尾骨動脈"),
        ("|胸骨炎|です", "頬骨炎"),
    ],
)
def test_a_well_formed_term_is_never_rewritten_though_no_list_has_it(marked, term):
    heard = marked.split("|")[1]
    assert outcome(marked, term, unlisted=[heard[a:b] for a in range(3) for b in range(a + 2, 6)]) != "apply"


def test_an_ordinary_word_must_be_clinical_or_beside_a_term():
    assert outcome("経過は|両行|です", "良好", is_term=False, word_lift=1) == "apply"
    assert outcome("救急車を|読ん|で", "呼ん", is_term=False) == "keep"
    assert outcome("リンパ節|周位|に", "周囲", is_term=False) == "apply"


def test_another_subject_is_left_alone():
    assert outcome("|同期|と飲む", "動悸") == "apply"
    assert outcome("|同期|と飲む", "動悸", most_clinical_word=0) == "suggest"


def test_an_institution_keeps_its_name():
    assert outcome("|瀬戸|薬局です", "舌図", "ゼツズ") != "apply"
    assert outcome("|長材薬局|です", "調剤薬局") == "apply"


def test_a_real_word_stays_beside_its_homophone():
    assert outcome("膀胱の傷は|暴行|によるものです", "膀胱", is_plain_text=True) == "suggest"


@pytest.mark.parametrize(
    "text", ["膀胱の検査をしました。\n暴行を受けたそうです。", "動悸はありません。\n動機があります。"]
)
def test_a_right_word_stays_a_line_after_its_homophone(corrector, text):
    assert corrector.correct(text).text == text


def test_a_polite_prefix_makes_a_word_of_one_kanji(corrector):
    assert Sentence("ご恩があります", corrector.lexicon).is_made_of_words(0, 2)
    assert not Sentence("後恩があります", corrector.lexicon).is_made_of_words(0, 2)


def test_a_protected_word_stays_inside_a_longer_span():
    assert outcome("|熱性経連|です", "熱性痙攣") == "apply"
    assert outcome("|熱性経連|です", "熱性痙攣", protected=["経連"]) == "keep"
