// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/standing.h"

#include "signals/box_scan.h"
#include "signals/quantile.h"

namespace gr::sparsefft {
namespace {

// Real noise is impulsive, which shows most in a few cells. So those need 5 dB more.
constexpr int blip_cells = 48;
constexpr double blip_margin = 3;

// A filter ripples by 2 dB, and changes with the load on the receiver.
constexpr int ripple_channels = 12;
constexpr double ripple_excess = 0.6;

// A hump stands 2 dB over what is beside it.
constexpr float plateau = 1.5F;
// Over the passband's noise, this is a signal whatever its shape.
constexpr double clear_excess = 4;

// Its excess over the CFAR threshold's: that of its best channel or of all of them, since
// a hump may be peaked or flat.
double margin_of(const Growth& growth)
{
    const Span band = growth.part.box.channels;
    double looks = 0;
    double sum = 0;
    double margin = 0;
    for (int channel = band.first; channel < band.end; ++channel) {
        const Profile::Place& place = growth.spectrum[channel];
        if (place.looks > 0) {
            const double ratio = place.power / place.noise;
            looks += place.looks;
            sum += place.looks * ratio;
            margin = std::max(margin,
                              (ratio - 1) /
                                  (cfar_threshold(place.looks * channels_per_look) - 1));
        }
    }
    return looks > 0
               ? std::max(margin, (sum / looks - 1) / (cfar_threshold(looks + 1) - 1))
               : 0;
}

// It is fainter than the noise that the receiver lets through.
bool is_in_stop_band(const Cells& cells, const Part& part)
{
    return part.power / part.box.channels.size() <
           cells.passband_shape * cells.level[part.box.frames.first];
}

// Wide and faint, and not seen both to come and to go.
bool may_be_ripple(const Cells& cells, const Growth& growth)
{
    const Box& box = growth.part.box;
    const int middle = static_cast<int>(box.channels.middle());
    return box.channels.size() >= ripple_channels &&
           (box.frames.first < 2 || box.frames.end + 2 > cells.frames().end) &&
           growth.spectrum.mean_excess(box.channels) <
               ripple_excess * cells.shape[middle];
}

// Wide, and no higher than what lies beside it at the time: the floor has changed its
// shape.
bool is_plateau(const Cells& cells, const Growth& growth, const Boxes& taken)
{
    const Box& box = growth.part.box;
    const int width = box.channels.size();
    if (growth.part.has_tones || width < std::max(ripple_channels, cells.width / 16) ||
        growth.spectrum.mean_excess(box.channels) > clear_excess * cells.passband_shape) {
        return false;
    }
    const Span seen = box.channels.widened(width / 2).within(cells.channels());
    const Profile spectrum = cells.along_frequency({ box.frames, seen }, taken);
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
    return beside == 0 ? 10 * width > 9 * cells.width
                       : power_in(box.channels, 0.95) < plateau * beside;
}

} // namespace

Standing standing_of(const Cells& cells, const Growth& growth, const Boxes& taken)
{
    const Part& part = growth.part;
    const double margin = margin_of(growth);
    if (!(part.power > 0 && part.level > cells.least_power && margin > 0.5)) {
        return Standing::noise;
    }
    if (is_plateau(cells, growth, taken)) {
        return Standing::floor;
    }
    const bool is_blip = part.box.frames.size() * part.box.channels.size() <= blip_cells;
    const bool is_doubtful = is_blip
                                 ? margin < blip_margin || is_in_stop_band(cells, part)
                                 : margin < 1 || may_be_ripple(cells, growth);
    return is_doubtful ? Standing::marginal : Standing::sure;
}

} // namespace gr::sparsefft
