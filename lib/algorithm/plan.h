// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/portable.h"

#include <gnuradio/sparsefft/engine/result.h>
#include <gnuradio/sparsefft/engine/samples.h>

#include <cstddef>

namespace gr::sparsefft {

// How chunks of one length are solved. It follows from the options alone, never from the
// samples or the device, so the cost is predictable and every device gives one answer.
// A dense plan is one frame of the whole chunk, and its channels are the DFT's bins.
struct Plan : PlanSummary {
    std::size_t fft_size = 0;
    std::size_t sparsity = 0;
    SampleType sample_type = SampleType::complex64;
    bool double_precision = false;
    // Whether single frames are searched too, for bursts that their mean would dilute.
    bool seeks_bursts = false;
    // From an amplitude to a DFT value.
    double value_scale = 1;
    // On one CPU core. Only its ratio between plans has to be right.
    double expected_seconds = 0;

    bool real_input() const { return is_real(sample_type); }

    double bins_per_channel() const
    {
        return static_cast<double>(fft_size) / static_cast<double>(frame_size);
    }

    // How many samples a device is sent.
    std::size_t gathered_samples() const
    {
        return algorithm == Algorithm::sublinear ? frame_count * frame_size : fft_size;
    }

    std::size_t gathered_bytes() const
    {
        return gathered_samples() * sample_bytes(sample_type);
    }
};

} // namespace gr::sparsefft
