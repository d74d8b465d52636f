// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/windows.h"

#include "algorithm/line.h"
#include "signals/box_scan.h"
#include "signals/echoes.h"

#include <cmath>
#include <limits>
#include <utility>

namespace gr::sparsefft {
namespace {

// A signal is then announced within a quarter of a second, even if the first look at it
// holds too little.
constexpr double preview_seconds = 0.11;
// Fewer frames give no floor.
constexpr std::int64_t least_frames = 8;

void move_start(Glimpse& glimpse, double start)
{
    glimpse.frequency += glimpse.drift * (start - glimpse.start) / 2;
    glimpse.start = start;
}

} // namespace

Windows::Windows(const Framing& framing, bool previews)
    : d_spectrogram(framing),
      d_framer(framing),
      d_preview_frames(
          previews ? std::llround(std::ceil(preview_seconds * framing.nominal_rate /
                                            static_cast<double>(framing.hop)))
                   : std::numeric_limits<std::int64_t>::max())
{
}

double Windows::reached_snr_db() const
{
    const std::int64_t frames =
        std::min<std::int64_t>(d_spectrogram.frame_count(), framing().window_frames);
    if (frames < least_frames) {
        return Glimpse::unknown;
    }
    // A seed is two channels wide. Twice its threshold is not missed.
    const double excess = cfar_threshold(looks_in(static_cast<double>(frames), 2)) - 1;
    return to_db(2 * 2 * excess / framing().channels());
}

std::uint64_t Windows::finite_samples() const
{
    return framing().overlaps() ? d_spectrogram.sound_frames() * framing().hop : 0;
}

void Windows::begin(const Stretch& stretch)
{
    d_spectrogram.restart();
    d_framer = Framer(framing());
    d_last_findings.clear();
    d_known_floor = {};
    d_stretch = stretch;
    d_first_frame = d_surveyed_frames = 0;
    d_start = d_own_start = stretch.seconds;
}

double Windows::seconds_of_frame(std::int64_t frame) const
{
    const double sample =
        (static_cast<double>(frame) - 0.5) * static_cast<double>(framing().hop) +
        framing().size / 2.0;
    return d_stretch.seconds_after(sample);
}

void Windows::limit_hold(std::optional<double> seconds)
{
    const double frames = seconds.value_or(HUGE_VAL) * d_stretch.sample_rate /
                          static_cast<double>(framing().hop);
    d_spectrogram.limit_hold(
        static_cast<int>(std::min<double>(frames, std::numeric_limits<int>::max())));
}

void Windows::feed(const float* samples, std::int64_t count)
{
    d_framer.feed(samples, count, [this](const float* frame, const float* upcoming) {
        add_frame(frame, upcoming);
    });
}

void Windows::add_frame(const float* samples, const float* upcoming)
{
    d_spectrogram.add_frame(samples, upcoming);
    const std::int64_t count = d_spectrogram.frame_count();
    const std::int64_t whole = framing().window_frames;
    if (count == d_first_frame + whole) {
        const std::int64_t overlap = framing().window_overlap();
        d_first_frame = count - overlap;
        close_window(whole,
                     seconds_of_frame(count - overlap / 2),
                     seconds_of_frame(d_first_frame));
    } else if (count >= least_frames && count - d_surveyed_frames >= d_preview_frames) {
        const std::int64_t unseen = count - d_surveyed_frames + least_frames;
        const double seen_until = seconds_of_frame(d_surveyed_frames - least_frames);
        Window& window =
            add_window(std::min(count, std::clamp(unseen, whole / 2, whole)));
        window.is_preview = true;
        window.own_start = seen_until;
    }
}

Window& Windows::add_window(std::int64_t frames)
{
    d_surveyed_frames = d_spectrogram.frame_count();
    Window& window = d_windows.emplace_back();
    Survey& found = window.survey;
    found = survey(
        d_spectrogram, static_cast<int>(frames), d_stretch, d_magnifier, d_known_floor);
    carry_echoes(d_last_findings, found);
    // What is on in the first frame was on from the first sample.
    if (frames == d_surveyed_frames) {
        for (Finding& finding : found.findings) {
            if (finding.glimpse.start == found.start) {
                move_start(finding.glimpse, d_stretch.seconds);
            }
        }
        found.start = d_stretch.seconds;
    }
    return window;
}

void Windows::close_window(std::int64_t frames, double own_end, double next_start)
{
    Window& window = add_window(frames);
    window.own_start = std::exchange(d_own_start, own_end);
    window.own_end = own_end;
    window.next_start = next_start;

    std::vector<Finding>& findings = window.survey.findings;
    d_last_findings = findings;
    d_known_floor = std::move(window.survey.for_the_next);
    const auto is_left_to_another = [&](const Finding& finding) {
        return finding.glimpse.end <= window.own_start ||
               finding.glimpse.start >= own_end;
    };
    findings.erase(std::remove_if(findings.begin(), findings.end(), is_left_to_another),
                   findings.end());
    for (Finding& finding : findings) {
        move_start(finding.glimpse, std::max(finding.glimpse.start, d_start));
    }
    window.survey.start = std::exchange(d_start, next_start);
}

void Windows::end(std::uint64_t samples)
{
    const std::int64_t count = d_spectrogram.frame_count();
    if (count < least_frames) {
        return;
    }
    const double end = d_stretch.seconds_after(static_cast<double>(samples));
    // It reaches back for enough to know the floor.
    const std::int64_t frames =
        std::max<std::int64_t>(count - d_first_frame, framing().window_frames / 2);
    close_window(std::min(count, frames), end, end);
    Survey& found = d_windows.back().survey;
    for (Finding& finding : found.findings) {
        if (finding.glimpse.end == found.end) {
            finding.glimpse.end = end;
        }
    }
    found.end = end;
}

std::vector<Window> Windows::take() { return std::exchange(d_windows, {}); }

} // namespace gr::sparsefft
