# SPDX-License-Identifier: GPL-3.0-or-later
"""Planted rows as CSV, as SigMF and in the table."""

import json
from math import nan

import pytest
from gnuradio.sparsefft.cli.signal_table import signal_table
from gnuradio.sparsefft.recordings import Coverage
from gnuradio.sparsefft.recordings.rows import Signal
from gnuradio.sparsefft.sparsefft_python import csv_row, sigmf_document

KNOWN = Signal(
    7, 0.5, 2e-4, 1e9 + 0.125, 5e3, -4, -20.123, 9e8, 11e8, 500, 200, 1.5, 12, "image"
)
UNKNOWN = KNOWN._replace(
    id=8, sample_start=0, drift=nan, utc_seconds=nan, snr_db=nan, artefact=""
)


def test_a_csv_cell_is_empty_for_what_is_not_known():
    assert csv_row(KNOWN) == (
        "7,0.5,0.0002,1000000000.125,5000,-4,-20.12,900000000,1100000000,500,200,"
        "1970-01-01T00:00:01.500000Z,12,image\n"
    )
    cells = csv_row(UNKNOWN).rstrip("\n").split(",")
    empty = [name for name, cell in zip(Signal._fields, cells, strict=True) if not cell]
    assert empty == ["drift", "utc_seconds", "snr_db", "artefact"]


@pytest.mark.parametrize(
    ("utc_seconds", "text"),
    [
        (-0.25, "1969-12-31T23:59:59.750000Z"),
        (59.9999999, "1970-01-01T00:01:00.000000Z"),
        (1e300, ""),
    ],
)
def test_any_time_is_true_or_empty(utc_seconds, text):
    assert csv_row(KNOWN._replace(utc_seconds=utc_seconds)).split(",")[11] == text


def test_annotations_are_sorted_and_say_only_what_is_known():
    kept = [(100, b'{"mine": 1}')]
    document = json.loads(sigmf_document(b'{"global": {}}', kept, [KNOWN, UNKNOWN], 'a "b"'))
    unknown, mine, known = document["annotations"]
    assert mine == {"mine": 1}
    assert unknown["core:comment"] == "-20.1 dBFS"
    assert known["core:comment"] == "-20.1 dBFS, drift -4 Hz/s, SNR 12.0 dB, artefact image"
    assert (known["core:label"], known["core:generator"]) == ("signal 7", 'a "b"')


def test_the_table_resolves_a_brief_signal_and_leaves_unknown_cells_empty():
    coverage = Coverage(1e6, fft_size=100_000)
    titles, unknown, known = signal_table([KNOWN, UNKNOWN], 0, coverage, True).splitlines()
    assert titles.endswith("SNR (dB)  artefact")
    assert known.split()[-4:] == ["-4.0", "-20.1", "12.0", "image"]
    assert unknown.split() == ["8", "0.50000", "0.00020", "1,000,000,000.1", "5,000.0", "-20.1"]
