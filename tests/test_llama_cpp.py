"""A real llama.cpp server, with a real model that knows no Japanese."""

import json
import socket
import subprocess
from pathlib import Path

import httpx
import pytest
from conftest import finish, wait_for

from asrfix import AsrfixError
from asrfix.correct.llm.rewriter import Rewriter
from asrfix.correct.options import LlmOptions
from asrfix.models.hub import model_folder

pytestmark = pytest.mark.llama_cpp

MODEL, KEY = "HuggingFaceTB/SmolLM2-135M-Instruct", "sesame"
DATA = Path(__file__).parent / "accuracy"


def write_gguf(source, target):
    """llama.cpp's own converter is in no package."""
    import gguf
    from safetensors.torch import load_file

    config, tokenizer, settings = (
        json.loads((source / f"{name}.json").read_bytes()) for name in ("config", "tokenizer", "tokenizer_config")
    )
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    tokens = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_chat_template(settings["chat_template"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    half_head = config["hidden_size"] // config["num_attention_heads"] // 2
    for name, tensor in load_file(source / "model.safetensors").items():
        array = tensor.float().numpy()
        if "q_proj" in name or "k_proj" in name:  # llama.cpp rotates neighbours, and transformers the two halves
            array = array.reshape(-1, 2, half_head, array.shape[1]).swapaxes(1, 2).reshape(array.shape)
        kind = gguf.GGMLQuantizationType.Q8_0 if array.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(names.get_name(name, (".weight",)), gguf.quantize(array, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    write_gguf(model_folder(MODEL), model := tmp_path_factory.mktemp("llama") / "smol.gguf")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = ["llama-server", "-m", model, "--port", str(port), "--api-key", KEY, "-np", "4", "-c", "16384"]

    def is_ready():
        assert server.poll() is None
        try:
            return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
        except httpx.TransportError:
            return False

    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
        try:
            wait_for(is_ready)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("ASRFIX_LLM_KEY", KEY)


def test_the_model_works_and_a_cut_off_answer_is_known(url):
    from asrfix.models.chat import Chat

    chat = Chat(url, None, timeout_s=120)
    question = [{"role": "user", "content": "What is the capital of France?"}]
    assert "Paris" in chat.run(chat.reply(question, 60)).text and chat.run(chat.reply(question, 2)).is_cut_off


def test_a_wrong_key_is_found_at_the_start(url, monkeypatch):
    monkeypatch.setenv("ASRFIX_LLM_KEY", "wrong")
    with pytest.raises(AsrfixError, match="ASRFIX_LLM_KEY"):
        Rewriter(LlmOptions(url))


def test_a_live_call_does_not_wait_for_it(url, corrector):
    call = corrector.with_rewriter(Rewriter(LlmOptions(url, deadline_s=0.05))).conversation()
    result = call.correct("手足の経連があります。")
    assert result.text == "手足の痙攣があります。" and "in time" in result.llm_faults[0]


def test_a_run_completes_and_harms_no_more_lines_than_without_it(url, lm):
    heard = [row.split("\t")[::-1] for row in (DATA / "heard.tsv").read_text("utf-8").splitlines() if "\t" in row]
    right = [[line, line] for line in (DATA / "right.txt").read_text("utf-8").splitlines() if not line.startswith("#")]
    pairs = (json.dumps({"text": text, "reference": said}) for text, said in heard[:10] + right[:22])
    Path("pairs.jsonl").write_text("\n".join(pairs), "utf-8")
    code, out, notices = finish("eval", "pairs.jsonl", "--llm", url, "--json")
    assert code == 0, notices
    figures = json.loads(out)
    assert figures["lines_worse"] <= figures["without_llm"]["lines_worse"]
    assert figures["cer_after"] <= figures["without_llm"]["cer_after"] < figures["cer_before"]
    assert figures["llm_unanswered_lines"] < figures["lines"] or figures["llm_unchecked"]["lines_worse"]
