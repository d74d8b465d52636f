// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/survey.h"

#include "algorithm/line.h"
#include "signals/crowds.h"
#include "signals/humps.h"
#include "signals/receiver_faults.h"
#include "signals/row_sums.h"
#include "signals/sidebands.h"

#include <cmath>
#include <optional>
#include <utility>

namespace gr::sparsefft {
namespace {

// What is narrower than either is looked at closer. A voice channel may hold dozens of
// signals.
constexpr int narrow_channels = 8;
constexpr double voice_channel_hz = 4000;
constexpr int largest_zoom = 16;
constexpr int least_fine_frames = 6;
// Fewer cannot show that two humps go their own ways.
constexpr int fine_frames_of_a_crowd = 24;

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

Span room_of(const Cells& cells, const Subject& subject)
{
    const Span band = subject.box.channels;
    return subject.channels.widened(4 + band.size() / 2)
        .within(band.widened(cells.width / 2))
        .within(cells.channels());
}

class Surveyor
{
public:
    Surveyor(Spectrogram& spectrogram,
             int frames,
             const Stretch& stretch,
             Magnifier& magnifier,
             const KnownFloor& known)
        : d_spectrogram(spectrogram),
          d_framing(spectrogram.framing()),
          d_cells(spectrogram.latest(frames)),
          d_stretch(stretch),
          d_magnifier(magnifier)
    {
        fit_floor(d_cells, d_framing.is_real, known);
    }

    Survey run()
    {
        const std::vector<Part> parts = find_parts(d_cells, d_cells.spoiled);
        const ArtefactTest test = [&](const Part& part, const Part& cause) {
            return artefact_of(d_spectrogram, d_cells, part, cause);
        };
        for (const Family& family : join(d_cells, parts, test)) {
            Subject whole = subject_of(parts, family);
            whole.others.insert(
                whole.others.end(), d_cells.spoiled.begin(), d_cells.spoiled.end());
            const bool is_pieced =
                family.has_tones && !parts[family.members[0]].has_tones;
            for (const Subject& subject :
                 is_pieced ? packets_of(d_cells, whole) : std::vector{ whole }) {
                d_entries.push_back(entry_of(subject));
            }
        }

        const Finding::Patch all = patch_of(d_cells, { d_cells.frames(), {} }, d_stretch);
        Survey found{ all.start, all.end, noise_db_of(d_cells, d_framing.is_real), {} };
        found.floor.resize(d_cells.width);
        add_row(d_cells.shape.data(),
                *std::min_element(d_cells.level.begin(), d_cells.level.end()),
                d_cells.width,
                found.floor.data());
        found.for_the_next = known_floor();
        found.center_freq = d_stretch.center_freq;
        found.first_hz = d_stretch.hz_at(d_cells.first_cycles);
        found.channel_hz = d_cells.spacing * d_stretch.sample_rate;
        if (const double power = d_spectrogram.offset_power(); power > 0) {
            found.findings.push_back(finding_of_offset(d_cells, power, d_stretch));
        }
        for (const Entry& entry : d_entries) {
            if (entry.is_crowded && entry.finding && !lies_under_keying(entry)) {
                replace_with_crowd(entry.subject.channels, found.findings);
            }
        }
        for (Entry& entry : d_entries) {
            if (entry.finding) {
                found.findings.push_back(std::move(*entry.finding));
            }
        }
        join_sidebands(found.findings, d_stretch.center_freq);
        return found;
    }

private:
    struct Entry {
        Subject subject;
        std::optional<Finding> finding;
        bool is_crowded = false;
    };

    KnownFloor known_floor() const
    {
        // What is narrower stands out from any floor, and what is fainter may be ripple.
        constexpr int parts_of_the_band = 8;
        constexpr double clear_db = 3;
        KnownFloor known{ d_cells.shape, {} };
        for (const auto& [subject, finding, is_crowded] : d_entries) {
            if (finding && subject.box.frames.end + 2 >= d_cells.frames().end &&
                parts_of_the_band * subject.box.channels.size() > d_cells.width &&
                finding->glimpse.power_db > finding->glimpse.noise_density_db +
                                                to_db(finding->glimpse.bandwidth) +
                                                clear_db) {
                known.hidden.push_back(room_of(d_cells, subject));
            }
        }
        return known;
    }

    Entry entry_of(const Subject& subject) const
    {
        // The frames beside it hold a part of its energy.
        const Box box =
            d_cells.clipped({ subject.box.frames.widened(d_framing.overlaps() ? 1 : 0),
                              subject.box.channels });
        Occupancy found =
            measure(d_cells, box, room_of(d_cells, subject), subject.others);
        Entry entry{ subject, {}, false };
        if (!(found.power > 0) ||
            !std::isfinite(found.power + found.width + found.noise_density)) {
            return entry;
        }
        Edges edges = edges_of(d_cells, subject.box.frames);
        if (d_framing.overlaps()) {
            edges = sharpened(edges, subject.box);
            if (const int zoom = zoom_for(box.frames);
                zoom > 1 && is_narrow(found.width / d_cells.spacing)) {
                const CloseUp close =
                    d_magnifier.close_up(d_spectrogram,
                                         d_cells,
                                         { box.frames, band_of(subject, found) },
                                         zoom);
                const Boxes others = in_close_up(subject.others, close);
                refine(close.cells, subject, others, found);
                entry.is_crowded =
                    close.cells.frames().size() >= fine_frames_of_a_crowd &&
                    subject.artefact == Artefact::none && !subject.has_tones &&
                    is_crowded(close, others);
            }
        }
        const double length = edges.end - edges.start;
        if (!d_framing.overlaps() ||
            length >= static_cast<double>(d_framing.shortest_burst())) {
            found.power *= box.frames.size() * d_cells.hop / length;
            entry.finding = finding_of(d_cells, subject, found, edges, d_stretch);
            if (is_of_the_spike(subject, found)) {
                entry.finding->glimpse.artefact = Artefact::dc;
            }
        }
        return entry;
    }

    // It lasts, and has a sharp peak at 0 Hz: the offset, or what that leaves as it
    // wavers.
    bool is_of_the_spike(const Subject& subject, const Occupancy& found) const
    {
        constexpr double peaked = 6;
        return 10 * subject.box.frames.size() > 9 * d_cells.frames().size() &&
               std::abs(found.frequency) <
                   std::max(found.resolution / 2, found.width / 8) &&
               (found.core_width < 2 * found.resolution ||
                peaked * found.core_width < found.width);
    }

    Edges sharpened(Edges edges, const Box& box) const
    {
        constexpr int frames_outside = 2;
        const Edges sharp{ box.frames.first < frames_outside
                               ? edges.start
                               : d_magnifier.start_of(d_spectrogram, d_cells, box),
                           box.frames.end + frames_outside > d_cells.frames().end
                               ? edges.end
                               : d_magnifier.end_of(d_spectrogram, d_cells, box) };
        return sharp.start < sharp.end ? sharp : edges;
    }

    static int zoom_for(Span frames)
    {
        int zoom = largest_zoom;
        while (zoom > 1 && (least_fine_frames + 1) * zoom >= frames.size()) {
            zoom /= 2;
        }
        return zoom;
    }

    bool fits_a_voice_channel(double channels) const
    {
        return channels * d_cells.spacing * d_framing.nominal_rate <= voice_channel_hz;
    }

    bool is_narrow(double channels) const
    {
        return channels <= narrow_channels || fits_a_voice_channel(channels);
    }

    Span band_of(const Subject& subject, const Occupancy& found) const
    {
        // A strong signal's flanks go far beyond what counts.
        const auto centre = static_cast<int>(d_cells.channel_at(found.frequency));
        const Span band =
            Span{ centre, centre + 2 }
                .widened(static_cast<int>(found.width / d_cells.spacing) + 1)
                .hull(subject.box.channels)
                .within(found.channels);
        return fits_a_voice_channel(subject.channels.size()) ? band.hull(subject.channels)
                                                             : band;
    }

    Boxes in_close_up(const Boxes& boxes, const CloseUp& close) const
    {
        Boxes fine;
        for (const Box& box : boxes) {
            fine.push_back(converted(box, d_cells, close.cells));
            fine.back().frames = fine.back().frames.widened(1);
        }
        return fine;
    }

    // Takes the frequency and width from the close-up, whose ends weigh too little for
    // the power.
    void refine(const Cells& fine,
                const Subject& subject,
                const Boxes& others,
                Occupancy& found) const
    {
        const Profile spectrum =
            fine.along_frequency({ fine.frames(), fine.channels() }, others);
        const Span band = without_noise(
            spectrum,
            converted(subject.box, d_cells, fine).channels.within(fine.channels()));
        if (band.is_empty()) {
            return;
        }
        Occupancy closer =
            measure(fine, { fine.frames(), band }, fine.channels(), others);
        // It may have too few frames to show a sweep, which then passes for a width.
        const double sweep =
            std::abs(found.drift) * subject.box.frames.size() * d_cells.hop;
        const bool misses_sweep =
            closer.drift == 0 && closer.width > 0 && 2 * sweep > closer.width;
        if (closer.power > 0 && !misses_sweep) {
            closer.channels = found.channels;
            closer.power = found.power;
            found = closer;
        }
    }

    // Keying makes a comb of lines, which would pass for a crowd.
    bool lies_under_keying(const Entry& crowded) const
    {
        return std::any_of(d_entries.begin(), d_entries.end(), [&](const Entry& entry) {
            return entry.subject.is_keyed && entry.finding && crowded.finding &&
                   entry.subject.box.meets(crowded.subject.box) &&
                   entry.finding->glimpse.power_db >= crowded.finding->glimpse.power_db;
        });
    }

    // The band grows to hold all the narrow subjects that it meets, since the coarse
    // view has cut the crowd at random.
    void replace_with_crowd(Span band, std::vector<Finding>& findings)
    {
        const auto belongs = [&](const Entry& entry) {
            return entry.finding && entry.subject.artefact == Artefact::none &&
                   entry.subject.box.channels.shared(band.widened(2)) > 0 &&
                   is_narrow(entry.subject.box.channels.hull(band).size() / 1.5);
        };
        for (Span before; !(std::exchange(before, band) == band);) {
            for (const Entry& entry : d_entries) {
                band = belongs(entry) ? band.hull(entry.subject.box.channels) : band;
            }
        }
        Boxes others;
        for (Entry& entry : d_entries) {
            if (belongs(entry)) {
                entry.finding.reset();
            } else if (entry.finding) {
                others.push_back(entry.subject.box);
            }
        }
        CloseUp close =
            d_magnifier.close_up(d_spectrogram,
                                 d_cells,
                                 d_cells.clipped({ d_cells.frames(), band.widened(1) }),
                                 largest_zoom);
        close.cells.sums = FrameSums(close.cells.rows, close.cells.width);
        const Cells& fine = close.cells;
        const Edges all = edges_of(d_cells, d_cells.frames());
        for (const Subject& subject : crowd_in(fine, in_close_up(others, close))) {
            const Span frames = subject.box.frames;
            const Span room = subject.box.channels.widened(2).within(fine.channels());
            const Occupancy found = measure(fine, subject.box, room, subject.others);
            Edges edges = edges_of(fine, frames);
            edges.start = frames.first == 0 ? all.start : edges.start;
            edges.end = frames.end == fine.frames().end ? all.end : edges.end;
            if (found.power > 0) {
                findings.push_back(finding_of(fine, subject, found, edges, d_stretch));
            }
        }
    }

    const Spectrogram& d_spectrogram;
    const Framing& d_framing;
    Cells d_cells;
    const Stretch& d_stretch;
    Magnifier& d_magnifier;
    std::vector<Entry> d_entries;
};

} // namespace

double Survey::noise_db_in(double frequency, double width) const
{
    if (floor.empty()) {
        return -HUGE_VAL;
    }
    const double channel = std::clamp(
        (frequency - first_hz) / channel_hz, 0.0, static_cast<double>(floor.size() - 1));
    return to_db(floor[std::lround(channel)] * width / channel_hz);
}

Survey survey(Spectrogram& spectrogram,
              int frames,
              const Stretch& stretch,
              Magnifier& magnifier,
              const KnownFloor& known)
{
    return Surveyor(spectrogram, frames, stretch, magnifier, known).run();
}

} // namespace gr::sparsefft
