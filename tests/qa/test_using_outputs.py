# SPDX-License-Identifier: GPL-3.0-or-later
"""--extract, --tracks, --spectrum and --channels."""

import io

import numpy as np
import pytest
from gnuradio.sparsefft import analyze

from tests.support.commands import run, strict_json
from tests.support.packets import CENTRE, RATE, beacon, bits_in, swept_recording, two_packets
from tests.support.recordings import core, write_sigmf


def command(*arguments, **options):
    return run("gr_sparsefft", "analyze", *arguments, **options)


def table(source):
    return np.genfromtxt(source, delimiter=",", names=True)


@pytest.mark.parametrize("is_piped", [False, True])
def test_extracted_files_hold_the_bits_that_were_sent(is_piped, rng, tmp_path):
    samples, sent = two_packets(rng)
    capture = core(sample_start=0, frequency=CENTRE, datetime="2024-01-31T12:00:00Z")
    path = write_sigmf(tmp_path, samples.tobytes(), [capture], sample_rate=RATE)
    piped = ["-", "--format", "cf32", "--sample-rate", RATE, "--center-freq", CENTRE]
    with path.with_suffix(".sigmf-data").open("rb") as data:
        command(*(piped if is_piped else [path]), "--extract", tmp_path / "cuts", stdin=data)

    cuts = [(strict_json(one.read_text()), one) for one in tmp_path.glob("cuts/*.sigmf-meta")]
    cuts.sort(key=lambda cut: cut[0]["global"]["sparsefft:start"])
    for (document, meta), packet in zip(cuts[1:], sent, strict=True):
        fields, (capture,), (annotation,) = map(
            document.get, ("global", "captures", "annotations")
        )
        rate, start = fields["core:sample_rate"], fields["sparsefft:start"]
        cut = np.fromfile(meta.with_suffix(".sigmf-data"), "<c8")
        assert bits_in(cut, rate, start, packet) == packet.bits
        assert (fields["core:datatype"], fields["sparsefft:cut_short"]) == ("cf32_le", False)
        assert capture["core:frequency"] == pytest.approx(CENTRE + packet.hz, abs=1000)
        first, count = annotation["core:sample_start"], annotation["core:sample_count"]
        assert start + first / rate == pytest.approx(packet.start, abs=5e-4)
        assert count / rate == pytest.approx(packet.seconds, abs=5e-4)
        if not is_piped:
            assert float(capture["core:datetime"][17:-1]) == pytest.approx(start, abs=1e-5)


def test_tracks_the_spectrum_and_a_followed_cutout_are_written(rng, tmp_path):
    samples, hz_at = beacon(rng, seconds=20, rate=48e3)
    samples.tofile(tmp_path / "a.cf32")
    flags = ["--tracks", "-", "--spectrum", "spectrum.csv", "--extract", ".", "--follow"]
    done = command("a.cf32", "--sample-rate", "48k", *flags, cwd=tmp_path)

    track = table(io.StringIO(done.stdout))
    assert track.dtype.names == ("id", "time", "frequency", "power_db")
    assert len(track) >= 20
    assert track["frequency"] == pytest.approx(hz_at(track["time"]), abs=1)
    written, measured = table(tmp_path / "spectrum.csv"), analyze(samples, sample_rate=48e3)
    for column in ("frequency", "mean_db", "max_db"):
        assert written[column] == pytest.approx(measured.spectrum()[column], abs=0.006)
    (row,) = analyze(tmp_path / "signal-000000.sigmf-meta").signals
    assert row["high"] - row["low"] < 3


def test_channels_are_a_table_or_a_csv(rng, tmp_path):
    path, transmitters = swept_recording(rng, tmp_path)
    lines = command("--channels", path).stdout.split("\n\n")[0].splitlines()
    assert "occupancy (%)" in lines[0]
    assert len(lines) == 1 + len(transmitters)
    channels = table(io.StringIO(command(path, "--channels", "-").stdout))
    assert channels["occupancy"] == pytest.approx([one.duty for one in transmitters], abs=0.03)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--extract a.sigmf-data", "is not a folder"),
        ("--extract no/such", "its folder does not exist"),
        ("--extract earlier", "already holds signal-000003.sigmf-data"),
        ("--follow", "is for --extract"),
        ("--tracks - --channels", "standard output"),
        ("--spectrum a.sigmf-data", "would overwrite the recording"),
        ("--tracks x.csv --channels x.csv", "name the same file"),
        ("--spectrum x.csv --extract new --min-burst 0", "--min-burst above 0"),
    ],
)
def test_a_bad_call_is_refused_before_anything_is_written(flags, words, rng, tmp_path):
    path = write_sigmf(tmp_path, beacon(rng, 1, 12e3)[0].tobytes())
    (tmp_path / "earlier").mkdir()
    (tmp_path / "earlier/signal-000003.sigmf-data").touch()
    before = {one: one.stat().st_size for one in tmp_path.rglob("*")}
    status = 1 if "no/such" in flags else 2
    assert words in command(path, *flags.split(), cwd=tmp_path, status=status).stderr
    assert {one: one.stat().st_size for one in tmp_path.rglob("*")} == before
