// SPDX-License-Identifier: GPL-3.0-or-later
#include "cpu/group_residual.h"

#include "algorithm/sampling.h"
#include "algorithm/window.h"

#include <cmath>
#include <limits>

namespace gr::sparsefft::cpu {
namespace {

constexpr int most_newton_steps = 8;
// Newton's error is about the cube of its last step, so after one this short the line
// subtracts down to the rounding error of float32.
constexpr double settled_step_bins = 3e-3;

} // namespace

template <class Real>
GroupResidual<Real>::GroupResidual(const Plan& plan,
                                   const Frames<Real>& frames,
                                   Spectrum<Real>& spectrum)
    : d_plan(plan),
      d_frames(frames),
      d_spectrum(spectrum),
      d_times(plan.frame_count),
      d_offsets(plan.frame_count),
      d_rows(2 * plan.frame_count * plan.frame_size),
      d_row_of(plan.frame_size),
      d_turning(2 * plan.frame_count),
      d_unturned(2 * plan.frame_count)
{
    d_loaded.reserve(plan.frame_size);
}

template <class Real>
void GroupResidual<Real>::begin_chunk(std::uint64_t pattern)
{
    const auto frame_size = static_cast<double>(d_plan.frame_size);
    const double chunks_per_frame = frame_size / static_cast<double>(d_plan.fft_size);
    for (std::size_t frame = 0; frame < d_plan.frame_count; ++frame) {
        d_times[frame] =
            static_cast<double>(frame_start(d_plan, pattern, frame)) / frame_size + 0.5;
        d_offsets[frame] = static_cast<Real>(d_times[frame] * chunks_per_frame - 0.5);
    }
    d_turning_position = std::numeric_limits<double>::quiet_NaN();
}

template <class Real>
void GroupResidual<Real>::begin_group()
{
    for (const std::size_t index : d_loaded) {
        d_row_of[index] = 0;
    }
    d_loaded.clear();
}

template <class Real>
Series<Real> GroupResidual<Real>::series_at(Real* storage) const
{
    return { storage, storage + d_plan.frame_count, d_plan.frame_count };
}

template <class Real>
Series<Real> GroupResidual<Real>::channel(Channel channel)
{
    const std::size_t index = wrapped(channel, d_plan.frame_size);
    const bool is_new = d_row_of[index] == 0;
    if (is_new) {
        d_loaded.push_back(index);
        d_row_of[index] = static_cast<std::uint32_t>(d_loaded.size());
    }
    const Series<Real> row =
        series_at(&d_rows[2 * d_plan.frame_count * (d_row_of[index] - 1)]);
    if (is_new) {
        const bool is_image = index >= d_frames.columns;
        const std::complex<Real>* column =
            d_frames.values + (is_image ? d_plan.frame_size - index : index);
        const std::size_t stride = d_frames.stride;
        const Real sign = is_image ? -1 : 1;
        for (std::size_t frame = 0; frame < row.size; ++frame) {
            row.re[frame] = column[frame * stride].real();
            row.im[frame] = column[frame * stride].imag() * sign;
        }
    }
    return row;
}

template <class Real>
Series<Real> GroupResidual<Real>::turning(double position)
{
    const Series<Real> series = series_at(d_turning.data());
    if (position != d_turning_position) {
        SeriesMath<Real>::turn(position, times(), series);
        d_turning_position = position;
    }
    return series;
}

template <class Real>
Line GroupResidual<Real>::fit(double position)
{
    const Channel home = nearest_channel(position);
    const Series<Real> values = channel(home);
    Moments sums = SeriesMath<Real>::moments(values, turning(position), d_offsets.data());
    for (int count = 0; count < most_newton_steps; ++count) {
        const double step = newton_step_bins(sums);
        position += step / d_plan.bins_per_channel();
        sums = SeriesMath<Real>::moments(values, turning(position), d_offsets.data());
        if (std::abs(step) < settled_step_bins) {
            break;
        }
    }
    const window::Lobe lobe = window::lobe(position);
    const double gain =
        lobe.gain(static_cast<int>(home - lobe.home)) * window::channel_sign(home);
    return { position,
             std::complex(sums.zeroth.re, sums.zeroth.im) /
                 (gain * static_cast<double>(values.size)) };
}

template <class Real>
void GroupResidual<Real>::add(const Line& line, double sign)
{
    const window::Lobe lobe = window::lobe(line.position);
    const Series<Real> line_turning = turning(line.position);
    for (int step = -window::reach; step <= window::reach; ++step) {
        const Channel target = lobe.home + step;
        const Series<Real> values = channel(target);
        const double gain = sign * lobe.gain(step) * window::channel_sign(target);
        d_spectrum.power[wrapped(target, d_spectrum.size)] = static_cast<Real>(
            SeriesMath<Real>::add(values, line.amplitude * gain, line_turning, values));
    }
}

template <class Real>
gate::Scatter GroupResidual<Real>::scatter(const Line& line, std::size_t segments)
{
    const Channel home = nearest_channel(line.position);
    const Series<Real> unturned = series_at(d_unturned.data());
    SeriesMath<Real>::unturn(channel(home), turning(line.position), unturned);
    return SeriesMath<Real>::scatter(unturned, d_spectrum.power_at(home), segments);
}

template class GroupResidual<float>;
template class GroupResidual<double>;

} // namespace gr::sparsefft::cpu
