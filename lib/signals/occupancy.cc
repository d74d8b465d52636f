// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/occupancy.h"

#include "signals/humps.h"

#include <optional>

namespace gr::sparsefft {
namespace {

// The channels that hold 99% of a tone under Hann's window, at most and on average.
constexpr double widest_tone = 3.9;
constexpr double tone_width = 3.3;
constexpr int slice_count = 8;
// Student's t that chance passes once in 2,000 times, with six degrees of freedom.
constexpr double least_drift_score = 6.8;

// Bridges the channels that another signal fills all the time.
void fill_hidden(Profile& spectrum, Span span)
{
    for (int first = span.first; first < span.end; ++first) {
        int end = first;
        while (end < span.end && spectrum[end].looks == 0) {
            ++end;
        }
        if (first > span.first && end < span.end) {
            const bool is_lower = spectrum[first - 1].excess() < spectrum[end].excess();
            for (int channel = first; channel < end; ++channel) {
                spectrum[channel] = spectrum[is_lower ? first - 1 : end];
            }
        }
        first = end;
    }
}

double width_of(const Profile& spectrum, Span span)
{
    return place_of_share(spectrum, span, 0.995) - place_of_share(spectrum, span, 0.005);
}

double centroid_of(const Profile& spectrum, Span span)
{
    double total = 0;
    double moment = 0;
    for (int channel = span.first; channel < span.end; ++channel) {
        total += spectrum[channel].excess();
        moment += spectrum[channel].excess() * static_cast<double>(channel);
    }
    return total > 0 ? std::clamp<double>(moment / total, span.first, span.end - 1)
                     : span.middle();
}

// The width of a signal that the window all but hides. Variances add up, and that of a
// tone is a third of a channel squared, wherever it lies. 0 if noise explains the rest.
double width_by_variance(const Profile& spectrum, double centre)
{
    constexpr double tone_variance = 1.0 / 3;
    // Of a Gaussian, in standard deviations.
    constexpr double width_of_99_percent = 5.15;
    constexpr double least_variance = 0.01;
    const auto middle = static_cast<int>(std::lround(centre));
    const Span near = Span{ middle, middle + 1 }.widened(3).within(spectrum.span);
    double total = 0;
    double moment = 0;
    double error = 0;
    for (int channel = near.first; channel < near.end; ++channel) {
        const Profile::Place& place = spectrum[channel];
        if (place.looks > 0) {
            const double weight = (channel - centre) * (channel - centre) - tone_variance;
            total += place.excess();
            moment += weight * place.excess();
            // The floor is never known better than to a few per cent.
            error += weight * weight * place.noise *
                     ((place.noise + 2 * std::max(place.excess(), 0.0F)) / place.looks +
                      0.002 * place.noise);
        }
    }
    return moment > std::max(3 * std::sqrt(error), least_variance * total) && total > 0
               ? width_of_99_percent * std::sqrt(moment / total)
               : 0;
}

// A straight line through the centroids of a box's slices, in channels and frames.
struct Slope {
    double value;
    double error;
    double scatter;
};

std::optional<Slope> slope_of(const Cells& cells, const Box& box, const Boxes& others)
{
    const int frames = box.frames.size();
    if (frames < slice_count) {
        return {};
    }
    double sum = 0;
    double times = 0;
    double squares = 0;
    double moment = 0;
    double spread = 0;
    for (int slice = 0; slice < slice_count; ++slice) {
        const Span during{ box.frames.first + slice * frames / slice_count,
                           box.frames.first + (slice + 1) * frames / slice_count };
        const double place =
            centroid_of(cells.mean_spectrum({ during, box.channels }, others),
                        box.channels) -
            box.channels.middle();
        const double time = during.middle() - box.frames.middle();
        sum += place;
        times += time;
        squares += place * place;
        moment += place * time;
        spread += time * time;
    }
    // The slices differ by a frame, so their times do not lie evenly about the middle.
    moment -= sum * times / slice_count;
    spread -= times * times / slice_count;
    const double slope = moment / spread;
    const double scatter =
        std::sqrt(std::max(squares - sum * sum / slice_count - slope * moment, 0.0) /
                  (slice_count - 2));
    return Slope{ slope, scatter / std::sqrt(spread), scatter };
}

// The width of the spectrum that a receiver would see if it followed the slope.
double width_along(const Cells& cells, const Box& box, double slope, const Boxes& others)
{
    Profile sum{ box.channels, std::vector<Profile::Place>(box.channels.size()) };
    const int step = static_cast<int>(std::clamp<double>(0.5 / std::abs(slope), 1, 1024));
    for (int first = box.frames.first; first < box.frames.end; first += step) {
        const Span during = Span{ first, first + step }.within(box.frames);
        const auto shift = static_cast<int>(
            std::lround(slope * (during.middle() - box.frames.middle())));
        const Profile slice = cells.mean_spectrum({ during, box.channels }, others);
        const Span kept =
            box.channels.within({ box.channels.first - shift, box.channels.end - shift });
        const auto weight = static_cast<float>(during.size());
        for (int channel = kept.first; channel < kept.end; ++channel) {
            sum[channel].power += weight * slice[channel + shift].power;
            sum[channel].noise += weight * slice[channel + shift].noise;
            sum[channel].looks += slice[channel + shift].looks;
        }
    }
    const Level level = level_in(sum, sum.span);
    const double width = width_of(sum, with_flanks(sum, hump_at(sum, level)));
    // It also moves within each frame, and the shifts are whole channels.
    return std::max(width - 1.5 * std::abs(slope) - 0.5, 0.0);
}

} // namespace

Occupancy measure(const Cells& cells, const Box& box, Span room, const Boxes& others)
{
    Profile spectrum = cells.mean_spectrum({ box.frames, room }, others);
    fill_hidden(spectrum, box.channels);
    const Span band = with_flanks(spectrum, box.channels);

    Occupancy found;
    found.channels = band;
    found.resolution = cells.spacing;
    found.power = spectrum.total_excess(band);
    double width = width_of(spectrum, band);
    found.core_width =
        (place_of_share(spectrum, band, 0.75) - place_of_share(spectrum, band, 0.25)) *
        cells.spacing;
    const bool is_tone = width < widest_tone;
    const double centre =
        is_tone ? centroid_of(spectrum, band) : centre_of(spectrum, band);
    found.frequency = cells.cycles_at(centre);

    double noise = 0;
    for (int frame = box.frames.first; frame < box.frames.end; ++frame) {
        noise += cells.level[frame];
    }
    noise *= cells.shape[std::lround(centre)] / static_cast<float>(box.frames.size());
    found.noise_density = noise / cells.spacing;

    // That of a centroid, from the noise and from the signal's own randomness.
    const auto error_at = [&](double its_width) {
        const double looks = looks_in(box.frames.size(), std::max(its_width, 1.0));
        const double noise_share =
            noise * its_width / std::max(found.power, noise * 1e-3);
        return its_width / 2 *
               ((its_width < widest_tone ? 0 : 1) + noise_share +
                std::sqrt(noise_share)) /
               std::sqrt(looks);
    };
    double error = error_at(width);
    if (const auto slope = slope_of(cells, { box.frames, band }, others)) {
        error = std::max(error, slope->scatter / std::sqrt(slice_count));
        // In a short packet, the data moves the centroid by a part of the width.
        const double sweep = std::abs(slope->value) * box.frames.size();
        if (std::abs(slope->value) > least_drift_score * slope->error &&
            (is_tone || sweep > width / 3 || box.frames.size() > 16 * slice_count)) {
            // A smaller sweep hardly widens it.
            const double own_width =
                sweep > width / 8
                    ? std::min(
                          width,
                          width_along(cells, { box.frames, band }, slope->value, others))
                    : width;
            if (sweep > 10 * error_at(std::max(own_width, std::min(width, tone_width)))) {
                found.drift = slope->value * cells.spacing / cells.hop;
                found.drift_error = slope->error * cells.spacing / cells.hop;
                width = own_width;
            }
        }
    }
    found.frequency_error = error * cells.spacing;
    const bool sweeps =
        std::abs(found.drift) * box.frames.size() * cells.hop > cells.spacing / 8;
    if (width >= widest_tone) {
        found.width = std::sqrt(width * width - tone_width * tone_width) * cells.spacing;
    } else if (!sweeps) {
        found.width =
            std::min(width_by_variance(spectrum, centre), width) * cells.spacing;
    }
    return found;
}

} // namespace gr::sparsefft
