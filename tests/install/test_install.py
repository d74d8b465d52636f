# SPDX-License-Identifier: GPL-3.0-or-later
"""`cmake --install`, used from outside the checkout."""

import os
import sys
from pathlib import Path

from tests.support.commands import ROOT, run


def test_an_installed_block_runs_in_a_companion_flowgraph(tmp_path):
    prefix = tmp_path / "prefix"
    run("cmake", "--install", os.environ["SPARSEFFT_BUILD_DIR"], "--prefix", prefix)
    (package,) = prefix.glob("lib/**/gnuradio/sparsefft")
    installed = {
        "cwd": tmp_path,
        "env": {
            "HOME": str(tmp_path),
            "PATH": f"{prefix}/bin:{Path(sys.executable).parent}:{os.defpath}",
            "PYTHONPATH": str(package.parents[1]),
            "GRC_BLOCKS_PATH": str(prefix / "share/gnuradio/grc/blocks"),
        },
    }

    run("grcc", "--output", tmp_path, ROOT / "examples/two_tones.grc", **installed)
    assert run(sys.executable, "two_tones.py", **installed).stdout.count("(power_db") == 4
    assert "CPU core" in run("gr_sparsefft", "devices", **installed).stdout
    libraries = run("ldd", *package.glob("*.so"), **installed).stdout.splitlines()
    assert [str(prefix) in line for line in libraries if "sparsefft" in line] == [True, True]
    assert (prefix / "include/gnuradio/sparsefft/engine/result.h").is_file()
