# SPDX-License-Identifier: GPL-3.0-or-later
"""The defaults in the pages' tables of options are the product's."""

import re
from enum import Enum

import pytest
from gnuradio import sparsefft

from tests.manual.pages import prose
from tests.support.commands import ROOT


def detector():
    return sparsefft.detector_c(sample_rate=1e6)


OWNERS = {
    ("engine.md", "Options"): sparsefft.MultiGPUConfig,
    ("gpu.md", "Options"): sparsefft.MultiGPUConfig,
    ("blocks.md", "Packets to a decoder"): detector,
    ("blocks.md", "Ignoring signals"): detector,
    ("blocks.md", "The receiver's faults"): detector,
    ("signals.md", "Tracker"): sparsefft.tracker,
    ("signals.md", "Follower"): sparsefft.follower,
    ("signals.md", "Sweeper"): lambda: sparsefft.sweeper([(1e6, 2e6)]),
    ("signals.md", "Canceller"): sparsefft.canceller_c,
}


def as_written(value):
    if isinstance(value, Enum):
        return value.value
    return f"{value:g}" if isinstance(value, float) else str(value).lower()


@pytest.mark.parametrize(("page", "heading"), OWNERS)
def test_the_stated_defaults_are_true(page, heading):
    section = prose(ROOT / "docs" / page).split(f"# {heading}\n")[1].split("\n#")[0]
    stated = dict(re.findall(r"[|,] `(\w+)` = ([^\s,]+)", section))
    assert stated
    owner = OWNERS[page, heading]()
    values = {name: getattr(owner, name) for name in stated}
    assert stated == {
        name: as_written(value() if callable(value) else value)
        for name, value in values.items()
    }
