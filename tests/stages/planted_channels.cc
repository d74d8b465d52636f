// SPDX-License-Identifier: GPL-3.0-or-later
#include "stages/planted_channels.h"

#include "algorithm/stages/series.h"

#include <algorithm>
#include <functional>

namespace gr::sparsefft::test {

PlantedChannels::PlantedChannels(Algorithm algorithm)
{
    plan.algorithm = algorithm;
    plan.frame_size = channels;
    const bool is_sampled = algorithm == Algorithm::sublinear;
    const bool is_dense = algorithm == Algorithm::dense;
    plan.frame_count = is_dense ? 1 : is_sampled ? 48 : 127;
    plan.fft_size = channels * (is_dense ? 1 : is_sampled ? 128 : 64);
    plan.sparsity = 10;
    plan.seeks_bursts = !is_dense;
    plan.max_drift_bins = 2048;
    thresholds = thresholds_for(plan);
    floor.fill(1);

    Frames<float>& frames = memory.frames = host_frames<float>(plan);
    d_arrays(frames.values, frames.count * frames.stride);
    memory.lay_out(plan, std::ref(d_arrays));
    std::fill_n(frames.values, frames.count * frames.stride, Phasor<float>{});
    set_frame_times(Solo{}, plan, 1, frames);
    std::fill_n(frames.gains, frames.count, 1);
    *frames.weights = { false, 1, { 0, 1.0 / 12, 1.0 / 180, 0 } };
    box({ 0, channels - 1 }, all_frames(), 1);
}

PlantedChannels& PlantedChannels::line(Chirp chirp, double power)
{
    const double bins = plan.bins_per_channel();
    for (std::size_t frame = 0; frame < plan.frame_count; ++frame) {
        const double time = memory.frames.times[frame];
        for_each_lobe_value(ChirpedWindow(plan.window, chirp, bins),
                            chirp.position_at(time, bins),
                            phasor<double>(chirp.turns_at(time, bins)) * std::sqrt(power),
                            [&](Channel channel, Phasor<double> value) {
                                Phasor<float>& cell =
                                    memory.frames.row(frame)[wrapped(channel, channels)];
                                cell = cell + value.as<float>();
                            });
    }
    return *this;
}

// Independent values, each spread over its neighbours as the window does.
PlantedChannels& PlantedChannels::box(ChannelRange range, FrameRange on, double power)
{
    std::normal_distribution<double> normal(
        0, std::sqrt(power / (2 * plan.window.noise_bandwidth)));
    const window::Lobe lobe = plan.window.lobe(0);
    for (Channel frame = on.first; frame <= on.last; ++frame) {
        for (Channel channel = range.first; channel <= range.last; ++channel) {
            const Phasor<double> value{ normal(d_random), normal(d_random) };
            for (int step = -window::reach; step <= window::reach; ++step) {
                Phasor<float>& cell = memory.frames.row(
                    static_cast<std::size_t>(frame))[wrapped(channel + step, channels)];
                cell =
                    cell +
                    (value * (lobe.gain(step) * window::channel_sign(step))).as<float>();
            }
        }
    }
    return *this;
}

PlantedChannels& PlantedChannels::gain(FrameRange on, float factor)
{
    for (Channel frame = on.first; frame <= on.last; ++frame) {
        Phasor<float>* row = memory.frames.row(static_cast<std::size_t>(frame));
        std::transform(row, row + channels, row, [=](Phasor<float> value) {
            return value * factor;
        });
    }
    return *this;
}

PlantedChannels& PlantedChannels::finish()
{
    for (std::size_t channel = 0; channel < channels; ++channel) {
        memory.spectrum.power[channel] =
            sum(Solo{},
                plan.frame_count,
                [&](std::size_t frame) {
                    return memory.frames.at(frame, channel).power();
                }) /
            static_cast<float>(plan.frame_count);
        memory.spectrum.floor[channel] = memory.spectrum.background[channel] = 1;
        if (plan.seeks_bursts) {
            memory.bursts.narrow[channel] = memory.bursts.wide[channel] = 0;
        }
    }
    return *this;
}

} // namespace gr::sparsefft::test
