# SPDX-License-Identifier: GPL-3.0-or-later
import argparse
import copy
import math
import pickle
import re

import numpy as np
import pytest
from gnuradio import sparsefft
from gnuradio.sparsefft.cli.options import add_engine_flags, config_from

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
    ("dynamic_range_db", 0),
    ("dynamic_range_db", float("nan")),
    ("max_drift_bins", -1),
    ("max_drift_bins", float("nan")),
    ("max_devices", -1),
    ("chunk_overlap", -1),
    ("backend", 0),
    ("enable_double_precision", "no"),
    ("random_seed", -1),
    ("normalization", None),
    ("max_memory_mb", 0),
    ("pool_size_mb", -1),
    ("threads_per_block", 100),
    ("tile_size", 0),
    ("batch_size", 0),
    ("max_streams", 65),
    ("use_fast_math", 2),
    ("distribution", "fair"),
    ("manual_ratios", [1, -1]),
    ("manual_ratios", [1, math.inf]),
    ("manual_ratios", [math.nan]),
    ("manual_ratios", [0, 0]),
    ("manual_ratios", "12"),
    ("manual_ratios", 1),
    ("device_ids", [1000, 1000]),
    ("device_ids", [0.5]),
    ("min_signal_size", -1),
    ("device_timeout_ms", 0),
    ("max_tasks", 0),
    ("strategy", "random"),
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


def test_configs_and_results_can_be_pickled():
    memory = sparsefft.GpuMemoryConfig(max_memory_mb=9)
    config = sparsefft.MultiGPUConfig(
        gpu=sparsefft.GpuConfig(memory=memory), algorithm="pruned"
    )
    config.gpu.memory.pool_size_mb = 1
    assert repr(pickle.loads(pickle.dumps(config))) == repr(config)
    assert copy.deepcopy(config.gpu).memory.max_memory_mb == 9
    assert config.pool_size_mb == 1

    time = np.arange(1 << 14)
    result = sparsefft.MultiGPUSparseFFT().sparse_fft(np.cos(time) + np.cos(1e-5 * time**2))
    twin = pickle.loads(pickle.dumps(result))
    assert len(result.frequencies) > 0 < len(result.bands)
    for name in (name for name in dir(result) if not name.startswith(("_", "to_"))):
        assert (
            np.array(getattr(twin, name)).tobytes() == np.array(getattr(result, name)).tobytes()
        )


def test_every_option_has_a_flag_that_reaches_the_engine():
    parser = argparse.ArgumentParser()
    add_engine_flags(parser)
    parser.set_defaults(fft_size=None)
    flags = "--no-enable-coalescing --use-fast-math --max-memory-mb 1e3 --tile-size 64"
    arguments = parser.parse_args(flags.split())
    config = config_from(arguments)
    assert (config.enable_coalescing, config.use_fast_math) == (False, True)
    assert (config.max_memory_mb, config.tile_size, config.use_shared_memory) == (
        1000,
        64,
        True,
    )
    assert config.__getstate__().keys() - vars(arguments).keys() == {"normalization"}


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


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"distribution": "manual"}, "manual_ratios is empty"),
        ({"manual_ratios": [1]}, "manual_ratios needs distribution=manual"),
        (
            {"distribution": "manual", "manual_ratios": np.ones(2), "max_devices": 1},
            "manual_ratios has 2 value",
        ),
        ({"device_ids": [99999]}, "device_ids holds 99999, which is unknown"),
        ({"device_ids": (1000, 999)}, "device_ids holds 999, which is unknown"),
        ({"device_ids": [-1]}, "device_ids holds -1"),
        ({"device_ids": [1000], "backend": "cuda"}, "device_ids holds 1000"),
        ({"device_ids": [0], "backend": "cpu"}, "device_ids holds 0"),
    ],
)
def test_a_choice_of_devices_that_does_not_fit_is_refused_by_name(options, words):
    with pytest.raises(ValueError, match=words):
        sparsefft.MultiGPUSparseFFT(**options).initialize()
    with pytest.raises(ValueError, match=words):
        sparsefft.analyzer_c(1024, **options)


def test_cuda_is_an_error_without_a_gpu():
    if any(device.backend == "cuda" for device in sparsefft.MultiGPUSparseFFT().get_devices()):
        pytest.skip("this machine has a GPU")
    (problem,) = sparsefft.MultiGPUSparseFFT().get_gpu_problems()
    with pytest.raises(RuntimeError, match=re.escape(problem)):
        sparsefft.MultiGPUSparseFFT(backend="cuda").initialize()
