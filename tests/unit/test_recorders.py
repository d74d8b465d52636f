# SPDX-License-Identifier: GPL-3.0-or-later
"""Files as particular recorders write them."""

import bz2
import gc
import gzip
import json
import lzma
import tracemalloc
from pathlib import Path

import numpy as np
import pmt
import pytest
import soundfile
from gnuradio.sparsefft.recordings import analyze, open_recording, sigmf_metadata
from gnuradio.sparsefft.recordings.scan import Scan

from tests.fuzz.files import analyse
from tests.support.commands import run
from tests.support.meta_sink import rx_time, write_meta
from tests.support.recordings import (
    LENGTH,
    LINES_DB,
    LINES_HZ,
    RATE,
    auxi,
    core,
    kiwi_wave,
    riff_chunk,
    sdriq,
    stored,
    tar,
    two_lines,
    wave,
    write_sigmf,
)

NOON = 1_706_702_400
SAMPLES = two_lines(np.random.default_rng(1))
PAIRS = SAMPLES.view("f4").reshape(-1, 2)
AS_16, AS_24 = stored(SAMPLES, "<i2"), stored(SAMPLES / 256, "<i4")
META = json.dumps({"global": core(datatype="ci16", sample_rate=RATE)}).encode()
ARCHIVE = tar({"a/a.sigmf-meta": META, "a/._a.sigmf-meta": b"?", "a/a.sigmf-data": AS_16})


def annotate(path, *target):
    return run("gr_sparsefft", "analyze", path, "--sigmf", *target)


def open_files():
    return len(list(Path("/proc/self/fd").iterdir()))


def padded(content):
    return wave(riff_chunk(b"data", content), bits=24, align=8)


def opened(path, content=None, **options):
    """The samples, and the closed recording."""
    if content is not None:
        path.write_bytes(content)
    with open_recording(path, **options) as recording:
        return recording.source.read(0, recording.source.arrived), recording


FILES = {
    "kiwi.wav": (kiwi_wave(AS_16), 16),
    "sign_extended.wav": (padded(AS_24), 24),
    "zero_padded.wav": (padded((np.frombuffer(AS_24, "<u4") & 0xFFFFFF).tobytes()), 24),
    "left_justified.wav": (padded((np.frombuffer(AS_24, "<i4") << 8).tobytes()), 24),
    "cool_edit.wav": (padded(SAMPLES.tobytes()), 24),
    "16.sdriq": (sdriq(AS_16, 16, NOON), 16),
    "24.sdriq": (sdriq(AS_24, 24, NOON), 24),
    "renamed_sdriq.bin": (sdriq(AS_16, 16, NOON), 16),
    "2024-01-31_12-00-00_48000SPS_1000000Hz.s16": (AS_16, 16),
    "a.cs32": (stored(SAMPLES, "<i4"), 24),
    "a.complex": (SAMPLES.tobytes(), 24),
    "a.complex16u": (np.rint(PAIRS * 127 + 127).astype("u1").tobytes(), 8),
    "a.complex32u": (stored(SAMPLES, "<u2"), 16),
    "a.sigmf": (ARCHIVE, 16),
    "a.sigmf.gz": (gzip.compress(ARCHIVE, 1), 16),
    "a.cs16.bz2": (bz2.compress(AS_16), 16),
    "a.wav.XZ": (lzma.compress(wave(riff_chunk(b"data", AS_16)), preset=0), 16),
}


@pytest.mark.parametrize("name", FILES)
def test_every_sample_is_read_at_its_level(tmp_path, name):
    content, bits = FILES[name]
    samples, recording = opened(tmp_path / name, content)
    assert abs((samples - SAMPLES).view("f4")).max() < 0.51 * 2.0 ** (1 - bits) + 1e-7
    assert recording.warnings == []


@pytest.mark.parametrize("name", ["a.flac", "a.w64"])
@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24"])
def test_other_sound_files_can_be_read_again(tmp_path, name, subtype):
    soundfile.write(path := tmp_path / name, PAIRS, RATE, subtype)
    assert np.array_equal(opened(path)[0], soundfile.read(path)[0] @ [1, 1j])
    found = analyze(path)
    # These push the first result's file out of those that stay open.
    soundfile.write(brief := tmp_path / "brief.wav", PAIRS[:64], RATE)
    later = [analyze(brief) for _ in range(32 * (subtype == "PCM_16"))]
    assert found.spectra[0].frequencies[:2] == pytest.approx(LINES_HZ, abs=0.5)
    del later


@pytest.mark.parametrize("name", ["kiwi.wav", "a.sigmf", "a.sigmf.gz", "a.flac", "a.w64"])
def test_a_truncated_file_gives_what_it_has(tmp_path, name):
    path = tmp_path / name
    if name not in FILES:
        soundfile.write(path, PAIRS, RATE)
    content = FILES[name][0] if name in FILES else path.read_bytes()
    samples, recording = opened(path, content[: len(content) // 2])
    assert len(samples) > 0.4 * LENGTH
    assert np.allclose(samples, SAMPLES[: len(samples)], atol=1e-4)
    assert "truncated" in "".join(recording.warnings)


def test_a_chunk_after_the_samples_of_w64_is_no_samples(tmp_path):
    soundfile.write(path := tmp_path / "a.w64", PAIRS, RATE)
    content = path.read_bytes() + b"junk".ljust(16) + (64).to_bytes(8, "little") + bytes(40)
    content = content[:16] + len(content).to_bytes(8, "little") + content[24:]
    assert len(opened(path, content)[0]) == LENGTH


def test_samples_that_were_compressed_later_keep_their_metadata(tmp_path):
    (tmp_path / "a.sigmf-meta").write_bytes(META)
    (tmp_path / "a.sigmf-data.gz").write_bytes(gzip.compress(AS_16, 1))
    for name in ("a.sigmf-meta", "a.sigmf-data.gz"):
        samples, recording = opened(tmp_path / name)
        assert np.allclose(samples, SAMPLES, atol=1e-4)
        assert recording.sample_rate == RATE


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.sdriq", b"x" + sdriq(AS_16, 16, NOON)[1:], "CRC"),
        ("a.sigmf", tar({"a/a.sigmf-meta": META, "b/b.sigmf-meta": META}), "2 recordings"),
        ("a.sigmf", tar({"a/a.sigmf-meta": META}), "lacks a plain file a/a.sigmf-data"),
        ("a.sigmf", gzip.compress(ARCHIVE, 1), "is a gzip file"),
        ("a.tar", ARCHIVE, "is a tar file"),
        ("a.sigmf-collection", b"{}", "name the .sigmf-meta of one"),
        ("a.ziq", b"ZIQ_" + bytes(500), "SatDump's ZIQ"),
        ("a.cu8.gz", bytes(500), "cannot be unpacked"),
        ("a.s8", bytes(500), "does not say what its samples are"),
        ("a.wav", wave(riff_chunk(b"data", AS_24), align=8), "where the padding is"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else value,
)
def test_what_cannot_be_read_names_the_cause(tmp_path, name, content, words):
    with pytest.raises(ValueError, match=words):
        opened(tmp_path / name, content)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.wav", wave(riff_chunk(b"data", stored(PAIRS[:, [0, 0]], "<i2"))), "`channel` 0"),
        ("a.wav", wave(riff_chunk(b"data", stored(PAIRS * [0, 1], "<i2"))), "`channel` 1"),
        ("a.wav", padded((np.frombuffer(AS_16, "<i2").astype("<i4") << 8).tobytes()), "either"),
        ("websdr_40m_48k.cs16", AS_16, "40m may be a band"),
        ("tone_1kHz.cs16", AS_16, "1kHz alone"),
        ("dump_100k.cs16", AS_16, "100k alone"),
        ("radio_49m_48ksps.cs16", AS_16, "49m may be a band"),
        ("dump_2.4M.cu8", AS_16, "2.4M alone"),
        ("dump_433920k_2M.cs16", AS_16, "the other way round"),
        ("door_433,92MHz_48ksps.cs16", AS_16, "433,92MHz may be one number"),
        ("RTL-SDR-433_92MHz-48kSps.cs16", AS_16, "433_92MHz may be one number"),
        ("a_433M_868M_48k.cs16", AS_16, "both 433M and 868M"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else value,
)
def test_what_is_ambiguous_gets_a_warning(tmp_path, name, content, words):
    _, recording = opened(tmp_path / name, content)
    assert words in "".join(recording.warnings)
    assert recording.captures[0].center_freq == 0


@pytest.mark.parametrize(
    ("name", "has_stop", "utc_seconds", "words"),
    [
        ("rec_2024-01-31T06_30_00_250.wav", False, NOON - 19_800 + 0.25, ""),
        ("rec_2024-01-31T20_00_05_000.wav", False, NOON + 28_800 + 0.25, ""),
        ("HDSDR_20240131_120000_7100kHz_RF.wav", True, None, "is local"),
        ("rec_2024-01-31T10_55_00_000.wav", False, NOON + 0.25, "in no zone"),
        ("renamed.wav", False, NOON + 0.25, "names no zone"),
    ],
)
def test_a_local_time_is_not_passed_off_as_utc(tmp_path, name, has_stop, utc_seconds, words):
    content = wave(auxi(7_100_000, has_stop), riff_chunk(b"data", AS_16))
    _, recording = opened(tmp_path / name, content)
    assert recording.captures[0].utc_seconds == utc_seconds
    assert [words in text for text in recording.warnings] == [True] * bool(words)


def test_a_sigmf_time_without_a_zone_gets_a_warning(tmp_path):
    for zone, shift in (("", 0), ("Z", 0), ("+05:30", 19_800)):
        captures = [core(sample_start=0, datetime=f"2024-01-31T12:00:00{zone}")]
        _, recording = opened(write_sigmf(tmp_path, SAMPLES.tobytes(), captures))
        assert recording.captures[0].utc_seconds == NOON - shift
        assert ["no zone" in text for text in recording.warnings] == [True] * (not zone)


def test_real_samples_under_a_name_with_a_centre_get_a_warning(tmp_path):
    path = tmp_path / "pass_137.1MHz_48ksps.s16"
    assert "give `format` cs16" in "".join(opened(path, AS_16)[1].warnings)
    for given in ("cs16", "s16"):
        assert opened(path, format=given)[1].warnings == []


def test_a_recording_within_an_archive_is_named_after_it(tmp_path):
    parts = {"a/a": SAMPLES[:100], "b/v1.2": SAMPLES[100:300], "c/a": SAMPLES[300:600]}
    members = {f"{name}.sigmf-data": stored(one, "<i2") for name, one in parts.items()}
    members |= {f"{name}.sigmf-meta": META for name in parts}
    (path := tmp_path / "set.sigmf.gz").write_bytes(gzip.compress(tar(members)))
    names = ["a/a.sigmf-meta", "v1.2", "c/a.sigmf-meta"]
    for name, planted in zip(names, parts.values(), strict=True):
        assert np.allclose(opened(path / name)[0], planted, atol=1e-4)
    for name, cause in (("", "holds 3"), ("a", "holds 3"), ("d", "has no recording d")):
        with pytest.raises(ValueError, match=f"{cause}.*{', '.join(names)}, as in .*gz/a/a"):
            open_recording(path / name)


def test_results_keep_few_unpacked_copies_and_a_copy_unpacks_once(tmp_path):
    (path := tmp_path / "a_48ksps.cs16.gz").write_bytes(gzip.compress(AS_16[:8000]))
    before = open_files()
    found = [analyze(path) for _ in range(5)]
    assert open_files() - before <= 2
    cutout = found[0].extract(found[0].signals["id"][0])
    path.unlink()
    assert np.array_equal(found[0].extract(found[0].signals["id"][0]).samples, cutout.samples)


def test_the_command_leaves_no_scan_to_the_garbage_collector(tmp_path):
    (path := tmp_path / "a_48ksps.cs16").write_bytes(AS_16[:8000])
    gc.collect()
    gc.disable()
    try:
        assert analyse(path)
        assert not any(type(one) is Scan for one in gc.get_objects())
    finally:
        gc.enable()


def test_the_name_tells_how_often_the_centre_has_wrapped(tmp_path):
    content = wave(auxi(10_368_100_400 % 2**32), riff_chunk(b"data", AS_16))
    _, recording = opened(tmp_path / "SDRSharp_20240131_120000Z_10368100kHz_IQ.wav", content)
    assert recording.captures[0].center_freq == 10_368_100_400


@pytest.mark.parametrize("start", [NOON, 1000 * NOON])
def test_sdriq_counts_seconds_or_milliseconds(tmp_path, start):
    _, recording = opened(tmp_path / "a.sdriq", sdriq(AS_16, 16, start))
    (capture,) = recording.captures
    assert (recording.sample_rate, capture.center_freq) == (RATE, 5_760_100_000)
    assert capture.utc_seconds == NOON


def test_each_of_sdrangels_captures_has_its_own_rate(tmp_path):
    captures = [
        core(sample_start=n * LENGTH) | {"sdrangel:sample_rate": rate}
        for n, rate in enumerate([RATE, RATE / 2, RATE])
    ]
    meta = write_sigmf(tmp_path, AS_24 * 3, captures, datatype="ci32_le")
    document = json.loads(meta.read_text())
    document["global"]["sdrangel:rx_bits"] = 16
    meta.write_text(json.dumps(document))
    found, seconds = analyze(meta), LENGTH / RATE
    strong = found.signals[found.signals["power_db"] > -10]
    hz = LINES_HZ[0] * np.array([1, 0.5, 1])
    assert strong["frequency"] == pytest.approx(hz, abs=0.1)
    assert strong["power_db"] == pytest.approx([LINES_DB[0]] * 3, abs=0.1)
    assert strong["start"] / seconds == pytest.approx([0, 1, 3], abs=1e-3)
    assert strong["duration"] / seconds == pytest.approx([1, 2, 1], abs=1e-3)
    cutout = found.extract(strong["id"][1])
    assert len(cutout.samples) / cutout.sample_rate == pytest.approx(2 * seconds, rel=0.05)
    assert found.plot().axes[0].get_xlim() == pytest.approx((0, 4 * seconds))
    assert analyze(meta, start=2 * seconds).coverage.sample_start == 1.5 * LENGTH

    told = annotate(meta).stdout
    assert f"0 to {4 * seconds:.4g} s" in told
    edges = [one["core:freq_lower_edge"] for one in json.loads(meta.read_text())["annotations"]]
    assert [edge for edge in edges if edge > 0] == pytest.approx(hz, abs=10)


@pytest.mark.parametrize("detached", [False, True])
def test_file_meta_sink(tmp_path, detached):
    tags = [
        rx_time(0, NOON, 0.25),
        (0, "rx_freq", pmt.from_double(1e6)),
        # The sink's own times lag from this tag on.
        (1000, "note", pmt.to_pmt({"a": [1, 2j], "b": np.ones(3, "f4")})),
        (48_000, "rx_freq", pmt.from_long(2_000_000)),
        rx_time(60_000, NOON + 9, 0.5),
        (72_000, "rx_rate", pmt.from_double(RATE / 2)),
    ]
    write_meta(path := tmp_path / "a.cfile", SAMPLES, tags, detached=detached)
    expected = [
        (0, 1e6, 0.25, 1),
        (48_000, 2e6, 1.25, 1),
        (60_000, 2e6, 9.5, 1),
        (72_000, 2e6, 9.75, 0.5),
    ]

    def check(name):
        samples, recording = opened(tmp_path / name)
        assert np.array_equal(samples, SAMPLES)
        assert recording.warnings == []
        assert expected == [
            (one.start, one.center_freq, round(one.utc_seconds - NOON, 5), one.relative_rate)
            for one in recording.captures
        ]

    check("a.cfile.hdr" if detached else "a.cfile")
    annotate(path)
    check("a.sigmf-meta")


def test_a_file_meta_sink_that_was_killed_and_had_no_clock(tmp_path):
    write_meta(path := tmp_path / "a.dat", SAMPLES, segment=LENGTH + 1)
    content = bytearray(path.read_bytes())
    length = content.index(b"bytes") + len("bytes") + 1
    content[length : length + 8] = bytes(8)
    samples, recording = opened(path, content)
    assert np.array_equal(samples, SAMPLES)
    assert "was not closed" in "".join(recording.warnings)
    assert recording.captures[0].utc_seconds is None


def test_a_file_meta_sink_whose_rate_lacks_its_relative_rate_gets_a_warning(tmp_path):
    write_meta(path := tmp_path / "a.dat", SAMPLES, relative_rate=0.25)
    assert f"give `sample_rate` {RATE // 4}" in "".join(opened(path)[1].warnings)


def test_annotating_keeps_a_number_that_no_float_holds(tmp_path):
    meta = write_sigmf(tmp_path, SAMPLES.tobytes(), annotations=[{"x:a": "A"}], huge="B")
    meta.write_text(meta.read_text().replace('"A"', "-2.5e400").replace('"B"', "Infinity"))
    annotate(meta)
    document = json.loads(meta.read_text(), parse_float=str, parse_constant=pytest.fail)
    assert document["global"]["core:huge"] == "1e999"
    assert document["annotations"][0] == {"x:a": "-2.5e400"}


def test_metadata_in_another_folder_gets_a_warning(tmp_path):
    (path := tmp_path / "a.sdriq").write_bytes(sdriq(AS_16, 16, NOON))
    (folder := tmp_path / "notes").mkdir()
    assert "is beside it" in annotate(path, folder / "b.sigmf-meta").stderr
    (folder / path.name).symlink_to(path)
    assert np.array_equal(opened(folder / "b.sigmf-meta")[0], opened(path)[0])


@pytest.mark.parametrize("value", [b"{},", b"0.5,"])
def test_metadata_of_countless_values_is_refused_before_it_is_parsed(tmp_path, value):
    (meta := tmp_path / "a.sigmf-meta").write_bytes(b'{"a": [' + value * (3 << 19) + b"0]}")
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=r"has over [\d,]+ (objects|values)"):
            open_recording(meta)
        assert tracemalloc.get_traced_memory()[1] < 2 * meta.stat().st_size
    finally:
        tracemalloc.stop()


def test_only_annotations_on_lines_of_their_own_may_pass_the_limit(tmp_path, monkeypatch):
    notes = [core(sample_start=n, comment=f"é, {n}") for n in range(2000)]
    meta = write_sigmf(tmp_path, SAMPLES[:2000].tobytes(), annotations=notes)
    annotate(meta)
    written = json.loads(meta.read_text())
    monkeypatch.setattr(sigmf_metadata, "_MOST_PARSED_BYTES", 10_000)
    assert analyse(meta, "--sigmf")
    again = json.loads(meta.read_text())
    assert again["global"] == written["global"]
    assert len(again["annotations"]) == len(written["annotations"]) > len(notes)
    assert [one for one in again["annotations"] if len(one) == 2] == notes

    meta.write_text(json.dumps(written, indent=2) + "\n")
    with pytest.raises(ValueError, match=r"is over.*without its annotations"):
        open_recording(meta)
