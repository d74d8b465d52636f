// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/buffer.h"
#include "signals/stretch.h"

#include <array>
#include <cstdint>
#include <map>
#include <vector>

namespace gr::sparsefft {

// The mean and the maximum of the frames' spectra, as Welch's method with Hann's window
// gives them. Nothing is taken out, so a receiver's spike at its centre shows.
struct MeasuredSpectrum {
    // 0 if there was none. The vectors are then empty.
    std::uint64_t frames = 0;
    double channel_hz = 0;
    // In Hz and rising, the centre frequency included.
    std::vector<double> frequency;
    // In dBFS in 1 Hz.
    std::vector<float> mean_db;
    std::vector<float> max_db;
};

// Each channel's total and largest power, over some frames at one tuning.
class ChannelPowers
{
public:
    explicit ChannelPowers(int channels);

    void add(const float* sums, int frames);
    // For the caller to raise, with each frame.
    float* peaks() { return d_peaks.data(); }
    void clear();

    int channels() const { return static_cast<int>(d_sums.size()); }
    std::uint64_t frames() const { return d_frames; }
    double sum(int channel) const { return d_sums[channel] + d_latest_sums[channel]; }
    float peak(int channel) const { return d_peaks[channel]; }

private:
    std::uint64_t d_frames = 0;
    std::vector<double> d_sums;
    std::uint64_t d_latest_frames = 0;
    Buffer<float> d_latest_sums;
    Buffer<float> d_peaks;
};

// Adds up the channels of any number of tunings, on the first one's grid. Its memory
// follows the range that they cover. Another width of channel starts it anew.
class SpectrumSum
{
public:
    void add(const ChannelPowers& powers, const Stretch& stretch, bool is_real);
    MeasuredSpectrum spectrum() const;

private:
    struct Channel {
        double sum = 0;
        std::uint64_t frames = 0;
        float peak = 0;
    };
    static constexpr std::int64_t page_channels = 128;

    std::uint64_t d_frames = 0;
    double d_origin_hz = 0;
    double d_channel_hz = 0;
    std::map<std::int64_t, std::array<Channel, page_channels>> d_pages;
};

} // namespace gr::sparsefft
