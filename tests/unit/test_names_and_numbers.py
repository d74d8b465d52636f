# SPDX-License-Identifier: GPL-3.0-or-later
from argparse import ArgumentTypeError
from pathlib import PurePath

import pytest
from gnuradio.sparsefft.cli.quantities import decibels, hertz, number, seconds
from gnuradio.sparsefft.recordings.names import facts_in_name

NOON = 1_706_702_400


@pytest.mark.parametrize("case", [str, str.lower, str.upper])
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("gqrx_20240131_120000_145800000_2400000_fc.raw", ("cf32", 2.4e6, 145.8e6, NOON)),
        ("g001_868.3M_250k.cu8", ("cu8", 250e3, 868.3e6, None)),
        ("g002_433.92M_1000k.cs16", ("cs16", 1e6, 433.92e6, None)),
        ("SDRSharp_20240131_120000Z_95500000Hz_IQ.wav", ("wav", None, 95.5e6, NOON)),
        ("SDRSharp_20240131_120000Z_95500kHz_IQ.wav", ("wav", None, 95.5e6, NOON)),
        ("HDSDR_20240131_120000Z_433920kHz_RF.wav", ("wav", None, 433.92e6, NOON)),
        ("SDRuno_20240131_120000Z_88110kHz.wav", ("wav", None, 88.11e6, NOON)),
        ("baseband_137100000Hz_12-00-00_31-01-2024.wav", ("wav", None, 137.1e6, None)),
        ("SDRSharp_20240131_120000Z_95500000Hz_AF.wav", ("wav", None, None, None)),
        ("HDSDR_20240131_120000_433920kHz_RF.wav", ("wav", None, 433.92e6, None)),
        ("SDRconnect_IQ_20240131_120000_7100000HZ.wav", ("wav", None, 7.1e6, None)),
        ("20240131T120000Z_7074000_iq.wav", ("wav", None, 7.074e6, NOON)),
        ("20240131T120000Z_7074000_my_station_iq.wav", ("wav", None, 7.074e6, NOON)),
        ("20240131T120000Z_7074000_usb.wav", ("wav", None, None, NOON)),
        ("rec.2024-01-31T12_00_00_250.sdriq", ("sdriq", None, None, NOON + 0.25)),
        ("2024-01-31_12-00-00_6000000SPS_1701300000Hz.s16", ("cs16", 6e6, 1701.3e6, NOON)),
        (
            "HackRF-20240131_120000-433_92MHz-2MSps-1MHz.complex16s",
            ("cs8", 2e6, 433.92e6, None),
        ),
        ("RTL-SDR-20240131_120000-433_92MHz-1MSps.cu8", ("cu8", 1e6, 433.92e6, None)),
        ("HackRF_20240131_120000Z_433920kHz_IQ.wav", ("wav", None, 433.92e6, None)),
        ("AirSpy_20240131_120000Z_433920kHz_IQ.wav", ("wav", None, 433.92e6, None)),
        (
            "sigdigger_20240131_120000Z_2560000_433500000_float32_iq.raw",
            ("cf32", 2.56e6, 433.5e6, NOON),
        ),
        ("2024-01-31_868MHz_250ksps.cu8", ("cu8", 250e3, 868e6, None)),
        ("door_12_868MHz_250ksps.cu8", ("cu8", 250e3, 868e6, None)),
        ("g001_433.92M_250k.i.f32", ("f32", 250e3, None, None)),
        ("door-250000sps-433920kHz.cu8.gz", ("cu8", 250e3, 433.92e6, None)),
        ("door 1.2GHz,2.4Msps.cs16", ("cs16", 2.4e6, 1.2e9, None)),
        ("door_250k.cu8", ("cu8", 250e3, None, None)),
        ("door_433.92M.cs16", ("cs16", None, 433.92e6, None)),
        ("g001_433.92M_250k.cfile", ("cf32", 250e3, 433.92e6, None)),
        ("g001_433.92M_250k.am.s16", ("s16", 250e3, None, None)),
        ("websdr_40m_100k.wav", ("wav", None, None, None)),
        ("20m_band_48k.raw", (None, None, None, None)),
    ],
)
def test_what_a_name_says(name, expected, case):
    facts = facts_in_name(PurePath("g001_1M_1k", case(name)))
    assert (facts.format, facts.sample_rate, facts.center_freq, facts.utc_seconds) == expected


@pytest.mark.parametrize(
    ("parse", "text", "value"),
    [
        (hertz, "2.4M", 2_400_000),
        (hertz, "2.4e6", 2_400_000),
        (hertz, "433.92MHz", 433_920_000),
        (hertz, "1.57542 GHz", 1_575_420_000),
        (hertz, "250kS/s", 250_000),
        (hertz, "-0.5", -0.5),
        (number, "250k", 250_000),
        (number, "2^20", 1 << 20),
        (number, "64Ki", 1 << 16),
        (number, "18446744073709551615", (1 << 64) - 1),
        (decibels, "-20dB", -20),
        (seconds, "150ms", 0.15),
        (seconds, "2min", 120),
        (seconds, "1:02:03.5", 3723.5),
    ],
)
def test_numbers_as_people_type_them(parse, text, value):
    assert parse(text) == value


@pytest.mark.parametrize(
    ("parse", "text"),
    [(hertz, "2,4M"), (hertz, "5mHz"), (hertz, ""), (number, "4kHz"), (seconds, "2m")],
)
def test_an_unclear_number_is_refused(parse, text):
    with pytest.raises(ArgumentTypeError, match=repr(text)):
        parse(text)
