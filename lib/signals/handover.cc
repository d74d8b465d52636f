// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/handover.h"

#include "core/vector_code.h"
#include "signals/correlation.h"
#include "signals/humps.h"
#include "signals/row_sums.h"

#include <cmath>

namespace gr::sparsefft {
namespace {

// The frames beside an edge that show where the power went, and those that show where it
// was before.
constexpr int most_frames_off = 8;
constexpr int most_frames_on = 32;
constexpr int least_frames_within = 6;
// A filter's slope may favour one tone by 6 dB.
constexpr double uneven = 4;
// Neighbours that merely fade never correlate so strongly.
constexpr double taking_turns = -0.7;
// How far one edge is followed: this many channels, and this many times its width.
constexpr int least_reach = 32;
constexpr int widths_of_reach = 3;

// The mean of some of these frames, without the channels that are taken meanwhile.
Profile
spectrum_of(const Cells& cells, const std::vector<int>& frames, const Boxes& taken)
{
    std::vector<const float*> rows;
    rows.reserve(most_frames_on);
    float level = 0;
    for (std::size_t index = 0; index < frames.size();
         index += frames.size() / most_frames_on + 1) {
        rows.push_back(cells.rows[frames[index]]);
        level += cells.level[frames[index]];
    }
    ScratchRow sums(cells.width);
    add_rows(rows.data(), static_cast<int>(rows.size()), cells.width, sums.data());
    const float share = 1 / static_cast<float>(rows.size());
    const auto looks = static_cast<float>(1 / (share * channels_per_look));
    Profile spectrum = profile_of(cells.channels(),
                                  { sums.data(), share },
                                  { cells.shape.data(), share * level },
                                  looks);
    const Span during{ frames.front(), frames.back() + 1 };
    for (const Box& box : taken) {
        const Span channels = box.channels.within(cells.channels());
        if (2 * box.frames.shared(during) > during.size() && !channels.is_empty()) {
            std::fill_n(&spectrum[channels.first], channels.size(), Profile::Place{});
        }
    }
    return spectrum;
}

// What some channels hold with the signal off, against what they hold with it on.
struct Change {
    void add(const Profile& with_on, const Profile& with_off, Span channels)
    {
        for (int channel = channels.first; channel < channels.end; ++channel) {
            const Profile::Place& before = with_on[channel];
            const Profile::Place& after = with_off[channel];
            if (before.looks > 0 && after.looks > 0) {
                on += before.excess();
                off += after.excess();
                noise_variance += after.noise * after.noise / after.looks;
                const double mean = std::max(before.power, before.noise);
                variance += mean * mean * (1 / before.looks + 1 / after.looks);
            }
        }
    }
    double gain() const { return off - on; }
    double score() const { return gain() / std::sqrt(variance); }

    double on = 0;
    double off = 0;
    // Of the gain, if nothing has changed.
    double variance = 0;
    // Of `off`, if it is only noise.
    double noise_variance = 0;
};

struct Transfer {
    Span hump;
    double lost;
    // In the hump, outside the band.
    Change change;
};

// The hump that gains most, if that is about what the band loses.
std::optional<Transfer> transfer(const Profile& on, const Profile& off, Span band)
{
    Change own;
    own.add(on, off, band);
    int peak = band.first;
    double most = 0;
    for (int channel = on.span.first; channel < on.span.end; ++channel) {
        const double gain = off[channel].excess() - 1.25 * on[channel].excess();
        if ((channel < band.first || channel >= band.end) && on[channel].looks > 0 &&
            off[channel].looks > 0 && gain > most) {
            most = gain;
            peak = channel;
        }
    }
    const double lost = -own.gain();
    if (!(lost > own.on / uneven && most > 0)) {
        return {};
    }
    const Span hump =
        hump_at(off, { off.mean_excess(Span{ peak, peak + 1 }.widened(2)), peak });
    Change other;
    other.add(on, off, { hump.first, std::min(hump.end, band.first) });
    other.add(on, off, { std::max(hump.first, band.end), hump.end });
    constexpr double deviations = 7;
    if (other.off > deviations * std::sqrt(other.noise_variance) &&
        uneven * other.gain() > lost && other.gain() < uneven * lost &&
        other.on < 2 * uneven * lost) {
        return Transfer{ hump, lost, other };
    }
    return {};
}

// At any one time most of its power is in a few channels.
bool is_tonal(const Cells& cells, Span frames, Span band, const Boxes& taken)
{
    constexpr double few_channels = 5;
    const auto middle = static_cast<int>(frames.middle());
    const Profile spectrum =
        cells.mean_spectrum({ Span{ middle, middle + 2 }.within(frames), band }, taken);
    const double width =
        place_of_share(spectrum, band, 0.95) - place_of_share(spectrum, band, 0.05);
    return width < few_channels + band.size() / 8.0;
}

// All but the middle of long gaps, which may be true silences.
std::vector<Span> near_runs(const Message& message)
{
    const Span all = message.frames.widened(-1);
    std::vector<Span> spans{ all };
    for (const Span& gap : message.gaps) {
        if (const Span far = gap.widened(-most_frames_off).within(all); !far.is_empty()) {
            spans.back().end = far.first;
            spans.push_back({ far.end, all.end });
        }
    }
    return spans;
}

// The frames that are not taken, and whose power is over a limit.
struct Tally {
    int count = 0;
    float power = 0;
    float excess = 0;
};

Tally tally_over(const Profile& envelope, const std::vector<Span>& spans, float limit)
{
    return vectorised([&, limit] {
        int count = 0;
        float powers = 0;
        float excesses = 0;
        for (const Span span : spans) {
            const Profile::Place* places =
                envelope.places.data() + (span.first - envelope.span.first);
            for (int index = 0; index < span.size(); ++index) {
                const float power = places[index].power;
                const float excess = power - places[index].noise;
                const int counts = static_cast<int>(places[index].looks > 0) &
                                   static_cast<int>(power > limit);
                count += counts;
                powers += static_cast<float>(counts) * power;
                excesses += static_cast<float>(counts) * excess;
            }
        }
        return Tally{ count, powers, excesses };
    });
}

} // namespace

std::optional<Handover> handover_within(const Cells& cells,
                                        const Message& message,
                                        const Profile& envelope,
                                        Span band,
                                        const Boxes& taken)
{
    const std::vector<Span> spans = near_runs(message);
    const Tally all = tally_over(envelope, spans, -HUGE_VALF);
    if (all.count < least_frames_within) {
        return {};
    }
    const float mean = all.power / static_cast<float>(all.count);
    const Tally above = tally_over(envelope, spans, mean);
    if (above.count == 0 || above.count == all.count ||
        uneven * (all.excess - above.excess) / (all.count - above.count) >
            (uneven - 1) * above.excess / above.count) {
        return {};
    }
    std::vector<int> frames;
    frames.reserve(all.count);
    for (const Span span : spans) {
        for (int frame = span.first; frame < span.end; ++frame) {
            if (envelope[frame].looks > 0) {
                frames.push_back(frame);
            }
        }
    }
    // Without branches, since noise decides them.
    std::vector<int> high(frames.size());
    std::vector<int> low(frames.size());
    std::size_t highs = 0;
    std::size_t lows = 0;
    for (const int frame : frames) {
        const auto is_high = static_cast<std::size_t>(envelope[frame].power > mean);
        high[highs] = low[lows] = frame;
        highs += is_high;
        lows += 1 - is_high;
    }
    high.resize(highs);
    low.resize(lows);
    const std::optional<Transfer> found =
        transfer(spectrum_of(cells, high, taken), spectrum_of(cells, low, taken), band);
    if (!found || !(found->change.score() > 2)) {
        return {};
    }
    Boxes left_out = taken;
    left_out.push_back({ message.frames, band });
    const Profile other = cells.along_time({ message.frames, found->hump }, left_out);
    const auto powers_of = [&](const Profile& profile) {
        std::vector<float> powers(frames.size());
        std::transform(frames.begin(), frames.end(), powers.begin(), [&](int frame) {
            return profile[frame].power;
        });
        return powers;
    };
    const Correlation correlation = correlation_of(powers_of(envelope), powers_of(other));
    const int distance = -found->hump.shared(band);
    const double score = found->change.score();
    // Over a few frames, some hump of the whole band will mirror it by chance.
    const bool is_near = distance <= widths_of_reach * band.size();
    const bool is_long = all.count >= 2 * least_frames_within;
    const bool is_sure =
        ((is_near || is_long) && correlation.is_significant && correlation.value < 0) ||
        (distance <= 0 && score > 4) ||
        (is_near && is_long && score > 3 && correlation.value < taking_turns);
    return is_sure
               ? std::optional(Handover{ found->hump, correlation.value < taking_turns })
               : std::nullopt;
}

std::optional<Handover> handover_at_ends(const Cells& cells,
                                         const Message& message,
                                         Span band,
                                         const Boxes& taken)
{
    const Span reach = band.widened(std::max(least_reach, widths_of_reach * band.size()))
                           .within(cells.channels());
    const auto across = [&](Span on, Span off) -> std::optional<Handover> {
        off = off.within(cells.frames());
        const std::optional<Transfer> found =
            off.is_empty() ? std::nullopt
                           : transfer(cells.mean_spectrum({ on, reach }, taken),
                                      cells.mean_spectrum({ off, reach }, taken),
                                      band);
        if (!found) {
            return {};
        }
        // One edge is little evidence, so the further away, the more it must show.
        const Change& change = found->change;
        const int distance = -found->hump.shared(band);
        const auto waited = [&](Span hump) {
            const Span just_before =
                on.within(off.widened(4))
                    .within(off.first < on.first ? Span{ on.first + 1, on.end }
                                                 : Span{ on.first, on.end - 1 });
            const Profile before = cells.mean_spectrum(
                { just_before.is_empty() ? on : just_before, hump }, taken);
            return before.total_excess(hump) < change.off - change.gain() / 2;
        };
        // Tones and sweeps jump. After a wide signal that ends, another sender answers.
        const bool may_jump = 2 * distance < band.size() ||
                              (is_tonal(cells, on, band, taken) && waited(found->hump));
        const bool keeps_its_power =
            std::abs(change.gain() - found->lost) < found->lost / 2;
        const bool is_sure =
            (distance <= 0 && change.score() > 3.5) ||
            (may_jump && distance <= band.size() && keeps_its_power &&
             change.score() > 2.7) ||
            (may_jump && change.score() > 5 && change.off > uneven * change.on);
        return is_sure ? std::optional(Handover{ found->hump }) : std::nullopt;
    };
    const Span all = message.frames;
    const Span first{ all.first,
                      message.gaps.empty() ? all.end : message.gaps.front().first };
    const Span last{ message.gaps.empty() ? all.first : message.gaps.back().end,
                     all.end };
    const auto beside = [](Span run) {
        return std::clamp(run.size() / 2, 2, most_frames_off);
    };
    if (const auto after = across(last.within({ all.end - most_frames_on, all.end }),
                                  { all.end, all.end + beside(last) })) {
        return after;
    }
    return across(first.within({ all.first, all.first + most_frames_on }),
                  { all.first - beside(first), all.first });
}

} // namespace gr::sparsefft
