// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/growth.h"

#include "signals/handover.h"
#include "signals/humps.h"

#include <cmath>

namespace gr::sparsefft {
namespace {

// A slow sweep takes one for every few frames.
constexpr int most_growth_steps = 100;
constexpr std::size_t least_keyed_gaps = 8;
// A stretch whose duration times width is under this holds no more than a few symbols.
constexpr double bare_pulse = 20;
// Channels with 1% of the power, and a quarter of the noise, hardly move an envelope that
// must fall by 11 dB to count as off.
constexpr double negligible_share = 0.01;
constexpr double most_skirts = 0.25;

class Grower
{
public:
    Grower(const Cells& cells, const Boxes& taken)
        : d_cells(cells), d_taken(taken), d_left_out(taken)
    {
    }

    // Takes turns in frequency and in time until neither changes, and then sees whether
    // the signal has only moved.
    std::optional<Growth> grow(const Box& seed)
    {
        d_part.box = seed;
        if (!fit_channels()) {
            return {};
        }
        // Since the last handover.
        Boxes tried;
        for (int step = 0; step < most_growth_steps; ++step) {
            const Box before = tried.emplace_back(d_part.box);
            if (!fit_frames() ||
                (!(d_part.box.frames == before.frames) && !fit_channels())) {
                return {};
            }
            if (changes_envelope(before.channels)) {
                // Boxes may lead to each other in a circle, whose whole turns change
                // nothing.
                if (const auto same = std::find(tried.begin(), tried.end(), d_part.box);
                    same != tried.end()) {
                    const auto turn = static_cast<int>(tried.end() - same);
                    step += (most_growth_steps - 1 - step) / turn * turn;
                }
                continue;
            }
            if (!follow_power()) {
                break;
            }
            tried.clear();
            if (!fit_channels()) {
                return {};
            }
        }
        fit_skirts();
        const Box& box = d_part.box;
        d_part.power = d_cells.mean_spectrum(box, d_taken).total_excess(box.channels);
        d_part.level = d_part.power / std::clamp(d_duty, 0.01, 1.0);
        return Growth{ d_part, std::move(d_spectrum) };
    }

private:
    // Whether the channels that it has gained or lost call for another fit in time. What
    // fills the window has no edges that a skirt could move.
    bool changes_envelope(Span before) const
    {
        const Span now = d_part.box.channels;
        if (now == before) {
            return false;
        }
        const Span either = now.hull(before);
        const Span both = now.within(before);
        const auto power_in = [&](Span span) {
            return std::abs(d_spectrum.total_excess(span));
        };
        return !(d_part.box.frames == d_cells.frames()) ||
               !holds(d_spectrum.span, either, d_cells.channels()) ||
               either.size() - both.size() > most_skirts * both.size() ||
               power_in({ either.first, both.first }) +
                       power_in({ both.end, either.end }) >
                   negligible_share * power_in(both);
    }

    void fit_skirts()
    {
        const Box& box = d_part.box;
        for (;;) {
            d_part.skirts = with_skirts(d_spectrum, box.channels);
            if (holds(d_spectrum.span, d_part.skirts.widened(2), d_cells.channels())) {
                return;
            }
            const Span seen = d_spectrum.span.widened(d_spectrum.span.size())
                                  .within(d_cells.channels());
            d_spectrum = d_cells.along_frequency({ box.frames, seen }, d_taken);
        }
    }

    bool follow_power()
    {
        Box& box = d_part.box;
        std::optional<Handover> next =
            handover_within(d_cells, d_message, d_envelope, box.channels, d_taken);
        // Its gaps may be true silences, between packets that are too narrow to be known
        // as such.
        if (!next && !d_message.gaps.empty()) {
            next = handover_within(d_cells,
                                   { longest_run(d_message), 0, false, {} },
                                   d_envelope,
                                   box.channels,
                                   d_taken);
        }
        if (!next) {
            next = handover_at_ends(d_cells, d_message, box.channels, d_taken);
        }
        if (!next || d_cells.wraps(box.channels, next->channels)) {
            return false;
        }
        const Span between{ std::min(box.channels.end, next->channels.end),
                            std::max(box.channels.first, next->channels.first) };
        if (between.size() > box.channels.size()) {
            // Other signals may lie there, which a lasting claim would hide.
            if (box.frames == d_cells.frames() && d_message.gaps.empty()) {
                return false;
            }
            d_left_out.push_back({ d_cells.frames(), between });
        }
        box.channels = d_visited = box.channels.hull(next->channels);
        d_part.has_tones = d_part.has_tones || next->takes_turns;
        return true;
    }

    // It looks only as far as it needs to.
    bool fit_channels()
    {
        Box& box = d_part.box;
        for (int margin = 8 + box.channels.size() / 4;; margin *= 4) {
            const Span seen = box.channels.widened(margin).within(d_cells.channels());
            d_spectrum = d_cells.along_frequency({ box.frames, seen }, d_taken);
            const Level level = level_in(d_spectrum, box.channels);
            if (!(level.excess > 0)) {
                return false;
            }
            const Span hump = hump_at(d_spectrum, level);
            if (holds(seen, hump.widened(2 + hump.size() / 8), d_cells.channels())) {
                box.channels = d_visited.is_empty() ? hump : hump.hull(d_visited);
                return true;
            }
        }
    }

    bool fit_frames()
    {
        Box& box = d_part.box;
        for (int margin = 64 + box.frames.size() / 4;; margin *= 32) {
            const Span seen = box.frames.widened(margin).within(d_cells.frames());
            d_envelope = d_cells.along_time({ seen, box.channels }, d_left_out);
            const Level level = level_in(d_envelope, box.frames);
            if (!(level.excess > 0)) {
                return false;
            }
            d_message =
                message_at(d_envelope, level, longest_pulse(), d_cells.longest_hold);
            if (holds(seen,
                      d_message.frames.widened(1 + (d_message.is_pulsed ? 64 : 6) *
                                                       d_message.hold),
                      d_cells.frames())) {
                box.frames = d_message.frames;
                d_part.hold = d_message.hold;
                d_part.edge_error = d_message.edge_error;
                d_part.is_keyed =
                    d_message.is_pulsed && d_message.gaps.size() >= least_keyed_gaps;
                d_part.fade_in = fading_frames(d_envelope, box.frames, 1, level.excess);
                d_part.fade_out = fading_frames(d_envelope, box.frames, -1, level.excess);
                d_duty = d_envelope.mean_excess(box.frames) / level.excess;
                return true;
            }
        }
    }

    static bool holds(Span seen, Span needed, Span all)
    {
        return needed.within(all).hull(seen) == seen;
    }

    // In frames. The width is that of most of the power, less the window's own.
    double longest_pulse() const
    {
        const Span band = d_part.box.channels;
        const double channels = place_of_share(d_spectrum, band, 0.85) -
                                place_of_share(d_spectrum, band, 0.15);
        constexpr double of_a_tone = 1.5;
        const double own =
            std::sqrt(std::max(channels * channels - of_a_tone * of_a_tone, 0.25));
        return bare_pulse / (own * d_cells.spacing * d_cells.hop);
    }

    const Cells& d_cells;
    const Boxes& d_taken;
    // With the channels between distant tones, which would add only noise.
    Boxes d_left_out;
    Part d_part;
    Profile d_envelope;
    Profile d_spectrum;
    Message d_message;
    double d_duty = 1;
    // The channels that it is known to move between, whatever valleys lie there.
    Span d_visited;
};

} // namespace

std::optional<Growth> grow(const Cells& cells, const Box& seed, const Boxes& taken)
{
    return Grower(cells, taken).grow(seed);
}

} // namespace gr::sparsefft
