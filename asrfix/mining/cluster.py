"""Mining on a Ray cluster."""

import functools
from collections.abc import Callable, Iterator, Sequence

from asrfix.cluster import map_on_cluster
from asrfix.mining.build import Batch, Harvest, Miner, MiningOptions
from asrfix.speech.recognisers import load_recogniser
from asrfix.speech.voices import Voice, load_voices


def _start_miner(options: MiningOptions, voices: Sequence[str]) -> Callable[[Batch], Harvest]:
    return Miner(options, load_voices(voices), load_recogniser(options.engine, options.model, threads=1)).mine


def mine_on_ray(
    batches: list[Batch], options: MiningOptions, voices: Sequence[Voice], address: str
) -> Iterator[Harvest]:
    start = functools.partial(_start_miner, options, [voice.name for voice in voices])
    return (harvest for _, harvest in map_on_cluster(start, batches, address))
