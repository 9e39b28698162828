"""A real local Ray cluster."""

import time
from pathlib import Path

import psutil
from conftest import finish, start

from asrfix.correct.examples import shipped_examples
from asrfix.dictionary.dictfile import read_dictionary


def outputs(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("*.txt")}


def workers_of(process):
    children = psutil.Process(process.pid).children(recursive=True)
    return [child for child in children if child.is_running() and "MapWorker" in " ".join(child.cmdline()[:1])]


def test_two_workers_give_the_single_process_output_though_one_is_killed():
    lines = [line for example in shipped_examples() for line in example.heard]
    Path("calls").mkdir()
    for i in range(8):
        # Blank lines make each file large enough to be a task of its own.
        Path(f"calls/{i}.txt").write_text("\n".join(lines[i * 100 :][:25]) + "\n" * 8192, "utf-8")
    assert finish("correct", "calls", "-o", "single", "--report", "single.jsonl")[0] == 0

    with start("correct", "calls", "-o", "ray", "--report", "ray.jsonl", "--ray") as process:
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
    assert "1 corrected, 7 already done" in finish("correct", "calls", "-o", "ray", "--ray")[2]
    assert outputs("ray") == outputs("single")


def test_mining_on_the_cluster_gives_the_same_dictionary():
    Path("terms.txt").write_text("痙攣\n心電図\n蜂窩織炎\n", "utf-8")
    for name, options in (("single.txt", []), ("ray.txt", ["--ray"])):
        code, _, err = finish("build-dict", "terms.txt", "--model", "tiny", "--takes", "2", "-o", name, *options)
        assert code == 0, err
    assert len(read_dictionary(Path("ray.txt"))) == 6
    assert Path("ray.txt").read_bytes() == Path("single.txt").read_bytes()
