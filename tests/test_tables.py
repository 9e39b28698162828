"""Tables and encodings, as spreadsheets and other programs save them."""

import io

import openpyxl
import pytest
from reading import replaced, utterances_of

from asrfix.errors import AsrfixError
from asrfix.io.files import decode

ROWS = [["受付番号", "氏名", "相談内容"], ["1", "山田 花子", "熱があります。"], ["2", "佐藤 一", "はい"]]


def workbook(*sheets):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(stream)
    return stream.getvalue()


@pytest.mark.parametrize("above", [[], [["4月の相談記録です。"], []]])
@pytest.mark.parametrize("delimiter", [",", "\t", ";", None])
def test_the_only_column_of_speech_needs_no_name(above, delimiter):
    text = "".join(f"{(delimiter or ',').join(row)}\r\n" for row in above + ROWS)
    data, form = (text.encode("cp932"), "csv") if delimiter else (workbook(above + ROWS), "xlsx")
    assert [u.text for u in utterances_of(data, form)] == ["熱があります。", "はい"]
    assert replaced(data, form, "咳", "熱")[1] == ["The speech was taken from “相談内容”."]


def test_a_sheet_with_text_keeps_the_others_out():
    data = workbook([["メモ"], ["至急です。"]], [["text"], ["熱です。"]])
    assert [u.text for u in utterances_of(data, "xlsx")] == ["熱です。"]


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        ("質問,回答\n熱はありますか,あります\n", "", "several columns hold speech: 質問, 回答"),
        ("受付番号,相談内容\n1,熱です\n", "本文", "The columns are: 受付番号, 相談内容."),
        ("山田花子,発熱\n佐藤一,咳です\n", "", "No row looks like a header"),
        ("患者,はい\n患者,熱です\n", "", "No row looks like a header"),
    ],
)
def test_a_message_names_the_columns_and_no_patient(text, column, message):
    with pytest.raises(AsrfixError, match=message):
        utterances_of(text, "csv", column=column)


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ('start,end,text\n1500,4000,"「\\"熱\\"」です"\n', (1.5, 4)),
        ('start,end,speaker,text\n1500,4000,1,"熱です"\n', (1.5, 4)),
        ("start,end,text\n1500,1504,熱があります\n", (1500, 1504)),
        ("start,end,text\n1.5,4.0,熱です\n", (1.5, 4)),
        ("start\tend\ttext\n1500\t4000\t熱です\n", (1.5, 4)),
        ("時刻,text\n01:02:03,熱です\n", (3723, None)),
    ],
)
def test_times(text, seconds):
    assert [u.seconds for u in utterances_of(text, "csv")] == [seconds]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp932", "euc_jp", "utf-16"])
@pytest.mark.parametrize("text", ["喘息\n浮腫\n", "褥瘡", "めまい\n", "CT\n", "血圧は１２０です。"])
def test_a_short_text_in_any_encoding(text, encoding):
    assert decode(text.encode(encoding), "a").text == text


@pytest.mark.parametrize(
    ("encoding", "fault"), [("utf-8", b"\xe7\x86"), ("utf-8", b"\xff"), ("utf-8", b"\x00"), ("cp932", b"\x82")]
)
@pytest.mark.parametrize(("form", "before"), [("srt", 3), ("txt", 3), ("txt", 3000)])
def test_a_fault_is_refused_with_its_line(encoding, fault, form, before):
    line = "熱があります。\r\n".encode(encoding)
    with pytest.raises(AsrfixError, match=f"line {before + 1} is not text"):
        utterances_of(line * before + fault + b"\r\n" + line, form)
