# SPDX-License-Identifier: GPL-3.0-or-later
"""What all the blocks that follow an analyzer have in common."""

import math
import re

import numpy as np
import pytest
import yaml
from gnuradio import blocks, gr, sparsefft

from tests.support.commands import ROOT
from tests.support.flowgraph import make_tag
from tests.support.messages import MALFORMED, outputs_for, source_of, spectrum


@pytest.fixture
def make(tmp_path):
    def make(name, **options):
        first = {"logger": [tmp_path / "log.csv"], "analyzer_c": [1024], "detector_c": [1e4]}
        if name == "sweeper":
            options = {"ranges": [(430e6, 440e6)]} | options
        return getattr(sparsefft, name)(*first.get(name, []), **options)

    return make


@pytest.mark.parametrize(
    ("name", "option", "good", "bad"),
    [
        ("tracker", "hold_seconds", 2, -1),
        ("tracker", "hold_chunks", 2, 0.5),
        ("burst_tagger_c", "tolerance_hz", 2, math.nan),
        ("follower", "search_ranges", [(1, 2)], [(2, 1)]),
        ("follower", "dead_band_hz", 2, "wide"),
        ("follower", "offset_hz", -2, math.inf),
        ("follower", "settle_seconds", 2, -1),
        ("afc_c", "search_ranges", [(1, 2)], [(2, 1)]),
        ("sweeper", "ranges", [(1, 2)], []),
        ("sweeper", "ranges", [(1, 2)], [(0, math.inf)]),
        ("sweeper", "dwell_seconds", 2, -1),
        ("sweeper", "overlap", 0.5, 1),
        ("sweeper", "settle_seconds", 2, math.nan),
        ("canceller_c", "keep", True, "yes"),
        ("canceller_f", "search_ranges", [(1, 2), (3, 4)], [1, 2, 3]),
        ("canceller_c", "min_power_db", -2, math.nan),
        ("logger", "bands", False, None),
        ("analyzer_c", "ignore_ranges", [(1, 2)], [(math.nan, 1)]),
        ("analyzer_c", "search_ranges", [(1, 2)], [(0, 1)] * 1025),
        ("analyzer_c", "ppm", -2.5, -1e6),
        ("analyzer_c", "settle_seconds", 2, -1),
        ("detector_c", "ppm", 2, math.nan),
        ("detector_c", "hold", 2, -1),
        ("detector_c", "min_burst", 2, 0.5),
        ("detector_c", "max_burst_seconds", 2, 0),
        ("detector_c", "burst_bandwidth", 2, math.inf),
    ],
)
def test_a_bad_option_is_refused_by_name_and_a_setter_keeps_the_old(
    make, name, option, good, bad
):
    with pytest.raises(ValueError, match=option):
        make(name, **{option: bad})
    with pytest.raises(ValueError, match="colour"):
        make(name, colour=1)
    block = make(name)
    getattr(block, f"set_{option}")(good)
    with pytest.raises(ValueError, match=option):
        getattr(block, f"set_{option}")(bad)
    assert getattr(block, option)() == good


@pytest.mark.parametrize(
    ("name", "ports"),
    [("tracker", ["events"]), ("follower", ["freq"]), ("sweeper", ["cmd"]), ("logger", [])],
)
def test_a_malformed_message_is_a_warning(make, name, ports, capfd, tmp_path):
    sent = outputs_for(make(name), [*MALFORMED, spectrum(0, [(1e5, 0)])], *ports)
    assert "".join(capfd.readouterr()).count("ignored a message") == len(MALFORMED)
    assert sent[0] if ports else len((tmp_path / "log.csv").read_text().splitlines()) == 2


@pytest.mark.parametrize("name", ["canceller_c", "burst_tagger_c", "afc_c"])
def test_a_malformed_tag_is_a_warning_and_the_stream_goes_on(make, name, capfd):
    samples = np.arange(100, dtype=np.complex64)
    tags = [make_tag(offset, "sparse_fft", value) for offset, value in enumerate(MALFORMED)]
    # Well formed, but for a chunk that the stream ends within.
    tags.append(make_tag(99, "sparse_fft", spectrum(0, [(1e5, -300)])))
    top, sink = gr.top_block(), blocks.vector_sink_c()
    top.connect(source_of(samples, tags), make(name), sink)
    top.run()
    assert sink.data() == pytest.approx(samples)
    assert "".join(capfd.readouterr()).count("ignored a sparse_fft tag") == len(MALFORMED)


@pytest.mark.parametrize(
    "name",
    [
        "analyzer_c",
        "detector_c",
        "tracker",
        "burst_tagger_c",
        "follower",
        "afc_c",
        "sweeper",
        "canceller_c",
        "logger",
    ],
)
def test_each_grc_block_has_the_blocks_setters_and_defaults(make, name):
    path = ROOT / f"grc/sparsefft_{name.removesuffix('_c')}.block.yml"
    described, block = yaml.safe_load(path.read_text()), make(name)
    defaults = {parameter["id"]: parameter["default"] for parameter in described["parameters"]}
    options = re.findall(
        r"set_(\w+)\(\$\{\1\}\)", " ".join(described["templates"]["callbacks"])
    )
    assert {f"set_{option}" for option in options} == {
        member
        for kind in type(block).__mro__
        for member in vars(kind)
        if member.startswith("set_") and "sparsefft" in kind.__module__
    }
    for option in set(options) - {"sample_rate", "ranges"}:
        assert f"{option}=${{{option}}}" in described["templates"]["make"]
        assert defaults[option] == str(getattr(block, option)()).removesuffix(".0")
