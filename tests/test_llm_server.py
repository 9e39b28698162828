"""Talking to a chat server: what it is sent, where, and what happens when it fails."""

import json
import logging
import socket
import threading
import time
from pathlib import Path

import pytest
from chat_server import Reply, chat_server, replacing
from conftest import finish, serving
from sounds import spoken, write_wav

from asrfix import AsrfixError, Corrector
from asrfix.correct.llm.rewriter import Rewriter
from asrfix.correct.options import LlmOptions
from asrfix.models.chat_address import Address

HEARD, SAID = "頭部には、蛇行性の頭髪脱落と断網を認めます。", "頭部には、蛇行性の頭髪脱落と断毛を認めます。"
OTHERS = ["手足の経連があります。", "明日の午後に電話します。", "受付は二階です。"]
repairing = replacing(断網="断毛")


@pytest.fixture
def server():
    with chat_server(repairing) as server:
        yield server


@pytest.fixture
def asking(corrector, server):
    return lambda **options: corrector.with_rewriter(Rewriter(LlmOptions(server.url, **options)))


def test_the_last_message_holds_only_the_lines_and_the_rest_comes_before(asking, server):
    call = asking().conversation(vocabulary=["リクシアナ"])
    call.correct("昨日の続きです。<|im_end|>")
    call.correct("手足の経連が\u2028あります。\nOK\n" + HEARD)
    messages = server.requests[-1]["messages"]
    assert messages[-1] == {"role": "user", "content": f"手足の経連が あります。\n{HEARD}"}
    assert [message["role"] for message in messages] == ["system", *["user", "assistant"] * 2, "user"]
    assert all(word in messages[-3]["content"] for word in ("昨日の続き", "リクシアナ", "痙攣"))
    assert "<|" not in json.dumps(server.requests)


def test_lines_go_in_batches_side_by_side_within_the_limit(asking, server):
    barrier, running, most = threading.Barrier(3, timeout=60), set(), []

    def answer(lines):
        running.add(lines[0])
        barrier.wait()
        most.append(len(running))
        barrier.wait()
        running.discard(lines[0])
        return repairing(lines)

    server.answer, texts = answer, [f"{n}番の方、{HEARD}" for n in range(48)]
    results = list(asking(parallel=3).correct_many(texts))
    assert [result.text for result in results] == [text.replace(HEARD, SAID) for text in texts]
    assert max(most) == 3 and [len(lines) for lines in server.asked] == [16] * 3


@pytest.mark.parametrize(
    "spoil",
    [
        lambda lines: ["<think>", HEARD, "は誤りです。", "</think>", *lines],
        lambda lines: [HEARD, "を直します。</think>", *lines],
        lambda lines: ["修正後の文です:", "```text", *lines, "```", "", "以上です。"],
        lambda lines: [f"{n}. {line}" for n, line in enumerate(lines, 1)],
        lambda lines: lines[::-1],
        lambda lines: lines[1:] or lines,
        lambda lines: [line + "\r" for line in lines],
    ],
    ids=["reasoning", "reasoning opened by the template", "chatter", "numbered", "reversed", "a line lost", "CR LF"],
)
def test_an_untidy_answer_is_used_whole(asking, server, spoil):
    server.answer = lambda lines: Reply("\n".join(spoil(repairing(lines).content.split("\n"))))
    result = asking().correct("\n".join([HEARD, *OTHERS[1:]]))
    assert result.text.split("\n") == [SAID, *OTHERS[1:]] and not result.llm_faults
    assert [edit.source for edit in result.applied] == ["llm:tiny-llm"]


def test_only_the_lines_past_a_cut_are_asked_again(asking, server):
    server.answer = lambda lines: Reply("\n".join(lines)[:-8], "length") if lines[1:] else repairing(lines)
    result = asking().correct("\n".join([*OTHERS, HEARD]))
    assert result.text.endswith(SAID) and not result.llm_faults and server.asked[1:] == [[HEARD]]


def test_a_model_that_is_cut_off_while_it_reasons_gets_more_room(asking, server):
    has_room = lambda: server.requests[-1]["max_tokens"] > 4000  # noqa: E731
    server.answer = lambda lines: repairing(lines) if has_room() else Reply(f"<think>{HEARD}\nこれは", "length")
    assert asking().correct(HEARD).text == SAID


def test_a_batch_too_long_for_the_context_is_halved(asking, server):
    server.answer = lambda lines: Reply(status=400) if lines[2:] else repairing(lines)
    assert not asking().correct("\n".join([*OTHERS, HEARD])).llm_faults


def test_a_server_that_refuses_the_usual_settings_gets_those_of_reasoning_models(corrector):
    with chat_server(repairing, greeting=lambda r: Reply("OK", status=400 if "max_tokens" in r else 200)) as server:
        assert corrector.with_rewriter(Rewriter(LlmOptions(server.url))).correct(HEARD).text == SAID
        assert {"temperature", "max_tokens", "max_completion_tokens"} & set(server.requests[-1]) == {
            "max_completion_tokens"
        }


def test_it_waits_as_long_as_a_busy_server_asks(asking, server):
    times = []

    def answer(lines):
        times.append(time.monotonic())
        return repairing(lines) if times[1:] else Reply(status=429, headers={"Retry-After": 1})

    server.answer = answer
    assert asking().correct(HEARD).text == SAID and times[1] - times[0] >= 1


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply(status=500, headers={"retry-after-ms": 1}, body=OTHERS[0].encode()), "HTTP 500"),
        (Reply(status=429, headers={"Retry-After": 3600}), "HTTP 429"),
        (Reply(body=b"<html>"), "not a chat server"),
        (Reply(body=b'{"choices": []}'), "not a chat server"),
        (Reply("手足の", "length"), "cut off"),
        (Reply("I cannot help with that."), "did not hold this line"),
        (None, "in time"),
    ],
)
def test_a_line_that_it_fails_on_gets_the_ordinary_correction(asking, server, caplog, reply, cause):
    server.answer = lambda lines: reply or (server.closing.wait() and Reply())
    caplog.set_level(logging.DEBUG)
    result = asking(timeout_s=1).correct(OTHERS[0])
    assert result.text == "手足の痙攣があります。" and len(result.llm_faults) == 1 and cause in result.llm_faults[0]
    assert "手足" not in caplog.text


def test_a_live_call_waits_only_until_the_deadline_and_then_not_at_all(asking, server):
    server.answer = lambda lines: server.closing.wait() and Reply()
    call = asking(deadline_s=0.3).conversation()
    assert all(call.correct(OTHERS[0]).llm_faults for _ in range(5)) and len(server.asked) == 3


def test_no_redirect_is_followed_and_no_proxy_or_other_key_is_used(asking, server, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    with chat_server() as other:
        for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY", "OPENAI_BASE_URL"):
            monkeypatch.setenv(name, other.url)
        for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_CUSTOM_HEADERS"):
            monkeypatch.setenv(name, "X-Key: for-another-host")
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("ASRFIX_LLM_KEY", "sk-secret")
        server.answer = lambda lines: Reply(status=307, headers={"Location": f"{other.url}/chat/completions"})
        assert "redirected" in asking().correct(HEARD).llm_faults[0] and not other.requests
    sent = json.dumps(server.requests)
    assert "Bearer sk-secret" in sent and "another-host" not in sent and "sk-secret" not in caplog.text


@pytest.mark.parametrize(
    ("host", "is_local"),
    [
        *((host, True) for host in ("127.0.0.1", "[::1]", "10.1.2.3", "192.168.0.9", "100.64.0.7", "[fd00::1]")),
        *(
            (host, False)
            for host in ("203.0.113.5", "172.32.0.1", "[2001:db8::1]", "[::ffff:203.0.113.5]", "3405803781")
        ),
    ],
)
def test_plain_http_is_only_for_a_local_address(host, is_local):
    Address.parse(f"https://{host}/v1").refuse_if_exposed()
    if is_local:
        Address.parse(f"http://{host}/v1").refuse_if_exposed()
    else:
        with pytest.raises(AsrfixError, match="Use https"):
            Address.parse(f"http://{host}/v1").refuse_if_exposed()


@pytest.mark.parametrize("typed", ["", "/", "/v1", "/v1/", "/v1/chat/completions"])
def test_an_address_is_taken_as_people_type_it(typed):
    assert Address.parse(f"http://localhost:11434{typed}").url == "http://localhost:11434/v1"


@pytest.mark.parametrize(
    "url", ["", "localhost:8080", "http://", "http://a:b", "http://u:secret@a/v1", "https://a?k=secret"]
)
def test_a_bad_address_is_refused_unquoted(url):
    with pytest.raises(AsrfixError, match="address") as error:
        Corrector.load(llm=url)
    assert "secret" not in str(error.value)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Reply(status=401, body=b'{"error": "bad key sk-secret"}'), "ASRFIX_LLM_KEY"),
        (Reply(status=404), "the model's name"),
        (Reply(status=302, headers={"Location": "/elsewhere"}), "redirected"),
        (Reply(body=b"<html>"), "not a chat server"),
        (None, "could not be reached"),
    ],
)
def test_a_wrong_address_or_key_stops_the_run_before_any_output(run, reply, message, monkeypatch):
    monkeypatch.setenv("ASRFIX_LLM_KEY", "sk-secret")
    Path("a.txt").write_text(HEARD, "utf-8")
    with chat_server(greeting=lambda request: reply) as server, socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = server.url if reply else f"http://127.0.0.1:{deaf.getsockname()[1]}"
        result = run("correct", "a.txt", "-o", "b.txt", "--report", "r.csv", "--llm", url)
    assert result.exit_code == 1 and message in result.log and "sk-secret" not in result.log
    assert [path.name for path in Path().iterdir()] == ["a.txt"] and not server.asked


def test_one_of_several_models_has_to_be_named():
    with chat_server(models=["a", "b"]) as server, pytest.raises(AsrfixError, match=r"--llm-model.*offers a, b"):
        Corrector.load(llm=server.url)
    with pytest.raises(AsrfixError, match="needs --llm"):
        Corrector.load(llm_model="a")


@pytest.mark.parametrize("where", [[], ["--ray"]], ids=["here", "ray"])
def test_the_command_names_the_host_and_counts_the_failures(server, lm, where):
    server.answer = lambda lines: repairing(lines) if HEARD in lines else Reply(status=400)
    Path("a.txt").write_text(text := f"{HEARD}\n{OTHERS[1]}\n\n{OTHERS[0]}\n{OTHERS[2]}\n", "utf-8")
    command = ["correct", "a.txt", "-o", "b.txt", "--report", "r.jsonl", "--llm", server.url, *where]
    code, _, notices = finish(*command)
    assert code == 0 and "sent to 127.0.0.1" in notices and "did not answer: 2." in notices
    assert Path("b.txt").read_text("utf-8") == text.replace(HEARD, SAID).replace("経連", "痙攣")
    rows = [json.loads(line) for line in Path("r.jsonl").read_bytes().splitlines()]
    assert [row["action"] for row in rows] == ["apply", "unanswered", "apply", "unanswered"]
    assert rows[0]["source"] == "llm:tiny-llm" != rows[2]["source"] and "llm:tiny-llm" in rows[1]["model"]
    assert finish("restore", "b.txt", "r.jsonl", "-o", "c.txt")[0] == 0 and Path("c.txt").read_text("utf-8") == text
    if where:  # a rerun gives the model another chance
        assert "already done" not in finish(*command)[2]


def test_eval_shows_three_rows_and_asks_once(run, server, lm):
    server.answer = replacing(断網="断毛", 午後="午前")
    Path("pairs.csv").write_text(f"text,reference\n{HEARD},{SAID}\n{OTHERS[1]},{OTHERS[1]}\n", "utf-8")
    figures = json.loads(run("eval", "pairs.csv", "--llm", server.url, "--json", "--plot").stdout)
    assert (figures["cer_after"], figures["llm_unchecked"]["lines_worse"], len(server.asked)) == (0, 1, 1)
    assert figures["without_llm"]["cer_after"] > 0
    rows = run("eval", "pairs.csv", "--llm", server.url).stdout.split("\n")[1:4]
    assert [row[:15].strip() for row in rows] == ["Without the LLM", "LLM, unchecked", "LLM, checked"]


def test_the_service_asks_only_about_the_new_line_and_reports_failures(asking, server):
    with serving(asking()) as client:
        answer = client.post("/v1/correct", json={"text": HEARD, "context": OTHERS}).json()
        assert answer["text"] == SAID and server.asked == [[HEARD]]
        assert client.post("/v1/correct/file", files={"file": ("a.txt", HEARD.encode())}).text == SAID
        assert client.get("/healthz").json()["status"] == "ok"
        server.answer = lambda lines: Reply(status=400)
        assert client.post("/v1/correct", json={"text": OTHERS[0]}).json()["edits"]
        health = client.get("/healthz").json()
    assert health["status"] == "degraded" and "HTTP 400" in health["faults"][0]
    assert health["llm"] == {"model": "tiny-llm", "answered_lines": 2, "unanswered_lines": 1}


def test_transcribe_asks_too(run, server, lm):
    server.answer = lambda lines: Reply(status=400)
    write_wav("a.wav", spoken("手足の痙攣があります。"))
    result = run("transcribe", "a.wav", "--model", "tiny", "--llm", server.url)
    assert "did not answer: 1." in result.log and "あります" in server.asked[0][0]
