# SPDX-License-Identifier: GPL-3.0-or-later
"""Uses what pip has installed in this interpreter's environment, which has no GNU Radio."""

import csv
import importlib
import importlib.metadata
import importlib.util
import pickle
import pkgutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import sparsefft

RATE, TONE_HZ, PACKET_HZ, PACKET_START = 250e3, 31e3, -60e3, 0.4


def scene():
    rng, time = np.random.default_rng(1), np.arange(1 << 18) / RATE
    symbols = rng.choice([-1, 1], len(time) // 50 + 1).repeat(50)[: len(time)]
    is_sent = (time >= PACKET_START) & (time < PACKET_START + 0.1)
    packet = is_sent * symbols * np.exp(2j * np.pi * PACKET_HZ * time)
    noise = rng.normal(0, 0.02, 2 * len(time)).view(complex)
    return (0.1 * (np.exp(2j * np.pi * TONE_HZ * time) + packet) + noise).astype(np.complex64)


def command(*words):
    program = Path(sys.executable).with_name("gr_sparsefft")
    return subprocess.check_output([program, *words], text=True, timeout=120)


def check_modules():
    assert importlib.util.find_spec("gnuradio") is importlib.util.find_spec("pmt") is None
    assert sparsefft.__version__ == importlib.metadata.version("gr-sparsefft")
    for module in pkgutil.walk_packages(sparsefft.__path__, "sparsefft."):
        assert Path(importlib.import_module(module.name).__file__).is_relative_to(sys.prefix)
    assert all(hasattr(sparsefft, name) for name in sparsefft.__all__)
    maps = Path("/proc/self/maps").read_text()
    assert "libgnuradio" not in maps
    assert "libvolk" not in maps


def check_python(samples):
    line = sparsefft.MultiGPUSparseFFT().sparse_fft(samples).frequencies[0]
    np.testing.assert_allclose(line * RATE, TONE_HZ, atol=1)
    found = pickle.loads(pickle.dumps(sparsefft.analyze(samples, sample_rate=RATE)))
    np.testing.assert_allclose(found.signals["frequency"], [TONE_HZ, PACKET_HZ], atol=1e3)
    np.testing.assert_allclose(found.signals["start"], [0, PACKET_START], atol=2e-3)
    assert found.spectra
    assert len(found.extract(found.signals["id"][1]).samples)


def check_command(samples):
    with tempfile.TemporaryDirectory() as folder:
        path, plot = Path(folder, "g001_433.92M_250k.cf32"), Path(folder, "a.png")
        samples.tofile(path)
        lines = command("analyze", path, "--csv", "-", "--plot", plot).splitlines()
        assert plot.read_bytes().startswith(b"\x89PNG")
    offsets = sorted(float(row["frequency"]) - 433.92e6 for row in csv.DictReader(lines))
    np.testing.assert_allclose(offsets, [PACKET_HZ, TONE_HZ], atol=1e3)
    assert "CPU core" in command("devices")
    assert "FFTW" in command("bench", "--fft-size", "4096", "--seconds", "0.1")


if __name__ == "__main__":
    check_modules()
    check_python(scene())
    check_command(scene())
    print(f"{sys.prefix}: sparsefft {sparsefft.__version__} lists a tone and a packet")
