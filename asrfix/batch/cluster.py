"""Ray Data, for the commands that scale out. Nothing imports this unless --ray is given."""

import contextlib
import logging
import os
import pickle
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar
from unittest import mock

from asrfix.errors import AsrfixError, missing_extra
from asrfix.models.devices import torch_device

LOCAL = "local"

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")


class _Worker:
    def __init__(self, start: Callable[[], Callable[[Any], Any]]) -> None:
        self._start = start
        self._work: Callable[[Any], Any] | None = None

    def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
        try:
            self._work = self._work or self._start()
        except AsrfixError as error:  # passed back as a value, since Ray would bury it in a traceback
            return {"index": -1, "outcome": pickle.dumps(error)}
        return {"index": row["index"], "outcome": pickle.dumps(self._work(pickle.loads(row["task"])))}


def map_on_cluster(
    start: Callable[[], Callable[[Task], Outcome]], tasks: Sequence[Task], address: str, *, on_gpus: bool
) -> Iterator[tuple[int, Outcome]]:
    """Each task's index and outcome, in order. A worker calls `start` once, and then what it returns for each task."""
    # Ray prints its notices where the results go.
    with contextlib.redirect_stdout(sys.stderr), _cluster(address) as ray:
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        settings = ray.data.DataContext.get_current()
        settings.enable_progress_bars = settings.print_on_execution_start = False
        settings.execution_options.preserve_order = True
        gpus = _usable_gpus(ray) if on_gpus else 0
        workers = min(len(tasks), gpus or int(ray.cluster_resources()["CPU"]))
        rows = [{"index": i, "task": pickle.dumps(task)} for i, task in enumerate(tasks)]
        outcomes = ray.data.from_items(rows, override_num_blocks=len(rows)).map(
            _Worker,
            fn_constructor_args=(start,),
            compute=ray.data.ActorPoolStrategy(size=workers),
            num_cpus=0.9,  # Ray Data hangs when its actors take every CPU
            num_gpus=1 if gpus else 0,
        )
        for block in outcomes.iter_batches(batch_size=None, prefetch_batches=0):
            for index, pickled in zip(block["index"], block["outcome"], strict=True):
                if index < 0:
                    raise pickle.loads(pickled)
                yield int(index), pickle.loads(pickled)


@contextlib.contextmanager
def _cluster(address: str) -> Iterator[Any]:
    if address == LOCAL:
        # On Linux, Ray would look for its outside address and listen there, for anyone. It reads this when imported.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    try:
        import ray
        import ray.data
    except ImportError as error:
        raise missing_extra("--ray", "ray") from error
    try:
        # With no dashboard, all that this process does is ask the clouds' metadata services where it runs. No
        # setting stops that.
        with mock.patch("ray._private.node.Node.start_api_server"):
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False, include_dashboard=False)
    except (ConnectionError, ValueError, OSError) as error:
        raise AsrfixError(f"No Ray cluster answers at {address}. Check it, or give --ray no address.") from error
    try:
        yield ray
    finally:
        ray.shutdown()


def _usable_gpus(ray: Any) -> int:
    """Ray counts every GPU, Apple's too, and knows nothing of the workers' torch. So a worker is asked."""
    count = int(ray.cluster_resources().get("GPU", 0))
    return count if count and ray.get(ray.remote(num_cpus=0, num_gpus=1)(_torch_has_gpu).remote()) else 0


def _torch_has_gpu() -> bool:
    return torch_device("auto") != "cpu"
