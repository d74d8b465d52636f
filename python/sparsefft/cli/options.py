# SPDX-License-Identifier: GPL-3.0-or-later
"""The engine's options as flags. Their defaults and limits stay in the engine."""

from __future__ import annotations

import argparse
from enum import Enum

from .. import MultiGPUConfig
from .messages import WrongCall
from .quantities import decibels, number, numbers

# `normalization` has no flag: it scales only `values`, which no output holds.
_MEANINGS = {
    "sparsity": "the most lines reported for a chunk",
    "min_snr_db": "the weakest line to find, in dB over the total noise power",
    "min_burst": "the shortest burst that must be seen, in samples; 0: the whole chunk",
    "max_drift_bins": "how far a line may move during a chunk, in bins; 0: lines are steady",
    "dynamic_range_db": "how far a signal may stand over the noise; less finds weaker lines",
    "chunk_overlap": "samples that consecutive chunks share",
    "algorithm": "how the chunks are solved",
    "backend": "the kind of device to use; auto: cores and GPUs, by their measured speed",
    "max_devices": "the most devices to use; 0: all",
    "device_ids": "the devices to use, as in 0,1,1000: see the command `devices`",
    "distribution": "what sets each device's share",
    "manual_ratios": "one share for each device under `manual`, as in 3,1",
    "enable_load_balancing": "an idle device takes work that waits for a busy one",
    "min_signal_size": "a shorter single signal is never split; streams spread regardless",
    "device_timeout_ms": "a task this late moves to another device",
    "enable_double_precision": "compute in float64",
    "random_seed": "the same seed gives the same results; auto then keeps to the GPUs, if any",
    "batch_size": "the most chunks that go to a device together",
    "max_streams": "CUDA streams for each GPU",
    "max_tasks": "waiting tasks that start a further stream of a busy GPU",
    "strategy": "whether a device's streams are served in turn, or one after another",
    "max_memory_mb": "the most MiB used on each GPU",
    "pool_size_mb": "the most MiB that each GPU keeps for reuse",
    "enable_coalescing": "one transfer each way for a batch on a GPU",
    "use_unified_memory": "managed memory on a GPU",
    "threads_per_block": "CUDA threads in a block",
    "tile_size": "points that a CUDA block handles in the frame kernels",
    "use_shared_memory": "a GPU's line search works in shared memory",
    "use_fast_math": "a GPU's fast float32 sine and cosine",
}
_DEFAULT_TEXTS = {
    "device_ids": "those of --backend",
    "manual_ratios": "none",
    "max_memory_mb": "half of what is free",
    "random_seed": "a new one each run",
}


def add_engine_flags(parser: argparse.ArgumentParser, **default_texts: str) -> None:
    group = parser.add_argument_group("engine options")
    defaults = MultiGPUConfig()
    for name, meaning in _MEANINGS.items():
        flag, default = "--" + name.replace("_", "-"), getattr(defaults, name)
        text = f"{meaning} (default: {(_DEFAULT_TEXTS | default_texts).get(name, default)})"
        if isinstance(default, bool):
            group.add_argument(flag, action=argparse.BooleanOptionalAction, help=text)
        elif isinstance(default, list):
            group.add_argument(flag, type=numbers, metavar="N,N,...", help=text)
        elif isinstance(default, Enum):
            choices = [member.value for member in type(default)]
            group.add_argument(flag, choices=choices, help=text)
        elif name.endswith("_db"):
            group.add_argument(flag, type=decibels, metavar="DB", help=text)
        else:
            group.add_argument(flag, type=number, metavar="N", help=text)


def config_from(arguments: argparse.Namespace) -> MultiGPUConfig:
    """Also checks `--fft-size`, so that no file is touched on a wrong call."""
    given = {name: getattr(arguments, name) for name in _MEANINGS}
    try:
        config = MultiGPUConfig(**{k: v for k, v in given.items() if v is not None})
        if arguments.fft_size is not None:
            config.validate(arguments.fft_size)
    except ValueError as error:
        raise WrongCall(str(error)) from error
    return config
