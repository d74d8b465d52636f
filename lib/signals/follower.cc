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
            d_width_hz = std::max(swing_memory * d_width_hz, signal->bandwidth);
            const bool is_off =
                !d_aim || std::max(std::abs(now - *d_aim), std::abs(next - *d_aim)) >
                              std::max({ allowed, d_swing_hz, signal->frequency_error });
            const bool is_foreseen =
                d_has_switched ? signal->id < d_first_new_id : signal->drift != 0;
            const bool moves =
                is_off && (!d_aim || is_foreseen || is_repeated(*signal, chunk));
            d_stray = is_off && !moves ? signal : std::nullopt;
            if (moves) {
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

// One sight off the aim may be a keying click, one tone of FSK, or noise in a pause.
bool Follower::is_repeated(const PresentSignal& signal, const ChunkSpectrum& chunk) const
{
    if (!d_stray) {
        return false;
    }
    const double apart = std::abs(signal.frequency - d_stray->frequency);
    return apart < std::abs(signal.frequency - *d_aim) &&
           (signal.id == d_stray->id || apart < signal.bandwidth / 2 + lobe_hz(chunk));
}

// A step that undoes the last one is the signal's modulation, and no drift, if it is
// small and soon, or within the signal's width. The aim then goes half way, and stays
// there while the signal swings no further.
void Follower::aim_at(double frequency, const ChunkSpectrum& chunk)
{
    constexpr std::uint64_t soon_chunks = 16;
    const double step = frequency - d_aim.value_or(frequency);
    const double larger = std::max(std::abs(step), std::abs(d_step_hz));
    const bool is_soon = chunk.start - d_aimed_at < soon_chunks * chunk.fft_size;
    const bool swings =
        step * d_step_hz < 0 && larger < d_width_hz + (is_soon ? lobe_hz(chunk) : 0);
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
    const std::vector<PresentSignal> present = d_tracker.present();
    d_first_new_id = d_next_id;
    for (const PresentSignal& signal : present) {
        d_next_id = std::max(d_next_id, signal.id + 1);
    }
    const std::optional<PresentSignal> best =
        strongest_signal(present, config.search_ranges, d_followed);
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
