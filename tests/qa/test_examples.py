# SPDX-License-Identifier: GPL-3.0-or-later
"""The GRC block, the examples and the demo."""

import csv
import re
import sys

import pytest
import yaml
from gnuradio import sparsefft

from tests.support.commands import ROOT, run

EXAMPLE = ROOT / "examples/two_tones.grc"


def compile_flowgraph(path, folder):
    run("grcc", "--output", folder, path)
    return folder / f"{yaml.safe_load(path.read_text())['options']['parameters']['id']}.py"


def test_the_grc_example_finds_its_tones(tmp_path):
    printed = run(sys.executable, compile_flowgraph(EXAMPLE, tmp_path)).stdout
    chunks = re.findall(r"\(frequencies \. #\[(.*?)\]", printed)
    assert len(chunks) == 4
    for chunk in chunks:
        assert list(map(float, chunk.split())) == pytest.approx([433.125e6, 432.6875e6], abs=2)


def printed_by(name, folder):
    return run(sys.executable, compile_flowgraph(ROOT / f"examples/{name}.grc", folder)).stdout


def test_the_decoder_example_prints_the_bytes_that_were_sent(tmp_path):
    sent = (
        "Found without a frequency.\nCut out and mixed to 0 Hz.\nDemodulated, bit by bit.  \n"
    )
    assert re.sub(r".* :(info|debug): .*\n", "", printed_by("decode_packets", tmp_path)) == sent


def test_the_swept_example_lists_its_three_carriers_and_no_other(tmp_path):
    lines = printed_by("sweep_band", tmp_path).splitlines()
    rows = csv.DictReader(line for line in lines if " :info: " not in line)
    found = {round(float(row["frequency"]), -2) for row in rows if row["event"] == "ended"}
    assert found == {-371e3, 42e3, 268e3}


def test_every_grc_parameter_reaches_the_block(tmp_path):
    options = {
        "sparsity": 3,
        "min_snr_db": -7,
        "chunk_overlap": 5,
        "min_burst": 999,
        "max_drift_bins": 12.5,
        "dynamic_range_db": 45.5,
        "algorithm": "pruned",
        "random_seed": 4,
        "backend": "cpu",
        "max_devices": 1,
        "device_ids": [1000],
        "distribution": "manual",
        "manual_ratios": [2.5],
        "enable_load_balancing": False,
        "device_timeout_ms": 700,
        "strategy": "sequential",
        "max_tasks": 5,
        "enable_double_precision": True,
        "batch_size": 2,
        "max_streams": 3,
        "max_memory_mb": 100,
        "pool_size_mb": 7,
        "enable_coalescing": False,
        "use_unified_memory": True,
        "threads_per_block": 64,
        "tile_size": 99,
        "use_shared_memory": False,
        "use_fast_math": True,
    }
    graph = yaml.safe_load(EXAMPLE.read_text())
    for block in graph["blocks"]:
        block["parameters"].update({"type": "float"} if "type" in block["parameters"] else {})
        if block["name"] == "analyzer":
            block["parameters"].update({name: str(value) for name, value in options.items()})
    (tmp_path / "changed.grc").write_text(yaml.safe_dump(graph))
    module = {"__name__": "two_tones"}
    exec(compile_flowgraph(tmp_path / "changed.grc", tmp_path).read_text(), module)

    flowgraph = module["two_tones"]()
    flowgraph.set_samp_rate(48e3)
    assert isinstance(flowgraph.analyzer, sparsefft.analyzer_f)
    assert flowgraph.analyzer.sample_rate() == 48e3
    assert {name: getattr(flowgraph.analyzer.config(), name) for name in options} == options


def test_the_grc_defaults_are_the_engines():
    block = yaml.safe_load((ROOT / "grc/sparsefft_analyzer.block.yml").read_text())
    defaults = {parameter["id"]: parameter["default"] for parameter in block["parameters"]}
    config = sparsefft.MultiGPUConfig()
    for name in defaults.keys() - {"type", "fft_size"} - set(dir(sparsefft.analyzer_c)):
        assert defaults[name] == str(getattr(config, name)).removesuffix(".0"), name


def test_the_example_script_finds_its_tones():
    printed = run(sys.executable, ROOT / "examples/find_lines.py").stdout
    found = list(map(float, re.findall(r"line +(-?[\d.]+) Hz", printed)))
    assert found == pytest.approx([500e3, -1250e3] * 2, abs=1)


def test_the_demo_finds_what_it_planted(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    plot = tmp_path / "demo.png"
    demo = [sys.executable, "-B", "-m", "benchmarks.demo"]
    printed = run(*demo, "--log2-size", 16, "--plot", plot, cwd=ROOT).stdout
    assert "100% of the lines found, 0 invented" in printed
    right, sent, wrong = map(int, re.findall(r"(\d+) of the (\d+) .* (\d+) row", printed)[0])
    assert right >= 0.9 * sent > 20
    assert wrong <= 0.1 * sent
    assert plot.read_bytes().startswith(b"\x89PNG")
