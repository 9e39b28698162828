"""With its models on the machine, asrfix reaches nothing beyond loopback. strace sees native code and children too."""

import ipaddress
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from huggingface_hub import constants
from sounds import spoken, write_wav
from test_finetune import recordings

from asrfix.speech.conversion import ctranslate2_folder, openai_checkpoint

# In a network of its own, so that an attempt is seen and goes nowhere.
ISOLATED = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
TRACED = ["strace", "-f", "--seccomp-bpf", "-qq", "-e", "trace=connect,sendto,sendmsg,sendmmsg,bind", "-s", "0", "-o"]
ADDRESS = re.compile(r'^\d+ +(\w+)\(.*?_port=htons\((\d+)\).*?(?:inet_addr\(|AF_INET6, )"([^"]+)"', re.MULTILINE)
can_trace = all(map(shutil.which, ("unshare", "strace", "ip"))) and not subprocess.call([*ISOLATED, "true"])
pytestmark = pytest.mark.skipif(not can_trace, reason="needs strace, iproute2 and network namespaces")

PYTHON_API = """
import huggingface_hub.constants, asrfix
assert huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY
assert list(asrfix.Transcriber.load("tiny").transcribe("a.wav"))
"""
SERVICE = """
import re, subprocess, sys, httpx
with subprocess.Popen([sys.executable, *"-m asrfix serve --model tiny".split()], stderr=subprocess.PIPE) as server:
    try:
        next(line for line in server.stderr if b"Listening" in line)
        client = httpx.Client(base_url="http://127.0.0.1:8000/v1", trust_env=False, timeout=300)
        client.post("correct", json={"text": "経連"}).raise_for_status()
        client.post("audio/transcriptions", files={"file": open("a.wav", "rb")}).raise_for_status()
    finally:
        server.terminate()
"""
CALIBRATE = """
from asrfix.cli import main
from asrfix.correct import calibration
from asrfix.training import calibrate, out_of_fold
few = out_of_fold.shipped_passages()[::60]
out_of_fold.shipped_passages, calibrate.FOLDS = lambda: few, 1
calibration.Calibration.save = lambda *_: None
main()
"""


def reached(*arguments):
    """The addresses beyond loopback, and the name servers, that Python with these arguments sent to or listened on."""
    own = Path("user").resolve()
    # Libraries hold their reports back in CI, and the test's own import of asrfix has set the switches.
    environment = {k: v for k, v in os.environ.items() if not re.search(r"^CI$|TELEMETRY|USAGE_STATS|(?i:proxy)", k)}
    environment |= {"HOME": str(own), "XDG_CACHE_HOME": str(own), "HF_HUB_CACHE": constants.HF_HUB_CACHE}
    command = [*ISOLATED, *TRACED, "trace.log", sys.executable, *arguments]
    done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8", timeout=900)
    assert done.returncode == 0, done.stderr
    found = [f"device id in {path}" for path in own.rglob("deviceid*")]
    for call, port, host in ADDRESS.findall(Path("trace.log").read_text("ascii")):
        address = ipaddress.ip_address(host.removeprefix("::ffff:"))
        is_probe = call == "bind" and port == "0"  # for a free port
        if port == "53" or not (address.is_loopback or is_probe):
            found.append(f"{call} {host} {port}")
    return sorted(set(found))


@pytest.fixture(autouse=True)
def samples(lm, empty_folder):
    ctranslate2_folder("tiny")
    openai_checkpoint("tiny")
    write_wav("a.wav", spoken("手足の痙攣があります。"))
    Path("a.txt").write_text("手足の経連があります。\n", "utf-8")
    Path("terms.txt").write_text("痙攣\n", "utf-8")
    Path("pairs.csv").write_text("text,reference\n手足の経連,手足の痙攣\n", "utf-8")


def test_an_attempt_is_seen():
    program = "import socket; socket.socket().connect_ex(('192.0.2.1', 443))"
    assert reached("-c", program) == ["connect 192.0.2.1 443"]


@pytest.mark.parametrize(
    "commands",
    [
        "correct a.txt -o b.txt --report r.csv; restore b.txt r.csv -o c.txt",
        "correct a.txt -o b.txt --ray",
        "build-dict terms.txt --model tiny",
        "transcribe a.wav --model tiny",
        "transcribe a.wav --model tiny --engine openai-whisper --no-correct",
        "eval pairs.csv --plot",
        "dict add 経連 痙攣; dict check; dict learn pairs.csv; dict import terms.txt",
        "finetune clips -o tuned --model tiny --epochs 1",
    ],
)
def test_a_command_reaches_nothing(commands):
    recordings(Path("clips"), ["動悸です。", "痙攣です。"])
    for command in commands.split(";"):
        assert reached("-m", "asrfix", *command.split()) == []


@pytest.mark.parametrize(
    "program", [[PYTHON_API], [SERVICE], [CALIBRATE, "calibrate"]], ids=["api", "serve", "calibrate"]
)
def test_a_program_reaches_nothing(program):
    assert reached("-c", *program) == []
