// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/crowds.h"

#include "signals/box_scan.h"
#include "signals/humps.h"

#include <cmath>

namespace gr::sparsefft {
namespace {

// A filter's slope, or an uneven code, favours one side by less.
constexpr double lopsided_tones = 8;
// The sidebands of AM or PSK are as good as equal.
constexpr double lopsided_sidebands = 1.7;
// A hump 30 dB down may be any signal's own spur.
constexpr double spur = 1000;
constexpr int most_humps = 8;
// On short waves a signal fades out for this long.
constexpr double longest_fade_seconds = 2;

// No valley parts it from the other, on the way up to that.
bool is_flank(const Cells& fine, const Box& box, Span other)
{
    const Span between{ std::min(box.channels.end, other.end) - 1,
                        std::max(box.channels.first, other.first) + 1 };
    const Profile spectrum =
        fine.along_frequency({ box.frames, box.channels.hull(other) }, {});
    const double own = spectrum.mean_excess(box.channels);
    for (int channel = between.first; channel + 1 < between.end; ++channel) {
        if (spectrum.mean_excess({ channel, channel + 2 }) < own / 2) {
            return false;
        }
    }
    return true;
}

// The strongest that have a peak of their own.
std::vector<Span> humps_of(const Profile& spectrum, Span all, double least_power)
{
    const double least = std::max(spectrum.total_excess(all) / spur, least_power);
    const auto at = [&](int channel) {
        return spectrum[std::clamp(channel, spectrum.span.first, spectrum.span.end - 1)]
            .excess();
    };
    Profile left = spectrum;
    std::vector<Span> humps;
    for (int count = 0; count < most_humps; ++count) {
        const int peak = level_in(left, all).peak;
        const Profile::Place top = left[peak];
        if (top.looks == 0 || top.power < 2 * cfar_threshold(top.looks) * top.noise) {
            break;
        }
        Span free{ peak, peak + 1 };
        for (; free.first > left.span.first && left[free.first - 1].looks > 0;
             --free.first) {
        }
        for (; free.end < left.span.end && left[free.end].looks > 0; ++free.end) {
        }
        const Span hump = hump_at(left, { top.excess(), peak }).within(free);
        if (spectrum.total_excess(hump) > least &&
            4 * std::max(at(hump.first - 1), at(hump.end)) < top.excess()) {
            humps.push_back(hump);
        }
        std::fill_n(&left[hump.first], hump.size(), Profile::Place{});
    }
    return humps;
}

bool lie_evenly(const Profile& spectrum,
                const std::vector<Span>& humps,
                double centre,
                double lopsided)
{
    const auto turn = static_cast<int>(std::lround(2 * centre)) + 1;
    return std::all_of(humps.begin(), humps.end(), [&](Span hump) {
        const Span mirrored = Span{ turn - hump.end, turn - hump.first }.widened(1);
        return lopsided * spectrum.total_excess(mirrored) > spectrum.total_excess(hump);
    });
}

// Half the mean square of the envelope's change over `lag` samples, against its square.
// Fading and keying are slow, and add little to it.
double swing_of(const CloseUp& close, int lag)
{
    std::vector<float> powers(close.samples.size());
    std::transform(close.samples.begin(),
                   close.samples.end(),
                   powers.begin(),
                   [](std::complex<float> sample) { return std::norm(sample); });
    const auto size = static_cast<std::size_t>(close.frame_size);
    double changes = 0;
    double squares = 0;
    for (std::size_t first = 0; first + size + lag <= powers.size(); first += size) {
        double sum = 0;
        for (std::size_t index = first; index < first + size; ++index) {
            const double change = powers[index + lag] - powers[index];
            changes += change * change / 2;
            sum += powers[index];
        }
        squares += sum * sum / static_cast<double>(size);
    }
    return squares > 0 ? changes / squares : 1;
}

// Two transmitters beat with each other, and the tones of one do not. This is the share
// of that beat which the envelope shows, or 1 if it cannot tell.
double
share_of_beat(const CloseUp& close, const Profile& spectrum, std::vector<Span> humps)
{
    constexpr double least_beat = 0.1;
    double total = 0;
    for (const Profile::Place& place : spectrum.places) {
        total += place.power;
    }
    const auto share_of = [&](Span hump) { return spectrum.total_excess(hump) / total; };
    std::sort(humps.begin(), humps.end(), [&](Span one, Span other) {
        return share_of(one) > share_of(other);
    });
    double shares = 0;
    double squares = 0;
    for (const Span& hump : humps) {
        shares += share_of(hump);
        squares += share_of(hump) * share_of(hump);
    }
    // Over half a period of the two strongest, their own beat counts twice.
    const double apart = std::abs(place_of_share(spectrum, humps[0], 0.5) -
                                  place_of_share(spectrum, humps[1], 0.5));
    const auto lag = static_cast<int>(
        std::max(std::lround(close.frame_size / std::max(2 * apart, 1.0)), 1L));
    const double again = 2 * share_of(humps[0]) * share_of(humps[1]);
    const double beat = shares * shares - squares + again;
    if (!(beat > least_beat)) {
        return 1;
    }
    // Tones give about 0. Far less means that the rest is alike over the lag, and no
    // noise.
    const double share = 1 - (1 - squares + again - swing_of(close, lag)) / beat;
    return share > -1 ? share : 1;
}

} // namespace

bool is_crowded(const CloseUp& close, const Boxes& others)
{
    const Cells& fine = close.cells;
    const Profile spectrum =
        fine.along_frequency({ fine.frames(), fine.channels() }, others);
    const Span all = without_noise(spectrum, spectrum.span);
    const std::vector<Span> humps =
        all.is_empty() ? std::vector<Span>{} : humps_of(spectrum, all, fine.least_power);
    if (humps.size() < 2) {
        return false;
    }
    const double between_tones = centre_of(spectrum, all);
    const double beat = share_of_beat(close, spectrum, humps);
    const double lopsided = beat < 0.8 ? lopsided_tones : lopsided_sidebands;
    return beat > 0.5 && !lie_evenly(spectrum, humps, between_tones, lopsided) &&
           !lie_evenly(
               spectrum, humps, place_of_share(spectrum, humps[0], 0.5), lopsided);
}

std::vector<Subject> crowd_in(const Cells& fine, const Boxes& others)
{
    const std::vector<Part> parts = find_parts(fine, others);
    const auto fade =
        static_cast<int>(longest_fade_seconds * fine.nominal_rate / fine.hop);
    std::vector<Family> families;
    for (const std::size_t index : most_energetic_first(parts)) {
        const Part& part = parts[index];
        const auto goes_on = [&](const Family& family) {
            const Span band = family.box.channels.widened(1);
            return 3 * band.shared(part.box.channels) > 2 * part.box.channels.size() &&
                   family.box.frames.shared(part.box.frames) > -fade;
        };
        const auto spills = [&](const Family& family) {
            return 2 * family.box.frames.widened(2).shared(part.box.frames) >
                       part.box.frames.size() &&
                   parts[family.members[0]].level > part.level &&
                   is_flank(fine, part.box, family.box.channels);
        };
        if (const auto home = std::find_if(families.begin(), families.end(), goes_on);
            home != families.end()) {
            home->members.push_back(index);
            home->box.frames = home->box.frames.hull(part.box.frames);
            // It may have bridged a fade.
            const auto next = std::find_if(home + 1, families.end(), goes_on);
            if (next != families.end()) {
                // The strongest part alone sets the band.
                next->box.channels = home->box.channels;
                home->absorb(*next);
                families.erase(next);
            }
        } else if (const auto cause =
                       std::find_if(families.begin(), families.end(), spills);
                   cause != families.end()) {
            cause->members.push_back(index);
        } else {
            families.push_back({ { index }, {}, part.box, false, Artefact::none });
        }
    }
    std::vector<Subject> crowd;
    for (const Family& family : families) {
        Subject& subject = crowd.emplace_back(subject_of(parts, family));
        subject.others.insert(subject.others.end(), others.begin(), others.end());
        subject.channels = subject.box.channels;
    }
    return crowd;
}

} // namespace gr::sparsefft
