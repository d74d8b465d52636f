// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/measured_spectrum.h"

#include "signals/row_sums.h"

#include <algorithm>
#include <cmath>

namespace gr::sparsefft {
namespace {

// A float holds the sum of so many frames to a thousandth of a decibel.
constexpr std::uint64_t frames_in_a_float = 1024;
// Stands for silence, far under any converter's noise.
constexpr double least_density = 1e-30;

float density_db(double power, double channel_hz)
{
    return 10 *
           static_cast<float>(std::log10(std::max(power / channel_hz, least_density)));
}

} // namespace

ChannelPowers::ChannelPowers(int channels)
    : d_sums(channels), d_latest_sums(channels), d_peaks(channels)
{
    clear();
}

void ChannelPowers::add(const float* sums, int frames)
{
    add_row(sums, 1, channels(), d_latest_sums.data());
    d_frames += frames;
    d_latest_frames += frames;
    if (d_latest_frames >= frames_in_a_float) {
        d_latest_frames = 0;
        for (int channel = 0; channel < channels(); ++channel) {
            d_sums[channel] = sum(channel);
            d_latest_sums[channel] = 0;
        }
    }
}

void ChannelPowers::clear()
{
    d_frames = d_latest_frames = 0;
    std::fill(d_sums.begin(), d_sums.end(), 0.0);
    std::fill_n(d_latest_sums.data(), channels(), 0.0F);
    std::fill_n(d_peaks.data(), channels(), 0.0F);
}

void SpectrumSum::add(const ChannelPowers& powers, const Stretch& stretch, bool is_real)
{
    if (powers.frames() == 0) {
        return;
    }
    const double channel_hz = stretch.sample_rate / (is_real ? 2 : 1) / powers.channels();
    const double first_hz = stretch.hz_at(is_real ? 0 : -0.5);
    if (channel_hz != d_channel_hz) {
        *this = {};
        d_channel_hz = channel_hz;
        d_origin_hz = first_hz;
    }
    d_frames += powers.frames();
    constexpr double furthest = 1e18;
    const std::int64_t first = std::llround(
        std::clamp((first_hz - d_origin_hz) / channel_hz, -furthest, furthest));
    for (int index = 0; index < powers.channels();) {
        std::int64_t place =
            ((first + index) % page_channels + page_channels) % page_channels;
        auto& page = d_pages[first + index - place];
        for (; place < page_channels && index < powers.channels(); ++place, ++index) {
            page[place].sum += powers.sum(index);
            page[place].frames += powers.frames();
            page[place].peak = std::max(page[place].peak, powers.peak(index));
        }
    }
}

MeasuredSpectrum SpectrumSum::spectrum() const
{
    MeasuredSpectrum spectrum;
    spectrum.frames = d_frames;
    spectrum.channel_hz = d_channel_hz;
    for (const auto& [first, page] : d_pages) {
        for (std::int64_t place = 0; place < page_channels; ++place) {
            if (const Channel& channel = page[place]; channel.frames > 0) {
                spectrum.frequency.push_back(
                    d_origin_hz + static_cast<double>(first + place) * d_channel_hz);
                spectrum.mean_db.push_back(density_db(
                    channel.sum / static_cast<double>(channel.frames), d_channel_hz));
                spectrum.max_db.push_back(density_db(channel.peak, d_channel_hz));
            }
        }
    }
    return spectrum;
}

} // namespace gr::sparsefft
