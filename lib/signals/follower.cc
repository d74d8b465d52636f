// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/follower.h"

#include "signals/strongest_signal.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace gr::sparsefft {
namespace {

// What a signal leaks into: its main lobe to one side, and a little more.
double lobe_hz(const ChunkSpectrum& chunk)
{
    constexpr double channels = 6;
    // A dense plan's channels are single bins, which a wandering line outgrows.
    constexpr double fewest_bins = 16;
    return std::max(channels * chunk.channel_hz(), fewest_bins * chunk.bin_hz());
}

} // namespace

Steering
Follower::update(const ChunkSpectrum& chunk, const FollowerConfig& config, bool retunes)
{
    const double hop_seconds =
        static_cast<double>(std::min(chunk.start - d_last_start, chunk.fft_size)) /
        chunk.sample_rate;
    Steering steering;
    if (!is_settling(chunk, config)) {
        TrackerConfig tracking;
        tracking.hold_seconds += config.settle_seconds;
        tracking.hold_chunks += 2;
        // A receiver does not land exactly where it is told to.
        tracking.tolerance_hz = retunes ? chunk.channel_hz() : 0;
        d_tracker.update(chunk, tracking);

        if (const std::optional<PresentSignal> signal = choose(config);
            signal && signal->is_seen) {
            // A message acts from the chunk's end until the next one's.
            const double now = signal->frequency + signal->drift * chunk.seconds() / 2;
            const double next = now + signal->drift * hop_seconds;
            steering.is_unheard = has_retuned_unheard(chunk, now, lobe_hz(chunk));
            // It acts a little early, by what the frequency may be off.
            const double error_hz = std::min(signal->bandwidth, chunk.channel_hz()) / 2;
            const double allowed =
                std::max(config.dead_band_hz / 2, 0.9 * config.dead_band_hz - error_hz);
            // A signal may stop swinging, so this is forgotten over some hundred chunks.
            constexpr double swing_memory = 0.997;
            d_swing_hz *= swing_memory;
            if (!d_aim ||
                std::max(std::abs(now - *d_aim), std::abs(next - *d_aim)) >
                    std::max({ allowed, d_swing_hz, signal->frequency_error })) {
                aim_at((now + next) / 2, chunk);
            }
        }
    }
    d_last_start = chunk.start;
    if (!d_aim) {
        return steering;
    }

    const double baseband = *d_aim - chunk.center_freq;
    if (std::exchange(d_baseband, baseband) != baseband) {
        steering.baseband = baseband;
    }
    d_offset = config.offset_hz.value_or(chunk.sample_rate / 4);
    const double center = *d_aim - d_offset;
    if (retunes && !d_is_unheard && std::exchange(d_commanded, center) != center) {
        steering.center = center;
        d_awaits_retune = true;
    }
    return steering;
}

// A small step that soon undoes the last one is the signal's modulation, and no drift.
// The aim then goes half way, and stays there while the signal swings no further.
void Follower::aim_at(double frequency, const ChunkSpectrum& chunk)
{
    constexpr std::uint64_t soon_chunks = 16;
    const double step = frequency - d_aim.value_or(frequency);
    const bool swings = step * d_step_hz < 0 &&
                        std::max(std::abs(step), std::abs(d_step_hz)) < lobe_hz(chunk) &&
                        chunk.start - d_aimed_at < soon_chunks * chunk.fft_size;
    if (swings) {
        d_swing_hz = std::max(d_swing_hz, std::abs(step) + std::abs(d_step_hz));
    }
    d_aim = frequency - (swings ? step / 2 : 0);
    d_step_hz = step;
    d_aimed_at = chunk.start;
}

// Samples that were on their way when the source retuned get the new centre all the same.
// The signal seems to jump in them, and following that would never end.
bool Follower::is_settling(const ChunkSpectrum& chunk, const FollowerConfig& config)
{
    if (std::exchange(d_center, chunk.center_freq).value_or(chunk.center_freq) !=
        chunk.center_freq) {
        constexpr double most_samples = 1e18;
        d_settled_from =
            chunk.start + static_cast<std::uint64_t>(std::min(
                              config.settle_seconds * chunk.sample_rate, most_samples));
        d_awaits_retune = d_is_unheard = false;
    } else if (chunk.start < d_last_start) {
        d_settled_from = 0;
    }
    return chunk.start < d_settled_from;
}

std::optional<PresentSignal> Follower::choose(const FollowerConfig& config)
{
    const std::optional<PresentSignal> best =
        strongest_signal(d_tracker.present(), config.search_ranges, d_followed);
    d_has_switched = best && best->id != d_followed;
    d_followed = best ? std::optional(best->id) : std::nullopt;
    return best;
}

// Then a new signal turns up just where the retune was to put the old one.
bool Follower::has_retuned_unheard(const ChunkSpectrum& chunk,
                                   double frequency,
                                   double margin_hz)
{
    const bool is_seen = d_awaits_retune && d_has_switched && d_commanded &&
                         std::abs(*d_commanded - chunk.center_freq) > 2 * margin_hz &&
                         std::abs(frequency - chunk.center_freq - d_offset) < margin_hz;
    return is_seen && !std::exchange(d_is_unheard, true);
}

} // namespace gr::sparsefft
