// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/parts.h"

#include "signals/handover.h"
#include "signals/humps.h"
#include "signals/quantile.h"
#include "signals/seeds.h"

#include <cmath>
#include <numeric>
#include <optional>

namespace gr::sparsefft {
namespace {

// These bound the work on a spectrogram that is nothing but signals.
constexpr int most_growth_steps = 100;
constexpr int most_rounds = 16;
constexpr std::size_t most_parts = 1024;

// A stretch whose duration times width is under this holds no more than a few symbols.
constexpr double bare_pulse = 20;

// Real noise is impulsive, which shows most in a few cells. So those need 5 dB more.
constexpr int blip_cells = 48;
constexpr double blip_margin = 3;

// A filter ripples by 2 dB, and changes with the load on the receiver.
constexpr int ripple_channels = 12;
constexpr double ripple_excess = 0.6;

constexpr float plateau = 1.5F;
// Over the passband's noise, this is a signal whatever its shape.
constexpr double clear_excess = 4;

class Grower
{
public:
    Grower(const Cells& cells, const Boxes& taken)
        : d_cells(cells), d_taken(taken), d_left_out(taken)
    {
    }

    // Takes turns in frequency and in time until neither changes, and then sees whether
    // the signal has only moved.
    std::optional<Part> grow(const Box& seed)
    {
        d_part.box = seed;
        if (!fit_channels()) {
            return {};
        }
        for (int step = 0; step < most_growth_steps; ++step) {
            const Box before = d_part.box;
            if (!fit_frames() ||
                (!(d_part.box.frames == before.frames) && !fit_channels())) {
                return {};
            }
            if (!(d_part.box.channels == before.channels)) {
                continue;
            }
            if (!follow_power()) {
                break;
            }
            if (!fit_channels()) {
                return {};
            }
        }
        fit_skirts();
        return weigh() ? std::optional(d_part) : std::nullopt;
    }

    // Of the part that was grown, as far as its skirts go.
    const Profile& spectrum() const { return d_spectrum; }

private:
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
            d_message = message_at(d_envelope, level, longest_pulse());
            if (holds(seen,
                      d_message.frames.widened(1 + (d_message.is_pulsed ? 64 : 6) *
                                                       d_message.hold),
                      d_cells.frames())) {
                box.frames = d_message.frames;
                d_part.hold = d_message.hold;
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

    bool is_blip() const
    {
        return d_part.box.frames.size() * d_part.box.channels.size() <= blip_cells;
    }

    // It is fainter than the noise that the receiver lets through.
    bool is_in_stop_band(const Profile& spectrum) const
    {
        const Box& box = d_part.box;
        return spectrum.mean_excess(box.channels) <
               d_cells.passband_shape * d_cells.level[box.frames.first];
    }

    // Wide and faint, and not seen both to come and to go.
    bool may_be_ripple() const
    {
        const Box& box = d_part.box;
        const int middle = static_cast<int>(box.channels.middle());
        return box.channels.size() >= ripple_channels &&
               (box.frames.first < 2 || box.frames.end + 2 > d_cells.frames().end) &&
               d_spectrum.mean_excess(box.channels) <
                   ripple_excess * d_cells.shape[middle];
    }

    // Wide, and no higher than what lies beside it at the time: the floor has changed its
    // shape.
    bool is_plateau() const
    {
        const Box& box = d_part.box;
        const int width = box.channels.size();
        if (d_part.has_tones || width < std::max(ripple_channels, d_cells.width / 16) ||
            d_spectrum.mean_excess(box.channels) >
                clear_excess * d_cells.passband_shape) {
            return false;
        }
        const Span seen = box.channels.widened(width / 2).within(d_cells.channels());
        const Profile spectrum = d_cells.along_frequency({ box.frames, seen }, d_taken);
        const auto power_in = [&](Span span, double share) {
            std::vector<float> powers;
            for (int channel = span.first; channel < span.end; ++channel) {
                if (spectrum[channel].looks > 0) {
                    powers.push_back(spectrum[channel].power);
                }
            }
            return powers.empty() ? 0 : quantile(powers, share);
        };
        const float beside = std::max(power_in({ seen.first, box.channels.first }, 0.3),
                                      power_in({ box.channels.end, seen.end }, 0.3));
        return beside == 0 ? 10 * width > 9 * d_cells.width
                           : power_in(box.channels, 0.95) < plateau * beside;
    }

    bool weigh()
    {
        const Box& box = d_part.box;
        const Profile spectrum = d_cells.mean_spectrum(box, d_taken);
        d_part.power = spectrum.mean_excess(box.channels) * box.channels.size();
        d_part.level = d_part.power / std::clamp(d_duty, 0.01, 1.0);

        // The best of its channels and all of them, since a hump may be peaked or flat.
        double looks = 0;
        double sum = 0;
        double margin = 0;
        for (int channel = box.channels.first; channel < box.channels.end; ++channel) {
            const Profile::Place& place = d_spectrum[channel];
            if (place.looks > 0) {
                const double ratio = place.power / place.noise;
                looks += place.looks;
                sum += place.looks * ratio;
                margin = std::max(
                    margin,
                    (ratio - 1) / (cfar_threshold(place.looks * channels_per_look) - 1));
            }
        }
        if (looks > 0) {
            margin =
                std::max(margin, (sum / looks - 1) / (cfar_threshold(looks + 1) - 1));
        }
        d_part.is_marginal = is_blip() ? margin < blip_margin || is_in_stop_band(spectrum)
                                       : margin < 1 || may_be_ripple();
        d_part.is_floor = is_plateau();
        return d_part.power > 0 && d_part.level > d_cells.least_power && margin > 0.5;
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

std::vector<Part> find_parts(const Cells& cells, Boxes taken)
{
    const Box all{ cells.frames(), cells.channels() };
    taken.erase(std::remove_if(taken.begin(),
                               taken.end(),
                               [&](const Box& box) { return !box.meets(all); }),
                taken.end());
    SeedFinder finder(cells);
    for (const Box& box : taken) {
        finder.remove(box);
    }
    std::vector<Part> parts;
    // Seeds that were used, or came to nothing.
    Boxes spent = taken;
    Boxes shaded;

    const auto grow_all = [&](const Boxes& seeds) {
        const auto known = static_cast<std::ptrdiff_t>(spent.size());
        shaded.clear();
        for (const Box& seed : seeds) {
            const auto meets_seed = [&](const Box& box) { return box.meets(seed); };
            if (parts.size() == most_parts ||
                std::any_of(spent.begin() + known, spent.end(), meets_seed) ||
                std::any_of(shaded.begin(), shaded.end(), meets_seed)) {
                continue;
            }
            Grower grower(cells, taken);
            const std::optional<Part> part = grower.grow(seed);
            if (part && !part->is_floor) {
                finder.shade({ part->box.frames, part->skirts }, grower.spectrum());
                shaded.push_back({ part->box.frames, part->skirts });
                parts.push_back(*part);
                taken.push_back(claim_of(*part));
            }
            spent.push_back(part ? claim_of(*part) : seed);
            finder.remove(spent.back());
        }
        return spent.begin() + known != spent.end();
    };
    for (int round = 0; round < most_rounds && grow_all(finder.strong_seeds()); ++round) {
    }
    for (int round = 0; round < most_rounds && grow_all(finder.seeds()); ++round) {
    }
    for (const Part& part : parts) {
        spent.push_back({ part.box.frames, part.skirts });
    }
    grow_all(finder.brief_seeds(spent));
    return parts;
}

std::vector<std::size_t> most_energetic_first(const std::vector<Part>& parts)
{
    std::vector<std::size_t> order(parts.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](std::size_t one, std::size_t other) {
        return energy_of(parts[one]) > energy_of(parts[other]);
    });
    return order;
}

} // namespace gr::sparsefft
