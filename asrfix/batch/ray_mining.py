"""Mining on a Ray cluster."""

import functools
from collections.abc import Callable, Iterator, Sequence

from asrfix.batch.cluster import map_on_cluster
from asrfix.errors import AsrfixError
from asrfix.mining.build import Batch, Harvest, Miner, MiningOptions
from asrfix.speech.checkpoints import weights_digest
from asrfix.speech.recognisers import load_recogniser
from asrfix.speech.voices import Voice, load_voices


def _start_miner(options: MiningOptions, voices: Sequence[str], weights: str) -> Callable[[Batch], Harvest]:
    if weights_digest(options.model) != weights:
        raise AsrfixError(f"A worker has other weights for {options.model}. Give every machine the same model.")
    return Miner(load_voices(voices), load_recogniser(options.engine, options.model, threads=1)).mine


def mine_on_ray(
    batches: list[Batch], options: MiningOptions, voices: Sequence[Voice], address: str
) -> Iterator[Harvest]:
    start = functools.partial(_start_miner, options, [voice.name for voice in voices], weights_digest(options.model))
    return (harvest for _, harvest in map_on_cluster(start, batches, address, on_gpus=False))
