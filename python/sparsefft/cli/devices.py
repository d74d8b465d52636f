# SPDX-License-Identifier: GPL-3.0-or-later
"""gr_sparsefft devices"""

import argparse

from .. import MultiGPUSparseFFT

SUMMARY = "list the devices that can run transforms"

_ROW = "{:>5}  {:<8} {:<24} {:>12}  {}"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none."""


def run(arguments: argparse.Namespace) -> None:
    print(_ROW.format("id", "backend", "name", "memory (GiB)", "available"))
    for device in MultiGPUSparseFFT().get_devices():
        print(
            _ROW.format(
                device.device_id,
                device.backend,
                device.device_name,
                f"{device.memory_total / 2**30:.1f}",
                "yes" if device.is_available else "no",
            )
        )
