// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/list.h"
#include "algorithm/stages/occupancy.h"

#include <cmath>

namespace gr::sparsefft {

// When a signal is on, in samples.
struct Duration {
    double start;
    double end;
    double error;
};

// Collects the rows of a chunk's bands. Every member keeps its own count.
template <class Team>
class BandRows
{
public:
    // `spare` is how many there may be beyond one for each band.
    SPARSEFFT_STAGE
    BandRows(const Team& team, const Plan& plan, BandRow* storage, std::size_t spare)
        : d_team(team), d_plan(plan), d_rows{ storage, 0 }, d_spare(spare)
    {
    }

    SPARSEFFT_STAGE List<BandRow> list() const { return d_rows; }
    // `skirts` is empty but for a wide one.
    SPARSEFFT_STAGE void begin_band(ChannelRange skirts)
    {
        d_band = d_rows.size;
        d_skirts = skirts;
    }
    SPARSEFFT_STAGE bool is_band_empty() const { return d_rows.size == d_band; }

    // Grants up to `wanted` pieces in place of one.
    SPARSEFFT_STAGE std::size_t room_for(std::size_t wanted) const
    {
        return lesser(wanted, d_spare + 1);
    }
    SPARSEFFT_STAGE void count_cut(std::size_t pieces) { d_spare -= pieces - 1; }

    SPARSEFFT_LONG_STAGE void add(const Occupancy& occupancy, Duration duration)
    {
        const auto channels = static_cast<double>(d_plan.frame_size);
        const double length = greater(duration.end - duration.start, 1.0);
        Detection detection;
        detection.frequency = occupancy.centre / channels;
        // No narrower than the main lobe of a tone of that length.
        detection.bandwidth =
            lesser(greater(occupancy.width / channels, 2 / length), 1.0);
        double power = occupancy.power;
        if (!(power > 0) ||
            (d_plan.real_input() && !fold_to_positive(detection, power))) {
            return;
        }
        detection.start = nearest_channel(duration.start);
        detection.end = greater(nearest_channel(duration.end), detection.start + 1);
        detection.power_db = to_db(power);
        detection.amplitude = std::complex<double>(NAN, NAN);
        // Frames that an edge cuts off move the centre by about a hundredth of the width.
        detection.frequency_error = greater(occupancy.centre_error / channels,
                                            length < static_cast<double>(d_plan.fft_size)
                                                ? detection.bandwidth / 100
                                                : 0);
        detection.bandwidth_error = occupancy.width_error / channels;
        // All that is known is that it stays within its band.
        detection.drift_error = detection.bandwidth / (length * std::sqrt(3.0));
        detection.time_error = duration.error;
        store(d_team,
              d_rows[d_rows.size++],
              { detection,
                d_band,
                static_cast<double>(d_skirts.first + d_skirts.last) / (2 * channels),
                static_cast<double>(d_skirts.width()) / channels });
    }

    // Each line that sweeps is a band of its own.
    SPARSEFFT_STAGE void add_sweeps(List<Line> lines)
    {
        const auto is_wanted = [&](std::size_t index) {
            Line line = lines[index];
            return line.sweeps() && to_reported(d_plan, line);
        };
        d_rows.size += select(
            d_team, lines.size, is_wanted, [&](std::size_t nth, std::size_t index) {
                Line line = lines[index];
                to_reported(d_plan, line);
                BandRow& row = d_rows[d_rows.size + nth];
                row = { {}, d_rows.size + nth, 0, 0 };
                describe(d_plan, line, row.detection);
            });
    }

private:
    // Gives a band of real input the level of a cosine with its power. False for one that
    // only mirrors another. One around 0 or 0.5 already holds its own mirror image.
    SPARSEFFT_STAGE static bool fold_to_positive(Detection& detection, double& power)
    {
        const double half_width = detection.bandwidth / 2;
        const double edge =
            static_cast<double>(nearest_channel(2 * detection.frequency)) / 2;
        const double distance = std::abs(detection.frequency - edge);
        if (distance < half_width) {
            const bool is_at_zero = std::floor(edge) == edge;
            detection.bandwidth = lesser(distance + half_width, 0.5);
            detection.frequency =
                is_at_zero ? detection.bandwidth / 2 : 0.5 - detection.bandwidth / 2;
            power *= 2;
            return true;
        }
        detection.frequency = circular_offset(0, detection.frequency, 1);
        power *= 4;
        return detection.frequency > 0;
    }

    const Team& d_team;
    const Plan& d_plan;
    List<BandRow> d_rows;
    std::size_t d_spare;
    // The index of the present band's first row.
    std::size_t d_band = 0;
    ChannelRange d_skirts{ 0, -1 };
};

} // namespace gr::sparsefft
