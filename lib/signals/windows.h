// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/framer.h"
#include "signals/survey.h"

#include <vector>

namespace gr::sparsefft {

// A survey, and the part of its time that no other window sees better.
struct Window {
    Survey survey;
    double own_start = 0;
    double own_end = 0;
    // No later window has a finding that starts before this.
    double next_start = 0;
    // An early look at a window that is still filling. It has no time of its own.
    bool is_preview = false;
};

// Surveys a stream in windows that overlap. Where they fall depends on the samples'
// numbers alone, and not on how they are fed.
class Windows
{
public:
    Windows(const Framing& framing, bool previews);

    const Framing& framing() const { return d_spectrogram.framing(); }
    Framer& framer() { return d_framer; }
    ChannelPowers& powers() { return d_spectrogram.totals(); }
    std::uint64_t clipped_frames() const { return d_spectrogram.clipped_frames(); }

    // How many of the stretch's first samples its frames have shown to be finite.
    std::uint64_t finite_samples() const;

    // The weakest line, over all the noise, that this stretch's windows are sure to find.
    double reached_snr_db() const;

    void begin(const Stretch& stretch);
    // In seconds, for this stretch. Without it, each message's own gaps decide.
    void limit_hold(std::optional<double> seconds);
    void feed(const float* samples, std::int64_t count);
    // Surveys what is left of a stretch that has ended after so many samples.
    void end(std::uint64_t samples);

    // Those since the last call.
    std::vector<Window> take();

private:
    void add_frame(const float* samples, const float* upcoming);
    Window& add_window(std::int64_t frames);
    void close_window(std::int64_t frames, double own_end, double next_start);
    double seconds_of_frame(std::int64_t frame) const;

    Spectrogram d_spectrogram;
    Magnifier d_magnifier;
    Framer d_framer;
    std::int64_t d_preview_frames;

    Stretch d_stretch;
    std::int64_t d_first_frame = 0;
    std::int64_t d_surveyed_frames = 0;
    double d_start = 0;
    double d_own_start = 0;
    std::vector<Finding> d_last_findings;
    KnownFloor d_known_floor;
    std::vector<Window> d_windows;
};

} // namespace gr::sparsefft
