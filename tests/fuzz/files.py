# SPDX-License-Identifier: GPL-3.0-or-later
"""Targets that write a recording, and run `gr_sparsefft analyze` on it."""

import argparse
import bz2
import gzip
import io
import json
import lzma
import struct
import tempfile
import zlib
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path, PurePath

import pmt
import soundfile
from gnuradio.sparsefft.cli import analyze
from gnuradio.sparsefft.recordings import OptionError
from gnuradio.sparsefft.recordings.names import facts_in_name

from benchmarks.scenes import tones
from tests.support.commands import strict_json
from tests.support.meta_sink import rx_time, write_meta
from tests.support.recordings import auxi, core, kiwi_wave, riff_chunk, sdriq, stored, tar, wave

SAMPLES = tones(256, 0.1, 0.5)
PARSER = argparse.ArgumentParser(exit_on_error=False)
analyze.add_arguments(PARSER)


def analyse(path, *flags, outputs=None):
    """Whether the file was taken. The command's main() would hide whose a ValueError is."""
    folder = outputs or path.parent
    chunks, signals = folder / "chunks.jsonl", folder / "signals.csv"
    words = [
        path,
        "--jsonl",
        chunks,
        "--csv",
        signals,
        "--device-ids",
        1000,
        "--random-seed",
        1,
    ]
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            analyze.run(PARSER.parse_args(map(str, [*words, *flags])))
    except (argparse.ArgumentError, OptionError):
        return False
    except OSError as error:
        assert error.filename
        return False
    except ValueError as error:
        names_its_cause = str(folder) in str(error) or "`" in str(error)
        if type(error) is not ValueError or not names_its_cause:
            raise
        return False
    assert [strict_json(line) for line in chunks.read_text().splitlines()]
    assert "inf" not in signals.read_text()
    return True


def try_wav(content, folder):
    (folder / "a.wav").write_bytes(content)
    return analyse(folder / "a.wav")


def wav_seeds():
    data = stored(SAMPLES, "<i2")
    markup = '<SDR-XML-Root><Definition RadioCenterFreq="7100000" UTCSeconds="1706702400"/>'
    yield wave(auxi(145_800_000), riff_chunk(b"data", data))
    yield wave(riff_chunk(b"data", data), riff_chunk(b"auxi", markup.encode("utf-16-le")))
    lengths = riff_chunk(b"ds64", struct.pack("<QQQI", len(data) + 72, len(data), 256, 0))
    yield wave(lengths, riff_chunk(b"data", data, 2**32 - 1), form=b"RF64", length=2**32 - 1)
    yield kiwi_wave(data * 3)
    yield wave(riff_chunk(b"data", stored(SAMPLES / 256, "<i4")), bits=24, align=8)
    for kind, subtype in [
        ("WAV", "PCM_U8"),
        ("WAV", "FLOAT"),
        ("WAV", "ULAW"),
        ("WAV", "IMA_ADPCM"),
        ("WAVEX", "PCM_24"),
        ("FLAC", "PCM_16"),
        ("W64", "PCM_24"),
    ]:
        file = io.BytesIO()
        soundfile.write(file, SAMPLES.real, 8000, subtype, format=kind)
        yield file.getvalue()


def try_sigmf(content, folder):
    (folder / "a.sigmf-data").write_bytes(stored(SAMPLES, "<i2"))
    (folder / "a.sigmf-meta").write_bytes(content)
    is_taken = analyse(folder / "a.sigmf-meta", "--sigmf")
    assert not is_taken or strict_json((folder / "a.sigmf-meta").read_text())
    return is_taken


def sigmf_seeds():
    time = "2024-01-31T12:00:00.25Z"
    plain = {"global": core(datatype="ci16_le", sample_rate=48e3)}
    full = {
        "global": core(
            datatype="ri16_le",
            sample_rate=1e6,
            num_channels=2,
            offset=10,
            trailing_bytes=4,
            dataset="a.sigmf-data",
            extensions=[{"name": "antenna", "optional": False}],
        ),
        "captures": [
            core(sample_start=10, frequency=1e8, datetime=time, header_bytes=4),
            core(sample_start=138, frequency=2e8, datetime=time, global_index=500),
        ],
        "annotations": [
            core(
                sample_start=10,
                sample_count=5,
                freq_lower_edge=1.0,
                freq_upper_edge=2.0,
                label="signal 0",
                comment="-6.0 dBFS",
                generator="gr-sparsefft, channel 0 of 2",
            )
        ],
    }
    rates = {
        "global": core(datatype="ci32") | {"sdrangel:rx_bits": 24},
        "captures": [core(sample_start=n) | {"sdrangel:sample_rate": 1e3 + n} for n in (0, 64)],
    }
    return [json.dumps(document).encode() for document in (plain, full, rates)]


def try_sdriq(content, folder):
    # With a wrong CRC, no other field would ever be read.
    crc = struct.pack("<I", zlib.crc32(content[:28]))
    (folder / "a.sdriq").write_bytes(content[:28] + crc + content[32:])
    return analyse(folder / "a.sdriq")


def sdriq_seeds():
    yield sdriq(stored(SAMPLES, "<i2"), 16, 1_706_702_400)
    yield sdriq(stored(SAMPLES / 256, "<i4"), 24, 1_706_702_400_250)


def try_meta(content, folder):
    """As a file with inline headers, and as detached headers."""
    (folder / "a.dat").write_bytes(content)
    (folder / "b.dat").write_bytes(stored(SAMPLES, "<f4"))
    (folder / "b.dat.hdr").write_bytes(content)
    return analyse(folder / "a.dat") | analyse(folder / "b.dat")


def meta_seeds():
    tags = [
        rx_time(0, 1_706_702_400, 0.25),
        (0, "rx_freq", pmt.from_double(1e8)),
        (100, "rx_rate", pmt.from_double(1e3)),
        (100, "note", pmt.to_pmt({"a": [1, 2j], "b": SAMPLES[:2]})),
    ]
    with tempfile.TemporaryDirectory() as folder:
        for detached, name in ((False, "a"), (True, "a.hdr")):
            write_meta(Path(folder, "a"), SAMPLES, tags, 120, detached)
            yield Path(folder, name).read_bytes()


def try_archive(content, folder):
    # As for sdriq, the checksums are put right.
    blocks = bytearray(content)
    for first in range(0, len(blocks) - 511, 512):
        if blocks[first + 257 : first + 262] == b"ustar":
            blocks[first + 148 : first + 156] = b" " * 8
            blocks[first + 148 : first + 155] = b"%06o\0" % sum(blocks[first : first + 512])
    (folder / "a.sigmf").write_bytes(blocks)
    return analyse(folder / "a.sigmf") or analyse(folder / "a.sigmf/a", outputs=folder)


def archive_seeds():
    for name in ("a/a", "é/é"):
        pair = {"meta": sigmf_seeds()[0], "data": stored(SAMPLES[:128], "<i2")}
        yield tar({f"{name}.sigmf-{kind}": one for kind, one in pair.items()})[:4096]
    pair = {f"a.sigmf-{kind}": one for kind, one in pair.items()}
    yield tar(pair | {"b.sigmf-meta": b"{}"})[:4096]


def try_packed(content, folder):
    ending = {b"B": "bz2", b"\xfd": "xz"}.get(content[:1], "gz")
    (folder / f"a.cs16.{ending}").write_bytes(content)
    return analyse(folder / f"a.cs16.{ending}")


def packed_seeds():
    return [module.compress(stored(SAMPLES, "<i2")) for module in (gzip, bz2, lzma)]


def try_name(content, folder):
    facts = facts_in_name(PurePath(content[:255].decode(errors="surrogateescape")))
    assert facts.sample_rate is None or 0 < facts.sample_rate < 1e30
    assert facts.center_freq is None or 0 <= facts.center_freq < 1e30
    return facts.format is not None


def name_seeds():
    return [
        b"gqrx_20240131_120000_145800000_2400000_fc.raw",
        b"SDRSharp_20240131_120000Z_95500kHz_IQ.wav",
        b"20240131T120000Z_7074000_iq.wav",
        b"rec_2024-01-31T12_00_00_250.wav",
        b"2024-01-31_12-00-00_250000SPS_433920000Hz.s16",
        b"HackRF-20240131_120000-433_92MHz-2MSps-2MHz.complex16s",
        b"sigdigger_20240131_120000Z_2560000_433500000_float32_iq.raw",
        b"door-433,92MHz_250k.s16",
        b"door_40m_433.92MHz_250k.cu8.gz",
    ]
