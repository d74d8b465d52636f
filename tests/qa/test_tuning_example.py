# SPDX-License-Identifier: GPL-3.0-or-later
"""The example for a source that takes no `cmd` messages."""

import csv
import sys

import pytest
import yaml

from tests.support.commands import ROOT, run

PROGRAM = """
from tune_by_variable import tune_by_variable
flowgraph = tune_by_variable()
flowgraph.run()
print(flowgraph.radio.center_freq())
"""


def carriers_and_last_tuning(steering, folder):
    graph = yaml.safe_load((ROOT / "examples/tune_by_variable.grc").read_text())
    for block in graph["blocks"]:
        if block["name"] in ("sweeper", "follower"):
            block["states"]["state"] = "enabled" if block["name"] == steering else "disabled"
    (folder / "chosen.grc").write_text(yaml.safe_dump(graph))
    run("grcc", "--output", folder, folder / "chosen.grc")
    *lines, tuning = run(sys.executable, "-c", PROGRAM, cwd=folder).stdout.splitlines()
    rows = csv.DictReader(line for line in lines if " :info: " not in line)
    ended = [row for row in rows if row["event"] == "ended"]
    return {round(float(row["frequency"]), -2) for row in ended}, float(tuning)


def test_the_sweep_finds_all_three_carriers(tmp_path):
    assert carriers_and_last_tuning("sweeper", tmp_path)[0] == {-371e3, 42e3, 268e3}


def test_the_follower_puts_the_carrier_at_a_quarter_of_the_rate(tmp_path):
    carriers, tuning = carriers_and_last_tuning("follower", tmp_path)
    assert carriers == {42e3}
    assert tuning == pytest.approx(42e3 - 250e3 / 4, abs=50)
