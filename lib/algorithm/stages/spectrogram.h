// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/chirp.h"
#include "algorithm/line.h"
#include "algorithm/stages/cusum.h"
#include "algorithm/stages/joining.h"

#include <array>
#include <limits>

// The frames' powers in one range of channels, summed over either axis.
namespace gr::sparsefft {

// A range that holds a band, and what is to be measured of it.
template <class Real>
struct BandSite {
    ChannelRange range;
    // With room for its skirts.
    ChannelRange window;
    // What each channel would hold without it.
    const Real* noise;
    // Narrower bands within it, which are signals of their own.
    List<ChannelRange> holes;
    // The noise under a wide one is only known to 6 dB.
    bool is_wide;
    // It lies within a wider one, and may be only a part of that.
    bool is_nested;

    // For a channel in a hole, the one just below that, which is like what the hole
    // covers.
    SPARSEFFT_STAGE Channel stand_in_for(Channel channel, std::size_t channels) const
    {
        if (holes.size == 0) {
            return channel;
        }
        const std::size_t hole = range_touching(holes, { channel, channel }, channels);
        return hole < holes.size ? holes[hole].first - 1 : channel;
    }
};

template <class Real, class Team>
SPARSEFFT_VECTOR_STAGE void subtract_from_frames(const Team& team,
                                                 const Plan& plan,
                                                 const Frames<Real>& frames,
                                                 const Line line)
{
    vectorised([=, &team, &plan, &frames] {
        const double bins_per_channel = plan.bins_per_channel();
        const auto tone_in = [&](std::size_t frame) {
            return phasor<Real>(line.turns_at(frames.times[frame], bins_per_channel)) *
                   frames.gains[frame];
        };
        const Channel home = nearest_channel(line.position);
        const std::size_t first = wrapped(home - window::reach, frames.channels);
        if (line.drift_bins == 0 && first + window::lobe_channels <= frames.columns) {
            const window::Lobe lobe = plan.window.signed_lobe(line.position);
            std::array<Phasor<Real>, window::lobe_channels> weights;
            for (int step = 0; step < window::lobe_channels; ++step) {
                weights[step] =
                    (line.amplitude * (lobe.gains[step] * window::channel_sign(home)))
                        .as<Real>();
            }
            for_each(team, frames.count, [&](std::size_t frame) {
                const Phasor<Real> tone = tone_in(frame);
                Phasor<Real>* values = frames.row(frame) + first;
                SPARSEFFT_INDEPENDENT
                for (int step = 0; step < window::lobe_channels; ++step) {
                    values[step] = values[step] - weights[step] * tone;
                }
            });
            return;
        }
        const ChirpedWindow chirped(plan.window, line, bins_per_channel);
        for_each(team, frames.count, [&](std::size_t frame) {
            Phasor<Real>* row = frames.row(frame);
            for_each_lobe_value(chirped,
                                line.position_at(frames.times[frame], bins_per_channel),
                                line.amplitude * tone_in(frame).template as<double>(),
                                [&](Channel channel, Phasor<double> part) {
                                    // The mirror image of a real input's line is a line
                                    // of its own.
                                    if (const std::size_t column =
                                            wrapped(channel, frames.channels);
                                        column < frames.columns) {
                                        row[column] = row[column] - part.as<Real>();
                                    }
                                });
        });
    });
}

template <class Real, class Team>
class Spectrogram
{
public:
    // Each scratch array has a value for each column, or for each frame.
    SPARSEFFT_STAGE Spectrogram(const Team& team,
                                const Frames<Real>& frames,
                                const BandSite<Real>& site,
                                Real* weights,
                                Real* by_column,
                                Real* by_frame)
        : d_team(team),
          d_frames(frames),
          d_site(site),
          d_weights(weights),
          d_by_column(by_column),
          d_by_frame(by_frame)
    {
        for_each_span(site.window, [&](std::size_t first, std::size_t count) {
            for_each(team, count, [&](std::size_t step) {
                const auto channel = static_cast<Channel>(first + step);
                const bool counts =
                    site.noise[channel] > 0 &&
                    site.stand_in_for(channel, frames.channels) == channel;
                weights[channel] = counts ? 1 / greater(site.noise[channel],
                                                        std::numeric_limits<Real>::min())
                                          : 0;
            });
        });
    }

    // After sum_over_channels(): the mean of their powers over the noise's.
    SPARSEFFT_STAGE double ratio_in(Channel frame) const
    {
        return d_by_frame[frame] * d_to_noise;
    }

    // The noise has turned out to be this many times the site's.
    SPARSEFFT_STAGE void scale_noise(double scale)
    {
        d_noise_scale = scale;
        d_to_noise = 1 / scale;
    }

    // Returns how many channels count.
    SPARSEFFT_VECTOR_STAGE std::size_t sum_over_channels(ChannelRange range,
                                                         FrameRange frames)
    {
        return vectorised([=] {
            std::size_t counted = 0;
            for_each_span(range, [&](std::size_t first, std::size_t count) {
                counted += sum(d_team, count, [&](std::size_t step) {
                    return std::size_t{ d_weights[first + step] > 0 };
                });
            });
            const Real scale = 1 / static_cast<Real>(greater<std::size_t>(counted, 1));
            for_each(d_team, frames.count(), [&](std::size_t step) {
                const auto frame = static_cast<std::size_t>(frames.at(step));
                Real total = 0;
                for_each_span(range, [&](std::size_t first, std::size_t count) {
                    total += weighted_power(
                        d_frames.row(frame) + first, d_weights + first, count);
                });
                d_by_frame[frame] = lesser(total * scale, Real{ 1e30 });
            });
            return counted;
        });
    }

    // After a mean over the frames.
    SPARSEFFT_STAGE double noise_in(Channel channel) const
    {
        return d_noise_scale * d_site.noise[d_frames.column_at(channel)];
    }
    SPARSEFFT_STAGE double excess_in(Channel channel) const
    {
        const std::size_t column = d_frames.column_at(channel);
        return d_by_column[column] - d_noise_scale * d_site.noise[column];
    }

    // `mean_power` is the mean over all of them.
    SPARSEFFT_VECTOR_STAGE void
    average_over_frames(ChannelRange range, FrameRange frames, const Real* mean_power)
    {
        vectorised([=] {
            constexpr std::size_t width = Team::vector_width;
            for_each_span(range, [&](std::size_t first, std::size_t count) {
                for_each(d_team, divided_up(count, width), [&](std::size_t block) {
                    const std::size_t from = first + block * width;
                    const std::size_t columns = lesser(width, first + count - from);
                    if (frames.count() == d_frames.count) {
                        for (std::size_t column = from; column < from + columns;
                             ++column) {
                            d_by_column[column] = mean_power[column];
                        }
                        return;
                    }
                    std::array<Real, width> sums{};
                    for (Channel frame = frames.first; frame <= frames.last; ++frame) {
                        const Phasor<Real>* values =
                            d_frames.row(static_cast<std::size_t>(frame)) + from;
                        for (std::size_t lane = 0; lane < columns; ++lane) {
                            sums[lane] += values[lane].power();
                        }
                    }
                    for (std::size_t lane = 0; lane < columns; ++lane) {
                        d_by_column[from + lane] =
                            sums[lane] / static_cast<Real>(frames.count());
                    }
                });
            });
            if (d_site.holes.size > 0) {
                fill_holes(range);
            }
        });
    }

    // The same, but no frame counts for more than `cap` times the noise.
    SPARSEFFT_LONG_STAGE void
    average_clipped(ChannelRange range, FrameRange frames, double cap)
    {
        for_each_span(range, [&](std::size_t first, std::size_t count) {
            for_each(d_team, count, [&](std::size_t step) {
                const std::size_t column = first + step;
                const auto most =
                    static_cast<Real>(cap * d_noise_scale) * d_site.noise[column];
                Real total = 0;
                for (std::size_t nth = 0; nth < frames.count(); ++nth) {
                    total += lesser(
                        d_frames.row(static_cast<std::size_t>(frames.at(nth)))[column]
                            .power(),
                        most);
                }
                d_by_column[column] = total / static_cast<Real>(frames.count());
            });
        });
    }

private:
    // Calls visit(first, count) for the one or two runs of columns that hold some
    // channels.
    template <class Visit>
    SPARSEFFT_STAGE void for_each_span(ChannelRange range, Visit visit) const
    {
        const std::size_t size = d_frames.channels;
        const std::size_t first = wrapped(range.first, size);
        const std::size_t count = lesser(range.count(), size);
        if (d_frames.columns == size) {
            const std::size_t before_seam = lesser(count, size - first);
            SPARSEFFT_ROLLED
            for (int part = 0; part < (before_seam < count ? 2 : 1); ++part) {
                visit(part == 0 ? first : 0,
                      part == 0 ? before_seam : count - before_seam);
            }
            return;
        }
        const std::size_t one = d_frames.column_of(first);
        const std::size_t other = d_frames.column_at(range.last);
        const auto holds = [&](std::size_t index) {
            return (index + size - first) % size < count;
        };
        const std::size_t low = holds(0) ? 0 : lesser(one, other);
        const std::size_t high = holds(size / 2) ? size / 2 : greater(one, other);
        visit(low, high - low + 1);
    }

    SPARSEFFT_STAGE static Real
    weighted_power(const Phasor<Real>* values, const Real* weights, std::size_t count)
    {
        constexpr std::size_t width = Team::vector_width;
        std::array<Real, width> sums{};
        std::size_t index = 0;
        SPARSEFFT_ROLLED
        for (; index + width <= count; index += width) {
            SPARSEFFT_INDEPENDENT
            for (std::size_t lane = 0; lane < width; ++lane) {
                sums[lane] += values[index + lane].power() * weights[index + lane];
            }
        }
        Real total = 0;
        for (std::size_t lane = 0; index > 0 && lane < width; ++lane) {
            total += sums[lane];
        }
        for (; index < count; ++index) {
            total += values[index].power() * weights[index];
        }
        return total;
    }

    SPARSEFFT_STAGE void fill_holes(ChannelRange range)
    {
        for_each_span(range, [&](std::size_t first, std::size_t count) {
            for_each(d_team, count, [&](std::size_t step) {
                const std::size_t column = first + step;
                if (d_weights[column] == 0) {
                    const std::size_t other = d_frames.column_at(d_site.stand_in_for(
                        static_cast<Channel>(column), d_frames.channels));
                    const bool is_known =
                        other >= first && other < first + count && d_weights[other] > 0;
                    d_by_column[column] =
                        is_known ? d_by_column[other] : d_site.noise[column];
                }
            });
        });
    }

    const Team& d_team;
    const Frames<Real>& d_frames;
    const BandSite<Real>& d_site;
    Real* d_weights;
    Real* d_by_column;
    Real* d_by_frame;
    double d_noise_scale = 1;
    double d_to_noise = 1;
};

} // namespace gr::sparsefft
