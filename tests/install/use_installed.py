# SPDX-License-Identifier: GPL-3.0-or-later
"""Uses the copy under the prefix that is its argument, as the environment leads to it.

It needs no pytest and nothing else of the checkout, so it also runs on a bare system.
"""

import importlib
import inspect
import pkgutil
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from gnuradio import gr, sparsefft
from gnuradio.grc.core.platform import Platform

BLOCKS = {
    "afc",
    "analyzer",
    "burst_tagger",
    "canceller",
    "detector",
    "display",
    "follower",
    "logger",
    "sweeper",
    "tracker",
}


def output_of(*command, **options):
    return subprocess.check_output(command, text=True, timeout=120, **options)


def check_modules(prefix):
    for module in pkgutil.walk_packages(sparsefft.__path__, "gnuradio.sparsefft."):
        assert Path(importlib.import_module(module.name).__file__).is_relative_to(prefix)
    mapped = set(re.findall(r"/.*/lib[^/]*sparsefft.*", Path("/proc/self/maps").read_text()))
    assert [Path(library).is_relative_to(prefix) for library in mapped] == [True, True], mapped


def check_companion(prefix):
    settings = {"version": gr.version(), "prefs": gr.prefs()}
    if "install_prefix" in inspect.signature(Platform.Config).parameters:  # GNU Radio 3.10.12
        settings["install_prefix"] = gr.prefix()
    companion = Platform(**settings)
    companion.build_library()
    listed = [block for block in companion.blocks.values() if block.category == ["Sparse FFT"]]
    assert {block.key.removeprefix("sparsefft_") for block in listed} == BLOCKS
    assert all(Path(block.loaded_from).is_relative_to(prefix) for block in listed)


def check_flowgraph(prefix):
    with tempfile.TemporaryDirectory() as folder:
        example = prefix / "share/gnuradio/examples/sparsefft/two_tones.grc"
        output_of("grcc", "--output", folder, example)
        printed = output_of(sys.executable, "two_tones.py", cwd=folder)
    chunks = [found.split() for found in re.findall(r"\(frequencies \. #\[(.*?)\]", printed)]
    np.testing.assert_allclose(
        np.array(chunks, float), [[433.125e6, 432.6875e6]] * 4, rtol=0, atol=2
    )


if __name__ == "__main__":
    prefix = Path(sys.argv[1]).resolve()
    check_modules(prefix)
    check_companion(prefix)
    check_flowgraph(prefix)
    assert "CPU core" in output_of("gr_sparsefft", "devices")
    print(
        f"{prefix}: GNU Radio {gr.version()} lists the blocks, and a flowgraph finds its tones"
    )
