// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/chunk_tracker.h"

#include <optional>

namespace gr::sparsefft {

// What to change after a chunk, in Hz.
struct Steering {
    // The signal's offset from the centre, for a translating filter.
    std::optional<double> baseband;
    // A new centre, for the source.
    std::optional<double> center;
    // The source has retuned, but the chunks still bear the old centre. Set once.
    bool is_unheard = false;
};

// Keeps a filter, or a source, on the strongest signal in some ranges.
class Follower
{
public:
    Steering
    update(const ChunkSpectrum& chunk, const FollowerConfig& config, bool retunes);

private:
    bool is_repeated(const PresentSignal& signal, const ChunkSpectrum& chunk) const;
    void aim_at(double frequency, const ChunkSpectrum& chunk);
    bool is_settling(const ChunkSpectrum& chunk, const FollowerConfig& config);
    std::optional<PresentSignal> choose(const FollowerConfig& config);
    bool
    has_retuned_unheard(const ChunkSpectrum& chunk, double frequency, double margin_hz);

    ChunkTracker d_tracker;
    std::optional<std::uint64_t> d_followed;
    bool d_has_switched = false;
    // The signals with ids from this on have appeared in the latest chunk.
    std::uint64_t d_first_new_id = 0;
    std::uint64_t d_next_id = 0;
    // How wide the followed signal has been of late.
    double d_width_hz = 0;
    // The frequency that the filter and the source were last set for.
    std::optional<double> d_aim;
    // The latest sight of a signal, if it lay outside the dead band and was not followed.
    std::optional<PresentSignal> d_stray;
    // The last change of that aim, its sample, and how far the signal swings to and fro.
    double d_step_hz = 0;
    std::uint64_t d_aimed_at = 0;
    double d_swing_hz = 0;
    std::optional<double> d_baseband;
    std::optional<double> d_commanded;
    double d_offset = 0;

    std::optional<double> d_center;
    std::uint64_t d_last_start = 0;
    std::uint64_t d_settled_from = 0;
    bool d_awaits_retune = false;
    bool d_is_unheard = false;
};

} // namespace gr::sparsefft
