// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/portable.h"
#include "algorithm/window.h"

#include <gnuradio/sparsefft/engine/result.h>
#include <gnuradio/sparsefft/engine/samples.h>

#include <cmath>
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
    FrameWindow window = four_term_window();
    // Whether single frames are searched too, for bursts that their mean would dilute.
    bool seeks_bursts = false;
    // How far a line may move during the chunk. A dense plan only tells whether it does.
    double max_drift_bins = 0;
    // From an amplitude to a DFT value.
    double value_scale = 1;
    // On one CPU core. Only its ratio between plans has to be right.
    double expected_seconds = 0;

    constexpr bool real_input() const { return is_real(sample_type); }

    constexpr double bins_per_channel() const
    {
        return static_cast<double>(fft_size) / static_cast<double>(frame_size);
    }

    // How many independent values a channel's noise gives to a sum over the frames, at
    // the worst frequency.
    constexpr double independent_frames() const
    {
        return static_cast<double>(frame_count) /
               (algorithm == Algorithm::pruned ? 1 + 2 * window.overlap_correlation : 1);
    }

    // Real input has only the channels up to B / 2: the rest are their mirror images.
    constexpr std::size_t columns() const
    {
        return real_input() ? frame_size / 2 + 1 : frame_size;
    }

    // The points of a line search that covers a channel to each side. Its grid spans
    // twice the chunk or more, so that no peak falls far between two outputs.
    constexpr std::size_t widest_search() const
    {
        std::size_t points = 1;
        while (points * frame_size < 4 * fft_size) {
            points *= 2;
        }
        return points;
    }

    // The frames' powers are summed run by run, which keeps float32 accurate over
    // millions of frames. A split chunk is shared out in whole runs, so that no sum
    // changes. 48 frames make 12, which two, three, four or six devices share evenly.
    std::size_t runs() const
    {
        return static_cast<std::size_t>(
            std::sqrt(3.0 * static_cast<double>(frame_count)));
    }
    std::size_t first_frame_of(std::size_t run) const
    {
        return run * frame_count / runs();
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
