// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/survey.h"

#include "signals/cell_floor.h"
#include "signals/extents.h"
#include "signals/joining.h"
#include "signals/occupancy.h"
#include "signals/receiver_faults.h"
#include "signals/subjects.h"

#include <cmath>
#include <numeric>
#include <optional>

namespace gr::sparsefft {
namespace {

// What is narrower than either is looked at closer. A voice channel may hold dozens of
// signals, as it does with FT8.
constexpr int narrow_channels = 12;
constexpr double voice_channel_hz = 4000;
constexpr int largest_zoom = 16;
constexpr int least_fine_frames = 6;
// Fewer cannot show whether two humps take turns, as the tones of one signal do.
constexpr int fine_frames_to_split = 40;
// A bare carrier is a pulse of a slow code such as Morse, whose pauses are under this.
constexpr double longest_hold_seconds = 1;
constexpr double pulses_in_a_silence = 4;

double decibels(double power) { return 10 * std::log10(std::max(power, 1e-40)); }

Box converted(const Box& box, const Cells& from, const Cells& to)
{
    const auto frame = [&](int edge) {
        return static_cast<int>(
            std::lround(to.frame_at(from.sample_at(edge - 0.5)) + 0.5));
    };
    const auto channel = [&](int edge) {
        return static_cast<int>(
            std::lround(to.channel_at(from.cycles_at(edge - 0.5)) + 0.5));
    };
    return { { frame(box.frames.first), frame(box.frames.end) },
             { channel(box.channels.first), channel(box.channels.end) } };
}

class Surveyor
{
public:
    Surveyor(Spectrogram& spectrogram,
             int frames,
             const Stretch& stretch,
             Magnifier& magnifier)
        : d_spectrogram(spectrogram),
          d_framing(spectrogram.framing()),
          d_cells(spectrogram.latest(frames)),
          d_stretch(stretch),
          d_magnifier(magnifier)
    {
        fit_floor(d_cells, d_framing.is_real, d_framing.nominal_rate * d_cells.spacing);
    }

    Survey run()
    {
        const Finding::Patch all = patch_of(d_cells, { d_cells.frames(), {} });
        const double level =
            std::accumulate(d_cells.level.begin(), d_cells.level.end(), 0.0) /
            d_cells.frames().size();
        d_survey = { all.start,
                     all.end,
                     decibels(level *
                              std::accumulate(
                                  d_cells.shape.begin(), d_cells.shape.end(), 0.0) /
                              (d_framing.is_real ? 2 : 1)),
                     {} };
        add_offset(level);

        const std::vector<Part> parts = find_parts(d_cells, {});
        const ArtefactTest test = [&](const Part& part, const Part& cause) {
            return artefact_of(d_spectrogram, d_cells, part, cause);
        };
        for (const Family& family : join(d_cells, parts, test)) {
            const std::size_t first = d_survey.findings.size();
            for (const Subject& subject : subjects_of(d_cells, parts, family)) {
                add(subject);
            }
            for (std::size_t index = first; index < d_survey.findings.size(); ++index) {
                d_survey.findings[index].glimpse.artefact = family.artefact;
            }
            if (d_survey.findings.size() == first + 1) {
                for (const std::size_t member : family.members) {
                    d_survey.findings.back().patches.push_back(
                        patch_of(d_cells, claim_of(parts[member])));
                }
            }
        }
        return std::move(d_survey);
    }

private:
    double seconds_at(double sample) const
    {
        return d_stretch.seconds + sample / d_stretch.sample_rate;
    }

    Finding::Patch patch_of(const Cells& cells, const Box& box) const
    {
        return { seconds_at(cells.sample_at(box.frames.first - 0.5)),
                 seconds_at(cells.sample_at(box.frames.end - 0.5)),
                 d_stretch.hz_at(cells.cycles_at(box.channels.first - 0.5)),
                 d_stretch.hz_at(cells.cycles_at(box.channels.end - 0.5)) };
    }

    void add_offset(double level)
    {
        if (d_spectrogram.offset_power() == 0) {
            return;
        }
        const auto zero = static_cast<int>(std::lround(d_cells.channel_at(0)));
        Glimpse glimpse;
        glimpse.start = d_survey.start;
        glimpse.end = d_survey.end;
        glimpse.frequency = d_stretch.center_freq;
        glimpse.resolution = 1 / (glimpse.end - glimpse.start);
        glimpse.frequency_error = glimpse.resolution / 8;
        glimpse.power_db = decibels(d_spectrogram.offset_power());
        glimpse.noise_density_db = decibels(level * d_cells.shape[zero] /
                                            (d_cells.spacing * d_stretch.sample_rate));
        glimpse.time_error = d_cells.hop / d_stretch.sample_rate;
        glimpse.hold = glimpse.end - glimpse.start;
        glimpse.artefact = Artefact::dc;
        d_survey.findings.push_back({ glimpse, {} });
    }

    static Span room_of(const Cells& cells, const Subject& subject)
    {
        return subject.channels.widened(4 + subject.box.channels.size() / 2)
            .within(cells.channels());
    }

    // With the frames beside it, which hold a part of its energy.
    Box with_edges(const Box& box) const
    {
        return d_cells.clipped(
            { box.frames.widened(d_framing.overlaps() ? 1 : 0), box.channels });
    }

    void add(const Subject& subject)
    {
        const Box box = with_edges(subject.box);
        Occupancy found =
            measure(d_cells, box, room_of(d_cells, subject), subject.others);
        if (!(found.power > 0)) {
            return;
        }
        double start = d_cells.sample_at(subject.box.frames.first - 0.5);
        double end = d_cells.sample_at(subject.box.frames.end - 0.5);
        double spacing = d_cells.spacing;
        if (d_framing.overlaps()) {
            place_edges(subject.box, start, end);
            if (const std::optional<CloseUp> close = close_up(box, found)) {
                if (split(*close, subject, start, end)) {
                    return;
                }
                refine(*close, subject, found);
                spacing = close->cells.spacing;
            }
        }
        found.power *= box.frames.size() * d_cells.hop / (end - start);
        add_finding(found, subject, start, end, spacing, d_cells.hop);
        d_survey.findings.back().patches = { patch_of(
            d_cells, { subject.box.frames, found.channels }) };
    }

    void place_edges(const Box& box, double& start, double& end) const
    {
        constexpr int frames_outside = 2;
        const double fine_start = box.frames.first < frames_outside
                                      ? start
                                      : d_magnifier.start_of(d_spectrogram, d_cells, box);
        const double fine_end = box.frames.end + frames_outside > d_cells.frames().end
                                    ? end
                                    : d_magnifier.end_of(d_spectrogram, d_cells, box);
        if (fine_start < fine_end) {
            start = fine_start;
            end = fine_end;
        }
    }

    std::optional<CloseUp> close_up(const Box& box, const Occupancy& found) const
    {
        const double channels = found.width / d_cells.spacing;
        int zoom = largest_zoom;
        while (zoom > 1 && (least_fine_frames + 1) * zoom >= box.frames.size()) {
            zoom /= 2;
        }
        if (zoom < 2 || (channels > narrow_channels &&
                         found.width * d_framing.nominal_rate > voice_channel_hz)) {
            return {};
        }
        // A strong signal's flanks go far beyond what counts.
        const auto centre = static_cast<int>(d_cells.channel_at(found.frequency));
        const Span band = Span{ centre, centre + 2 }
                              .widened(static_cast<int>(channels) + 1)
                              .hull(box.channels)
                              .within(found.channels);
        return d_magnifier.close_up(d_spectrogram, d_cells, { box.frames, band }, zoom);
    }

    Boxes others_in(const CloseUp& close, const Subject& subject) const
    {
        Boxes others;
        for (const Box& box : subject.others) {
            const Box fine = converted(box, d_cells, close.cells);
            others.push_back({ fine.frames.widened(1), fine.channels });
        }
        return others;
    }

    // Takes the frequency and width from the close-up, whose ends weigh too little for
    // the power.
    void refine(const CloseUp& close, const Subject& subject, Occupancy& found) const
    {
        const Cells& fine = close.cells;
        const Boxes others = others_in(close, subject);
        const Profile spectrum =
            fine.along_frequency({ fine.frames(), fine.channels() }, others);
        const Span core =
            converted(subject.box, d_cells, fine).channels.within(fine.channels());
        const Span band = without_noise(spectrum, core);
        if (band.is_empty()) {
            return;
        }
        const Occupancy closer =
            measure(fine, { fine.frames(), band }, fine.channels(), others);
        if (closer.power > 0) {
            const Occupancy coarse = found;
            found = closer;
            found.channels = coarse.channels;
            found.power = coarse.power;
        }
    }

    // Adds the transmissions that only the close-up tells apart, if there are several.
    bool split(const CloseUp& close, const Subject& subject, double start, double end)
    {
        const Cells& fine = close.cells;
        if (fine.frames().size() < fine_frames_to_split) {
            return false;
        }
        const Boxes others = others_in(close, subject);
        const Profile spectrum =
            fine.along_frequency({ fine.frames(), fine.channels() }, others);
        const Span all = without_noise(spectrum, fine.channels());
        if (all.is_empty() ||
            2 * hump_at(spectrum, level_in(spectrum, all)).size() > 2 * all.size() - 4) {
            return false;
        }
        const std::vector<Part> parts = find_parts(fine, others);
        const std::vector<Family> families =
            join(fine, parts, [](const Part&, const Part&) { return Artefact::none; });
        if (families.size() < 2) {
            return false;
        }
        for (const Family& family : families) {
            for (Subject inner : subjects_of(fine, parts, family)) {
                inner.others.insert(inner.others.end(), others.begin(), others.end());
                const Span frames = inner.box.frames;
                const Occupancy found =
                    measure(fine, inner.box, room_of(fine, inner), inner.others);
                if (!(found.power > 0)) {
                    continue;
                }
                add_finding(
                    found,
                    inner,
                    frames.first == 0 ? start : fine.sample_at(frames.first - 0.5),
                    frames.end == fine.frames().end ? end
                                                    : fine.sample_at(frames.end - 0.5),
                    fine.spacing,
                    fine.hop);
                for (const std::size_t member : family.members) {
                    d_survey.findings.back().patches.push_back(
                        patch_of(fine, claim_of(parts[member])));
                }
            }
        }
        return true;
    }

    void add_finding(const Occupancy& found,
                     const Subject& subject,
                     double start,
                     double end,
                     double spacing,
                     double hop)
    {
        const double rate = d_stretch.sample_rate;
        const double longest_hold = longest_hold_seconds * d_framing.nominal_rate;
        const double hold =
            std::max(subject.hold * hop,
                     found.width == 0 ? pulses_in_a_silence * (end - start) : 0);
        Glimpse glimpse;
        glimpse.start = seconds_at(start);
        glimpse.end = seconds_at(end);
        glimpse.frequency = d_stretch.hz_at(found.frequency);
        glimpse.drift = found.drift * rate * rate;
        glimpse.bandwidth = found.width * rate;
        glimpse.resolution = spacing * rate;
        glimpse.wander =
            glimpse.resolution + std::abs(glimpse.drift) * (end - start) / rate / 2;
        glimpse.power_db = decibels(found.power);
        glimpse.noise_density_db = decibels(found.noise_density / rate);
        glimpse.frequency_error = found.frequency_error * rate;
        glimpse.drift_error = found.drift_error * rate * rate;
        glimpse.bandwidth_error =
            found.width == 0 ? 0 : std::hypot(spacing, 2 * found.frequency_error) * rate;
        glimpse.time_error = hop / 2 / rate;
        glimpse.hold = std::min(hold, longest_hold) / rate;
        glimpse.is_marginal = subject.is_marginal;
        d_survey.findings.push_back({ glimpse, {} });
    }

    const Spectrogram& d_spectrogram;
    const Framing& d_framing;
    Cells d_cells;
    const Stretch& d_stretch;
    Magnifier& d_magnifier;
    Survey d_survey;
};

} // namespace

Survey
survey(Spectrogram& spectrogram, int frames, const Stretch& stretch, Magnifier& magnifier)
{
    return Surveyor(spectrogram, frames, stretch, magnifier).run();
}

} // namespace gr::sparsefft
