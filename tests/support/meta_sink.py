# SPDX-License-Identifier: GPL-3.0-or-later
"""Has GNU Radio's own File Meta Sink write a recording."""

import pmt
from gnuradio import blocks, gr

from tests.support.recordings import RATE


def write_meta(path, samples, tags=(), segment=30_000, detached=False, relative_rate=1):
    """Each tag is (sample, key, value)."""
    made = [
        gr.tag_utils.python_to_tag((offset, pmt.intern(key), value, pmt.PMT_F))
        for offset, key, value in tags
    ]
    sink = blocks.file_meta_sink(
        8,
        str(path),
        RATE,
        relative_rate,
        blocks.GR_FILE_FLOAT,
        True,
        segment,
        detached_header=detached,
    )
    top = gr.top_block()
    top.connect(blocks.vector_source_c(samples, False, 1, made), sink)
    top.run()
    sink.close()


def rx_time(offset, whole, fraction):
    return offset, "rx_time", pmt.make_tuple(pmt.from_uint64(whole), pmt.from_double(fraction))
