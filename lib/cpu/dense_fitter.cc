// SPDX-License-Identifier: GPL-3.0-or-later
#include "cpu/dense_fitter.h"

#include "algorithm/gates.h"
#include "algorithm/window.h"
#include "cpu/detector.h"

#include <algorithm>
#include <cmath>

namespace gr::sparsefft::cpu {
namespace {

// Each round finds the lines that the last round's lobes were hiding.
constexpr int most_rounds = 3;
// Lines 3 bins apart and 90 dB above the noise take about twenty.
constexpr int most_sweeps = 40;
// A line has settled when it moves by less than this share of what is left around it.
constexpr double settled_share = 3e-3;

// Within the first, one line's lobe touches the bins that another is estimated from.
// Within the second, two lobes run into each other.
constexpr double coupled_bins = window::reach + 2;
constexpr double overlapping_bins = 5;

// The misfit is taken this far to each side, to catch the skirts of a broad peak.
constexpr Channel misfit_reach = window::reach + 1;

} // namespace

template <class Real>
DenseFitter<Real>::DenseFitter(const Plan& plan,
                               const Thresholds& thresholds,
                               const Frames<Real>& frames,
                               Spectrum<Real>& spectrum)
    : d_real_input(plan.real_input()),
      d_active_level(thresholds.active),
      d_bins(frames.values),
      d_spectrum(spectrum)
{
    d_fits.reserve(spectrum.size / 2);
}

template <class Real>
void DenseFitter<Real>::begin_chunk(std::uint64_t /*pattern*/)
{
    if (d_real_input) {
        const std::size_t size = d_spectrum.size;
        for (std::size_t bin = 1; 2 * bin < size; ++bin) {
            d_bins[size - bin] = std::conj(d_bins[bin]);
        }
    }
}

template <class Real>
void DenseFitter<Real>::undo()
{
    for (const Fit& fit : d_fits) {
        add(fit, 1);
    }
}

template <class Real>
void DenseFitter<Real>::fit(const std::vector<ChannelRange>& groups,
                            std::vector<Line>& lines)
{
    d_fits.clear();
    for (int round = 0; round < most_rounds && add_candidates(groups); ++round) {
        do {
            settle();
        } while (remove_if([this](std::size_t index) { return is_crowded(index); }));
    }
    // What a removed line gives back can bring its neighbours down too.
    while (remove_if([this](std::size_t index) { return !is_sound(index); })) {
        settle();
    }

    lines.clear();
    for (const Fit& fit : d_fits) {
        const Phasor<double> back = phasor<double>(-fit.position / 2);
        lines.push_back({ fit.position, fit.amplitude * std::complex(back.re, back.im) });
    }
}

// Fitting is slow beside the FFT, so a peak has to look like a line first.
template <class Real>
bool DenseFitter<Real>::is_candidate(Channel bin) const
{
    const double power = d_spectrum.power_at(bin);
    if (power <= d_active_level * d_spectrum.background_at(bin) ||
        !d_spectrum.is_peak(bin)) {
        return false;
    }
    // In a comb the medians are those of the other lobes, but the lobe still has its
    // feet.
    const auto has_foot = [&](Channel side) {
        return gate::prominence * std::min(d_spectrum.power_at(bin + 3 * side),
                                           d_spectrum.power_at(bin + 4 * side)) <
               power;
    };
    return (has_foot(-1) && has_foot(1)) ||
           is_prominent(power, d_spectrum.power.data(), d_spectrum.size, bin);
}

template <class Real>
bool DenseFitter<Real>::add_candidates(const std::vector<ChannelRange>& groups)
{
    const std::size_t before = d_fits.size();
    for (const ChannelRange& group : groups) {
        const auto first = static_cast<std::ptrdiff_t>(d_fits.size());
        for (Channel bin = group.first; bin <= group.last; ++bin) {
            if (is_candidate(bin)) {
                d_fits.push_back({ static_cast<double>(bin), 0 });
            }
        }
        const auto power = [this](const Fit& fit) {
            return d_spectrum.power_at(nearest_channel(fit.position));
        };
        std::sort(d_fits.begin() + first, d_fits.end(), [&](auto& one, auto& other) {
            return power(one) > power(other);
        });
        std::for_each(d_fits.begin() + first, d_fits.end(), [this](Fit& fit) {
            estimate_and_subtract(fit);
        });
    }
    if (d_fits.size() == before) {
        return false;
    }
    std::sort(d_fits.begin(), d_fits.end(), [](const Fit& one, const Fit& other) {
        return one.position < other.position;
    });
    for (std::size_t index = 0; index < d_fits.size(); ++index) {
        d_fits[index].unsettled = false;
        for_each_neighbour(
            index, coupled_bins, [&](Fit&) { d_fits[index].unsettled = true; });
    }
    return true;
}

template <class Real>
void DenseFitter<Real>::estimate_and_subtract(Fit& fit)
{
    const auto value = [this](Channel bin) {
        return std::complex<double>(d_bins[wrapped(bin, d_spectrum.size)]) *
               window::channel_sign(bin);
    };
    const Channel home = nearest_channel(fit.position);
    const std::complex<double> difference = value(home + 1) - value(home - 1);
    const std::complex<double> sum =
        value(home - 1) + 2.0 * value(home) + value(home + 1);
    const double balance =
        std::norm(sum) > 0 ? std::real(difference * std::conj(sum)) / std::norm(sum) : 0;
    fit.position = static_cast<double>(home) + window::offset_from_balance(balance);

    const window::Lobe lobe = window::lobe(fit.position);
    fit.amplitude = value(lobe.home) / lobe.gain(0);
    add(fit, -1);
}

template <class Real>
void DenseFitter<Real>::add(const Fit& fit, double sign)
{
    const window::Lobe lobe = window::lobe(fit.position);
    for (int step = -window::reach; step <= window::reach; ++step) {
        const Channel bin = lobe.home + step;
        const std::size_t index = wrapped(bin, d_spectrum.size);
        d_bins[index] += std::complex<Real>(
            fit.amplitude * (sign * lobe.gain(step) * window::channel_sign(bin)));
        d_spectrum.power[index] = std::norm(d_bins[index]);
    }
}

template <class Real>
template <class Visit>
void DenseFitter<Real>::for_each_neighbour(std::size_t index, double bins, Visit visit)
{
    const std::size_t count = d_fits.size();
    for (const Channel direction : { -1, 1 }) {
        for (Channel step = 1; step < static_cast<Channel>(count); ++step) {
            Fit& other =
                d_fits[wrapped(static_cast<Channel>(index) + direction * step, count)];
            if (std::abs(circular_offset(d_fits[index].position,
                                         other.position,
                                         static_cast<double>(d_spectrum.size))) >= bins) {
                break;
            }
            if (!other.removed) {
                visit(other);
            }
        }
    }
}

template <class Real>
void DenseFitter<Real>::settle()
{
    bool moving = true;
    for (int sweep = 0; moving && sweep < most_sweeps; ++sweep) {
        moving = false;
        for (std::size_t index = 0; index < d_fits.size(); ++index) {
            Fit& fit = d_fits[index];
            if (!fit.unsettled) {
                continue;
            }
            const Fit before = fit;
            add(fit, 1);
            estimate_and_subtract(fit);
            fit.unsettled = false;

            const double change =
                std::norm(fit.amplitude - before.amplitude) +
                std::norm(fit.amplitude) * squared(fit.position - before.position);
            const Channel home = nearest_channel(fit.position);
            const double left = std::max({ d_spectrum.power_at(home - 2),
                                           d_spectrum.power_at(home + 2),
                                           d_spectrum.background_at(home) });
            if (change > settled_share * left) {
                moving = true;
                for_each_neighbour(
                    index, coupled_bins, [](Fit& other) { other.unsettled = true; });
            }
        }
    }
}

template <class Real>
bool DenseFitter<Real>::is_crowded(std::size_t index)
{
    bool crowded = false;
    for_each_neighbour(index, gate::closest_dense_lines_bins, [&](const Fit& other) {
        crowded |= std::norm(other.amplitude) >= std::norm(d_fits[index].amplitude);
    });
    return crowded;
}

template <class Real>
bool DenseFitter<Real>::is_sound(std::size_t index)
{
    const Fit& fit = d_fits[index];
    const Channel home = nearest_channel(fit.position);
    const double power = std::norm(fit.amplitude);
    const double background = d_spectrum.background_at(home);
    double misfit = 0;
    for (Channel bin = home - misfit_reach; bin <= home + misfit_reach; ++bin) {
        misfit += d_spectrum.power_at(bin) / double{ 2 * misfit_reach + 1 };
    }
    bool overlaps = false;
    for_each_neighbour(index, overlapping_bins, [&](const Fit&) { overlaps = true; });
    return power > d_active_level * background && !is_crowded(index) &&
           gate::fits_lobe(power, misfit, background, overlaps) &&
           is_prominent(power, d_spectrum.power.data(), d_spectrum.size, home);
}

template <class Real>
template <class Predicate>
bool DenseFitter<Real>::remove_if(Predicate is_bad)
{
    for (std::size_t index = 0; index < d_fits.size(); ++index) {
        if (is_bad(index)) {
            add(d_fits[index], 1);
            d_fits[index].removed = true;
            for_each_neighbour(
                index, coupled_bins, [](Fit& other) { other.unsettled = true; });
        }
    }
    const auto end = std::remove_if(
        d_fits.begin(), d_fits.end(), [](const Fit& fit) { return fit.removed; });
    const bool any = end != d_fits.end();
    d_fits.erase(end, d_fits.end());
    return any;
}

template class DenseFitter<float>;
template class DenseFitter<double>;

} // namespace gr::sparsefft::cpu
