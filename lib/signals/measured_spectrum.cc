// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/measured_spectrum.h"

#include "core/vector_code.h"

#include <algorithm>
#include <cmath>

namespace gr::sparsefft {
namespace {

constexpr std::size_t frames_in_a_batch = ChannelPowers::frames_in_a_batch;
// A float holds the sum of so many frames to a thousandth of a decibel.
constexpr std::uint64_t frames_in_a_float = 1024;
// Stands for silence, far under any converter's noise.
constexpr double least_density = 1e-30;

template <std::size_t Frames>
SPARSEFFT_INLINE void
add_and_hold(const float* const* rows, int count, float* sums, float* peaks)
{
    std::array<const float*, Frames> held{};
    std::copy_n(rows, Frames, held.begin());
    SPARSEFFT_INDEPENDENT
    for (int index = 0; index < count; ++index) {
        float sum = sums[index];
        float peak = peaks[index];
        SPARSEFFT_UNROLLED
        for (const float* row : held) {
            const float power = row[index];
            sum += power;
            peak = power > peak ? power : peak;
        }
        sums[index] = sum;
        peaks[index] = peak;
    }
}

void add_and_hold(const std::vector<const float*>& rows,
                  int count,
                  float* sums,
                  float* peaks)
{
    vectorised([=, &rows] {
        if (rows.size() == frames_in_a_batch) {
            add_and_hold<frames_in_a_batch>(rows.data(), count, sums, peaks);
            return;
        }
        for (const float* row : rows) {
            add_and_hold<1>(&row, count, sums, peaks);
        }
    });
}

float density_db(double power, double channel_hz)
{
    return 10 *
           static_cast<float>(std::log10(std::max(power / channel_hz, least_density)));
}

} // namespace

ChannelPowers::ChannelPowers(int channels)
    : d_sums(channels), d_latest_sums(channels), d_peaks(channels)
{
}

void ChannelPowers::add_frame(const float* powers)
{
    d_waiting.push_back(powers);
    if (d_waiting.size() == frames_in_a_batch) {
        flush();
    }
}

void ChannelPowers::flush()
{
    add_and_hold(d_waiting, channels(), d_latest_sums.data(), d_peaks.data());
    d_frames += d_waiting.size();
    d_latest_frames += d_waiting.size();
    d_waiting.clear();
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
    d_waiting.clear();
    d_frames = d_latest_frames = 0;
    std::fill(d_sums.begin(), d_sums.end(), 0.0);
    std::fill(d_latest_sums.begin(), d_latest_sums.end(), 0.0F);
    std::fill(d_peaks.begin(), d_peaks.end(), 0.0F);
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
