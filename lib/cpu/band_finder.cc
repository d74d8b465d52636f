// SPDX-License-Identifier: GPL-3.0-or-later
#include "cpu/band_finder.h"

#include "algorithm/window.h"
#include "cpu/vector_code.h"
#include "cpu/wide_bands.h"

#include <algorithm>
#include <cmath>

namespace gr::sparsefft::cpu {
namespace {

// A narrow band within a wide one is a signal of its own, such as a keyed tone in a
// receiver's audio passband, if it is under this share of the width. Else it is its top.
constexpr double nested_share = 1.0 / 6;

// Noise exceeds this multiple of the floor too seldom to count. Leakage can.
constexpr int noise_cap = 12;

template <class Real>
SPARSEFFT_VECTORISED double mean_noise(const Spectrum<Real>& spectrum)
{
    constexpr std::size_t block = 1024;
    const Real* power = spectrum.power.data();
    const Real* floor = spectrum.floor.data();
    double total = 0;
    for (std::size_t first = 0; first < spectrum.size; first += block) {
        const std::size_t end = std::min(spectrum.size, first + block);
        Real sum = 0;
#pragma omp simd reduction(+ : sum)
        for (std::size_t index = first; index < end; ++index) {
            const Real cap = noise_cap * floor[index];
            sum += power[index] < cap ? power[index] : cap;
        }
        total += sum;
    }
    return total / static_cast<double>(spectrum.size);
}

} // namespace

template <class Real>
BandFinder<Real>::BandFinder(const Plan& plan,
                             const Thresholds& thresholds,
                             Spectrum<Real>& spectrum,
                             const Bursts<Real>* bursts)
    : d_real_input(plan.real_input()),
      d_spectrum(spectrum),
      d_bursts(bursts),
      d_narrow_bands(plan, thresholds, spectrum, bursts)
{
    d_narrow.reserve(spectrum.size / 2);
    d_wide.reserve(floor_knots);
}

template <class Real>
void BandFinder<Real>::find(Findings& findings)
{
    d_narrow_bands.find(d_narrow);
    find_wide_bands(findings.floor, d_bursts, d_spectrum, d_wide);

    findings.bands.clear();
    for (const ChannelRange& range : d_narrow) {
        if (!is_absorbed(range)) {
            take(range,
                 d_spectrum.background.data(),
                 d_bursts != nullptr ? d_bursts->narrow.data() : nullptr,
                 findings.bands);
        }
    }
    // What they absorbed can have made wide ranges meet.
    join_across_gaps(d_wide, d_spectrum.size);
    for (const ChannelRange& range : d_wide) {
        take(range,
             d_spectrum.floor.data(),
             d_bursts != nullptr ? d_bursts->wide.data() : nullptr,
             findings.bands);
    }
    std::sort(findings.bands.begin(), findings.bands.end(), [](auto& one, auto& other) {
        return one.low < other.low;
    });
    findings.mean_noise = mean_noise(d_spectrum);
}

// Whether a narrow range is part of a wide signal, which then grows to hold it.
template <class Real>
bool BandFinder<Real>::is_absorbed(ChannelRange narrow)
{
    const auto circle = static_cast<Channel>(d_spectrum.size);
    for (ChannelRange& wide : d_wide) {
        // The narrow range on the turn of the circle where it ends at or after this
        // start.
        const Channel last =
            wide.first +
            static_cast<Channel>(wrapped(narrow.last - wide.first, d_spectrum.size));
        const Channel first = last - narrow.width() + 1;
        if (first <= wide.last && static_cast<double>(narrow.width()) >
                                      nested_share * static_cast<double>(wide.width())) {
            wide.first = std::min(wide.first, first);
            wide.last = std::min(std::max(wide.last, last), wide.first + circle - 1);
            return true;
        }
    }
    return false;
}

// Reports the power above `level` in a range as bands, and takes it out of the spectrum.
template <class Real>
void BandFinder<Real>::take(ChannelRange range,
                            const Real* level,
                            const Real* burst_power,
                            std::vector<Band>& bands)
{
    const std::size_t size = d_spectrum.size;
    const auto circle = static_cast<double>(size);
    // Channel c covers c - 0.5 to c + 0.5. A row is the range's part within one turn.
    for (const double turn : { -circle, 0.0, circle, 2 * circle }) {
        const double low = std::max(static_cast<double>(range.first) - 0.5,
                                    turn - (d_real_input ? 0 : circle / 2));
        const double high =
            std::min(static_cast<double>(range.last) + 0.5, turn + circle / 2);
        double excess = 0;
        double burst = 0;
        for (Channel channel = nearest_channel(low);
             static_cast<double>(channel) - 0.5 < high;
             ++channel) {
            const auto centre = static_cast<double>(channel);
            const double share =
                std::max(0.0, std::min(high, centre + 0.5) - std::max(low, centre - 0.5));
            const std::size_t index = wrapped(channel, size);
            excess += share * (d_spectrum.power[index] - level[index]);
            burst += burst_power != nullptr ? share * burst_power[index] : 0;
        }
        // A short burst adds less to the mean than the noise's scatter does.
        const double power =
            std::max(excess, burst) * (d_real_input ? 2 : 1) / window::noise_bandwidth;
        if (low < high && power > 0) {
            bands.push_back(
                { (low - turn) / circle, (high - turn) / circle, to_db(power) });
        }
    }
    for_each_piece(range, size, [&](std::size_t index, std::size_t count) {
        std::copy_n(level + index, count, &d_spectrum.power[index]);
    });
}

template class BandFinder<float>;
template class BandFinder<double>;

} // namespace gr::sparsefft::cpu
