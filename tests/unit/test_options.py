# SPDX-License-Identifier: GPL-3.0-or-later
import math

import numpy as np
import pytest
from gnuradio import sparsefft

BAD_OPTIONS = [
    ("sparsity", 0),
    ("sparsity", 65537),
    ("sparsity", 2.5),
    ("sparsity", True),
    ("sparsity", 2**70),
    ("algorithm", "fast"),
    ("min_snr_db", math.nan),
    ("min_snr_db", "low"),
    ("min_burst", -1),
    ("max_devices", -1),
    ("chunk_overlap", -1),
    ("backend", 0),
    ("enable_double_precision", "no"),
    ("random_seed", -1),
    ("normalization", None),
    ("sparsty", 10),
]


@pytest.mark.parametrize(("name", "value"), BAD_OPTIONS)
def test_a_bad_option_is_refused_by_name(name, value):
    for make in (sparsefft.MultiGPUSparseFFT, sparsefft.MultiGPUConfig):
        with pytest.raises(ValueError, match=name):
            make(**{name: value})
    with pytest.raises(ValueError, match=name):
        sparsefft.analyzer_c(1024, **{name: value})


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("fft_size", 15),
        ("fft_size", 2**28 + 1),
        ("fft_size", -1),
        ("chunk_overlap", 1024),
        ("sample_rate", 0),
        ("center_freq", math.inf),
    ],
)
def test_a_bad_argument_of_the_block_is_refused_by_name(name, value):
    with pytest.raises(ValueError, match=name):
        sparsefft.analyzer_f(**{"fft_size": 1024, name: value})


@pytest.mark.parametrize("name", ["sparsity", "min_snr_db", "sample_rate", "center_freq"])
def test_a_setter_refuses_a_bad_value_and_keeps_the_old(name):
    analyzer = sparsefft.analyzer_c(1024, **{name: 5})
    with pytest.raises(ValueError, match=name):
        getattr(analyzer, f"set_{name}")(math.nan)
    assert getattr(analyzer, name)() == 5


def test_groups_and_flat_names_are_the_same_options():
    config = sparsefft.MultiGPUConfig(base_config=sparsefft.SparseFFTConfig(sparsity=3))
    config.gpu.random_seed = np.int64(7)
    config.algorithm = "dense"
    engine = sparsefft.MultiGPUSparseFFT(config, min_burst=1e3)

    seen = engine.config()
    assert (seen.sparsity, seen.random_seed, seen.base_config.min_burst) == (3, 7, 1000)
    assert seen.base_config.algorithm is sparsefft.Algorithm.dense
    assert config.min_burst == 0
    assert "sparsity=3, algorithm=dense" in repr(seen)
    with pytest.raises(ValueError, match="sparsity"):
        config.base_config.sparsity = 0


def test_the_devices_follow_backend_and_max_devices():
    engine = sparsefft.MultiGPUSparseFFT(backend="cpu", max_devices=1)
    (device,) = engine.get_selected_devices()
    assert (device.backend, device.is_available) == ("cpu", True)
    assert device.device_id >= 1000
    assert device.device_id in [known.device_id for known in engine.get_devices()]

    result = engine.sparse_fft(np.ones(64))
    assert engine.get_performance_stats() == {device.device_id: [result.computation_time]}
    engine.reset_performance_history()
    assert engine.get_performance_stats() == {}


def test_cuda_is_an_error_without_a_gpu():
    if any(device.backend == "cuda" for device in sparsefft.MultiGPUSparseFFT().get_devices()):
        pytest.skip("this machine has a GPU")
    with pytest.raises(RuntimeError, match="cuda"):
        sparsefft.MultiGPUSparseFFT(backend="cuda").initialize()
