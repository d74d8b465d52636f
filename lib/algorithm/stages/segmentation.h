// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/stages/band_rows.h"
#include "algorithm/stages/band_scratch.h"
#include "algorithm/stages/narrow_carrier.h"
#include "algorithm/stages/spectrogram.h"
#include "algorithm/stages/stretches.h"

#include <cmath>

namespace gr::sparsefft {

// Cuts one band's range of the spectrogram into signals, and measures each on its own
// frames. It is an X-Y cut: in time, then each stretch in frequency, and each part in
// time again. Neighbouring parts that start and stop together stay one signal, as do the
// two tones of FSK, or a packet and its sidelobes.
template <class Real, class Team>
class Segmentation
{
public:
    // The lines must be out of the frames, and out of `mean_power`.
    SPARSEFFT_STAGE Segmentation(const Team& team,
                                 const Plan& plan,
                                 const Frames<Real>& frames,
                                 const Real* mean_power,
                                 const BandSite<Real>& site,
                                 const BandScratch<Real>& scratch,
                                 BandRows<Team>& rows)
        : d_team(team),
          d_plan(plan),
          d_frames(frames),
          d_mean_power(mean_power),
          d_site(site),
          d_scratch(scratch),
          d_rows(rows),
          d_cells(
              team, frames, site, scratch.weights, scratch.by_column, scratch.by_frame),
          d_chunk{ 0, static_cast<Channel>(frames.count) - 1 }
    {
    }

    SPARSEFFT_LONG_STAGE void add_rows()
    {
        d_cells.average_over_frames(d_site.window, d_chunk, d_mean_power);
        if (d_site.is_wide) {
            measure_noise_in_quiet_times();
        }
        auto search = in_time(d_site.range, d_chunk);
        const List<FrameRange> stretches = cut(search, search.cautious_snr(), 0);
        reach_for_ends(search, stretches, d_chunk);
        for (const FrameRange stretch : stretches) {
            if (d_site.is_nested && is_part_of_wider(stretch)) {
                return;
            }
        }
        for (const FrameRange stretch : stretches) {
            cut_in_frequency(stretch);
        }
    }

private:
    // The clip is a stretch's frames over this, so that the four frames which hold a
    // packet's edges add no more than half of the noise.
    static constexpr double frames_per_cap = 8;

    SPARSEFFT_STAGE auto excess() const
    {
        return [this](Channel channel) { return d_cells.excess_in(channel); };
    }

    SPARSEFFT_STAGE double weight_of(Channel frame) const
    {
        return squared(d_frames.gains[frame]);
    }

    SPARSEFFT_STAGE void sum_over_channels(ChannelRange range, FrameRange frames)
    {
        // Nearly the same channels would give nearly the same sums.
        const bool is_known = frames.within(d_summed_frames) == frames &&
                              4 * range.within(d_summed_range).width() >=
                                  3 * greater(range.width(), d_summed_range.width());
        if (!is_known) {
            d_noise_shape =
                greater(1.0,
                        static_cast<double>(d_cells.sum_over_channels(range, frames)) /
                            d_plan.window.correlation_channels);
            d_summed_range = range;
            d_summed_frames = frames;
        }
    }

    // The floor under a wide signal is a guess, which its pauses can correct.
    SPARSEFFT_STAGE void measure_noise_in_quiet_times()
    {
        constexpr double fewest_frames = 4;
        sum_over_channels(d_site.range, d_chunk);
        const double top =
            fold(d_team, d_chunk.count(), 0.0, Greatest{}, [this](std::size_t frame) {
                return d_cells.ratio_in(static_cast<Channel>(frame));
            });
        const double loudest = lesser(top / wide_contrast, double{ wide_contrast });
        const Sums<2> quiet = sum_over(d_team, d_chunk, [&](Channel frame) {
            const double ratio = d_cells.ratio_in(frame);
            return ratio < loudest ? Sums<2>{ 1, ratio } : Sums<2>{};
        });
        if (quiet[0] >= fewest_frames) {
            d_cells.scale_noise(greater(quiet[1] / quiet[0], 1 / wide_contrast));
        }
    }

    // A search of these channels' power in each of these frames.
    SPARSEFFT_STAGE auto in_time(ChannelRange range, FrameRange frames)
    {
        sum_over_channels(range, frames);
        // The weight of the frames in which the signal shows.
        double usual_weight = 1;
        if (d_frames.weights->are_uneven) {
            const Sums<2> sums = sum_over(d_team, frames, [this](Channel frame) {
                const double evidence =
                    squared(lesser(greater(d_cells.ratio_in(frame) - 1, 0.0), 100.0));
                return Sums<2>{ evidence, evidence * weight_of(frame) };
            });
            usual_weight = sums[0] > 0 ? sums[1] / sums[0] : 1;
        }
        return Stretches(
            d_team,
            frames,
            Shapes{ d_noise_shape,
                    lesser(d_noise_shape,
                           signal_shape(d_team, d_plan.window, range, excess())) },
            [this](Channel frame) { return d_cells.ratio_in(frame); },
            [this, usual_weight](Channel frame) {
                return lesser(weight_of(frame) / usual_weight, 1.0);
            });
    }

    template <class Search>
    SPARSEFFT_STAGE List<ChannelRange> cut(Search& search, double snr, std::size_t depth)
    {
        const List<ChannelRange> pieces = search.find(
            snr, d_scratch.cuts + depth * most_cuts, d_rows.room_for(most_cuts));
        d_rows.count_cut(pieces.size);
        return pieces;
    }

    // Where `span` reaches an end of the chunk, so does the nearest of its stretches,
    // unless that surely stops short.
    template <class Search>
    SPARSEFFT_STAGE void reach_for_ends(const Search& search,
                                        List<FrameRange> stretches,
                                        FrameRange span) const
    {
        const FrameRange first = stretches[0];
        const FrameRange last = stretches.back();
        const Channel start =
            span.first > d_chunk.first || search.stops_short(first, span, -1)
                ? first.first
                : span.first;
        const Channel end = span.last < d_chunk.last || search.stops_short(last, span, 1)
                                ? last.last
                                : span.last;
        lead(d_team, [&] {
            stretches[0].first = start;
            stretches.back().last = end;
        });
    }

    // A search of each channel's latest mean, which is over these frames.
    SPARSEFFT_STAGE auto in_frequency(FrameRange frames) const
    {
        const double shape =
            static_cast<double>(frames.width()) / d_plan.window.correlation_channels;
        return Stretches(
            d_team,
            frames == d_chunk ? d_site.range : d_site.window,
            Shapes{ shape, shape },
            [this](Channel channel) {
                return 1 + d_cells.excess_in(channel) /
                               greater(d_cells.noise_in(channel), 1e-300);
            },
            [](Channel) { return 1.0; });
    }

    // Whether a strong signal switches while a weaker one goes on.
    SPARSEFFT_STAGE bool has_inner_edge(FrameRange stretch)
    {
        constexpr double least_step = 10;
        const FrameRange inner = stretch.widened(-2);
        if (static_cast<double>(inner.width()) < 3 * frames_per_cap) {
            return false;
        }
        sum_over_channels(d_site.range, inner);
        const double low =
            fold(d_team, inner.count(), 1e30, Least{}, [&](std::size_t nth) {
                return d_cells.ratio_in(inner.at(nth));
            });
        return find_first(d_team, inner.count(), [&](std::size_t nth) {
                   return d_cells.ratio_in(inner.at(nth)) > least_step * low;
               }) < inner.count();
    }

    // The key clicks of such an edge fill the gaps between signals in the mean. They are
    // in few frames, so a clipped mean shows the gaps, at which the parts are cut
    // further.
    SPARSEFFT_LONG_STAGE List<ChannelRange> cut_under_clicks(List<ChannelRange> parts,
                                                             FrameRange stretch)
    {
        d_cells.average_clipped(d_site.window,
                                stretch,
                                static_cast<double>(stretch.width()) / frames_per_cap);
        auto search = in_frequency(stretch);
        const List<ChannelRange> cores =
            search.find(search.cautious_snr(),
                        d_scratch.cuts + 3 * most_cuts,
                        d_rows.room_for(most_cuts - parts.size + 1));
        d_cells.average_over_frames(d_site.window, stretch, d_mean_power);
        const std::size_t count = lead(d_team, [&] {
            List<ChannelRange> all = parts;
            for (std::size_t index = 1; index < cores.size; ++index) {
                const Channel middle = (cores[index - 1].last + cores[index].first) / 2;
                for (ChannelRange& part : all) {
                    if (part.first <= cores[index - 1].last &&
                        part.last >= cores[index].first) {
                        all[all.size++] = { middle + 1, part.last };
                        part.last = middle;
                        break;
                    }
                }
            }
            all.sort([](ChannelRange one, ChannelRange other) {
                return one.first < other.first;
            });
            return all.size;
        });
        d_rows.count_cut(count - parts.size + 1);
        parts.size = count;
        return parts;
    }

    SPARSEFFT_LONG_STAGE void cut_in_frequency(const FrameRange stretch)
    {
        if (!(stretch == d_chunk)) {
            d_cells.average_over_frames(d_site.window, stretch, d_mean_power);
        }
        auto search = in_frequency(stretch);
        List<ChannelRange> parts = cut(search, search.cautious_snr(), 1);
        if (has_inner_edge(stretch)) {
            parts = cut_under_clicks(parts, stretch);
        }

        // The window lets a strong part into one more frame at each end than a weak one.
        const FrameRange core = stretch.widened(-1);
        // The parts so far that last as long as the stretch, and when they are on.
        ChannelRange lasting{ 0, -1 };
        FrameRange lasting_frames{};
        const auto add_lasting = [&] {
            if (lasting.width() > 0) {
                add_row(lasting, lasting_frames);
            }
            lasting = { 0, -1 };
        };
        for (std::size_t index = 0; index < parts.size; ++index) {
            auto times = in_time(parts[index], stretch);
            const List<FrameRange> pieces = cut(times, times.typical_snr(stretch), 2);
            reach_for_ends(times, pieces, stretch);
            const ChannelRange part = with_skirts(parts, index);
            if (pieces.size == 1 && !times.stops_short(pieces[0], core, -1) &&
                !times.stops_short(pieces[0], core, 1)) {
                const bool is_first = lasting.width() == 0;
                lasting = { is_first ? part.first : lasting.first, part.last };
                lasting_frames =
                    is_first ? pieces[0]
                             : FrameRange{ lesser(lasting_frames.first, pieces[0].first),
                                           greater(lasting_frames.last, pieces[0].last) };
                continue;
            }
            add_lasting();
            for (const FrameRange piece : pieces) {
                add_row(part, piece);
            }
        }
        add_lasting();
    }

    // With the channel at each edge, and at least as wide as a lobe.
    SPARSEFFT_STAGE ChannelRange with_skirts(List<ChannelRange> parts,
                                             std::size_t index) const
    {
        const auto margin =
            greater<Channel>(1, window::reach - (parts[index].width() + 1) / 2);
        return with_margin(parts, index, margin, d_frames.channels).within(d_site.window);
    }

    // Whether the channels beside the range come on with it.
    SPARSEFFT_STAGE bool is_part_of_wider(FrameRange stretch)
    {
        if (stretch == d_chunk) {
            return false;
        }
        d_cells.average_over_frames(d_site.window, stretch, d_mean_power);
        const Sums<2> beside = sum_over(d_team, d_site.window, [this](Channel channel) {
            const bool is_beside =
                channel < d_site.range.first || channel > d_site.range.last;
            return is_beside
                       ? Sums<2>{ d_cells.excess_in(channel), d_cells.noise_in(channel) }
                       : Sums<2>{};
        });
        return beside[0] > (band_contrast - 1) * beside[1];
    }

    SPARSEFFT_LONG_STAGE void add_row(ChannelRange range, FrameRange frames)
    {
        d_cells.average_over_frames(range, frames, d_mean_power);
        Occupancy occupancy = measure_occupancy(
            d_team,
            d_plan.window,
            range,
            static_cast<double>(frames.width()),
            excess(),
            [this](Channel channel) { return d_cells.noise_in(channel); });
        if (!(occupancy.power > 0)) {
            return;
        }
        sum_over_channels(range, frames);
        const double level =
            sum_over(d_team,
                     frames,
                     [this](Channel frame) { return d_cells.ratio_in(frame) - 1; }) /
            static_cast<double>(frames.width());
        const FrameRange on{ edge_frame(frames, level, -1),
                             greater(edge_frame(frames, level, -1),
                                     edge_frame(frames, level, 1)) };
        resolve_narrow_carrier(
            d_team, d_plan, d_frames, on, d_site.noise, d_scratch.series, occupancy);
        // What the window has let into the other frames is its energy too.
        occupancy.power *= static_cast<double>(frames.width()) /
                           static_cast<double>(on.width()) * before_gains(frames, level);
        d_rows.add(occupancy, duration_of(on, level));
    }

    // The outermost frame whose centre is in the signal, where half of its level shows.
    SPARSEFFT_STAGE Channel edge_frame(FrameRange frames,
                                       double level,
                                       Channel side) const
    {
        const Channel edge = side < 0 ? frames.first : frames.last;
        const Channel inner = edge - side;
        const bool is_chunks_end = edge == (side < 0 ? d_chunk.first : d_chunk.last);
        return !is_chunks_end && frames.width() > 1 &&
                       std::abs(d_frames.times[inner] - d_frames.times[edge]) < 1 &&
                       2 * (d_cells.ratio_in(edge) - 1) < level
                   ? inner
                   : edge;
    }

    // Each edge lies between two frames. Noise can also move it by whole frames, the more
    // the less each one says.
    SPARSEFFT_STAGE Duration duration_of(FrameRange on, double level) const
    {
        const auto size = static_cast<double>(d_plan.frame_size);
        const auto between = [&](Channel frame) {
            return size * (d_frames.times[frame - 1] + d_frames.times[frame]) / 2;
        };
        const auto length = static_cast<double>(d_plan.fft_size);
        if (on == d_chunk) {
            return { 0, length, 0 };
        }
        const double snr = greater(level, 0.1);
        const double evidence = d_noise_shape * (std::log1p(snr) - snr / (1 + snr));
        const double spacing = length / static_cast<double>(d_frames.count);
        return { on.first == d_chunk.first ? 0 : between(on.first),
                 on.last == d_chunk.last ? length : between(on.last + 1),
                 lesser(spacing * std::sqrt(1.0 / 8 + 2 / squared(evidence)),
                        length / 4) };
    }

    // From a signal's mean power after the frames' gains to that before them. The loud
    // frames count only if they show clearly more of it than the others do.
    SPARSEFFT_STAGE double before_gains(FrameRange frames, double level) const
    {
        if (!d_frames.weights->are_uneven || !(level > 0)) {
            return 1;
        }
        const Sums<3> sums = sum_over(d_team, frames, [this](Channel frame) {
            const double weight = weight_of(frame);
            return Sums<3>{ weight,
                            (d_cells.ratio_in(frame) - 1) / weight,
                            1 / squared(weight) };
        });
        const auto count = static_cast<double>(frames.width());
        const double if_steady = count / sums[0];
        const double plain = sums[1] / (count * level);
        const double error = std::sqrt(sums[2] / d_noise_shape) / (count * level);
        return std::abs(plain - if_steady) > 3 * error && plain > 0 ? plain : if_steady;
    }

    const Team& d_team;
    const Plan& d_plan;
    const Frames<Real>& d_frames;
    const Real* d_mean_power;
    const BandSite<Real>& d_site;
    const BandScratch<Real>& d_scratch;
    BandRows<Team>& d_rows;
    Spectrogram<Real, Team> d_cells;
    FrameRange d_chunk;
    // What the sums over channels are of.
    ChannelRange d_summed_range{ 0, -1 };
    FrameRange d_summed_frames{ 0, -1 };
    double d_noise_shape = 1;
};

} // namespace gr::sparsefft
