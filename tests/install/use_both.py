# SPDX-License-Identifier: GPL-3.0-or-later
"""pip's `sparsefft` and `gnuradio.sparsefft` in one process, imported in either order."""

import importlib
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

NAMES = ["sparsefft", "gnuradio.sparsefft"]


def check(names):
    samples = np.exp(0.2j * np.pi * np.arange(1 << 16))
    for package in [importlib.import_module(name) for name in names]:
        result = package.MultiGPUSparseFFT().sparse_fft(samples)
        assert type(pickle.loads(pickle.dumps(result))) is package.SparseFFTResult
        found = package.analyze(samples, sample_rate=1e3)
        np.testing.assert_allclose(found.signals["frequency"], [100], atol=0.01)
    engines = re.findall(r"/.*/libsparsefft.*engine.*", Path("/proc/self/maps").read_text())
    assert len(set(engines)) == 2, engines


if __name__ == "__main__":
    if len(sys.argv) > 1:
        check(sys.argv[1:])
    else:
        for order in (NAMES, NAMES[::-1]):
            subprocess.run([sys.executable, __file__, *order], check=True, timeout=120)
        print("sparsefft and gnuradio.sparsefft work side by side")
