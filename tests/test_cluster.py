"""A real local Ray cluster."""

import contextlib
import os
import time
from pathlib import Path

import psutil
from conftest import finish, heard_lines, start

from asrfix.dictionary.dictfile import read_dictionary

# Ray then counts one GPU that torch cannot use, as it does on Apple Silicon.
WITH_A_GPU = {"RAY_OVERRIDE_RESOURCES": '{"GPU": 1, "CPU": 2}'}


def outputs(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("*.txt")}


def workers_of(process):
    children = psutil.Process(process.pid).children(recursive=True)
    return [child for child in children if child.is_running() and "MapWorker" in " ".join(child.cmdline()[:1])]


def test_two_workers_give_the_single_process_output_though_one_is_killed():
    lines = heard_lines()
    Path("calls").mkdir()
    for i in range(8):
        # Blank lines make each file large enough to be a task of its own.
        Path(f"calls/{i}.txt").write_text("\n".join(lines[i * 100 :][:25]) + "\n" * 8192, "utf-8")
    assert finish("correct", "calls", "-o", "single", "--report", "single.jsonl")[0] == 0

    with start(
        "correct", "calls", "-o", "ray", "--report", "ray.jsonl", "--ray", env=os.environ | WITH_A_GPU
    ) as process:
        while process.poll() is None and not outputs("ray"):
            time.sleep(0.05)
        workers = workers_of(process)
        assert len(workers) >= 2 and len(outputs("ray")) < 8
        workers[0].kill()
        out, err = process.communicate(timeout=600)
    assert (process.returncode, out) == (0, b""), err.decode()
    assert outputs("ray") == outputs("single") != outputs("calls")
    assert Path("ray.jsonl").read_bytes() == Path("single.jsonl").read_bytes()

    Path("ray/3.txt").unlink()
    assert "1 corrected, 7 already done" in finish("correct", "calls", "-o", "ray", "--report", "ray.jsonl", "--ray")[2]
    assert outputs("ray") == outputs("single") and not any(Path().glob(".*"))
    assert sorted(Path("ray.jsonl").read_bytes().splitlines()) == sorted(Path("single.jsonl").read_bytes().splitlines())
    assert "0 corrected, 8 already done" in finish("correct", "calls", "-o", "ray", "--ray")[2]


def test_mining_on_the_cluster_gives_the_same_dictionary():
    Path("terms.txt").write_text("痙攣\n心電図\n蜂窩織炎\n", "utf-8")
    command, workers = ("build-dict", "terms.txt", "--model", "tiny", "--takes", "2", "-o"), 0
    assert finish(*command, "single.txt")[0] == 0
    with start(*command, "ray.txt", "--ray", env=os.environ | WITH_A_GPU) as process:
        while process.poll() is None and workers < 2:
            with contextlib.suppress(psutil.Error):
                workers = len(workers_of(process))
            time.sleep(0.05)
        _, err = process.communicate(timeout=600)
    assert (process.returncode, workers) == (0, 2), err.decode()
    assert len(read_dictionary(Path("ray.txt"))) == 6
    assert Path("ray.txt").read_bytes() == Path("single.txt").read_bytes()
