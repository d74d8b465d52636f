# SPDX-License-Identifier: GPL-3.0-or-later
"""gr_sparsefft devices"""

import argparse

from .. import MultiGPUSparseFFT

SUMMARY = "list the devices that can run transforms, and say why a GPU is missing"

_ROW = "{:>5}  {:<8} {:<28} {:>10} {:>10} {:>10}  {}"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none."""


def run(arguments: argparse.Namespace) -> None:
    engine = MultiGPUSparseFFT()
    print(_ROW.format("id", "backend", "name", "capability", "GiB", "GiB free", "available"))
    for device in engine.get_devices():
        print(
            _ROW.format(
                device.device_id,
                device.backend,
                device.device_name,
                "{}.{}".format(*device.compute_capability) if device.backend == "cuda" else "",
                f"{device.memory_total / 2**30:.1f}",
                f"{device.memory_free / 2**30:.1f}",
                "yes" if device.is_available else "no",
            )
        )
    for problem in engine.get_gpu_problems():
        print(f"\nGPUs: {problem}")
