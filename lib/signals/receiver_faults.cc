// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/receiver_faults.h"

#include <cmath>

namespace gr::sparsefft {
namespace {

// The worst mixers reject an image by 15 dB. Hard limiting gives a third harmonic 9.5 dB
// down.
constexpr double image_rejection = 30;
constexpr double harmonic_rejection = 6;
// Products of high order lie all over the band, 40 dB down.
constexpr double products = 1e4;
constexpr int highest_harmonic = 31;
constexpr int most_frames = 128;

// An image is its cause's conjugate, times a constant.
bool is_image(const Spectrogram& spectrogram,
              const Cells& cells,
              const Part& part,
              const Part& cause)
{
    const int width = cells.width;
    const Span mirrored{ width + 1 - cause.box.channels.end,
                         width + 1 - cause.box.channels.first };
    const Span band = part.box.channels.within(mirrored).within({ 1, width });
    const Span frames = part.box.frames.within(cause.box.frames);
    if (spectrogram.framing().is_real || cause.power < image_rejection * part.power ||
        2 * band.size() < part.box.channels.size() ||
        2 * frames.size() < part.box.frames.size() ||
        part.box.channels.shared(cause.box.channels) > 0) {
        return false;
    }
    std::vector<std::complex<float>> images(band.size());
    std::vector<std::complex<float>> causes(band.size());
    std::complex<double> product;
    double image_power = 0;
    double cause_power = 0;
    double noise = 0;
    int count = 0;
    for (int frame = frames.first; frame < frames.end;
         frame += frames.size() / most_frames + 1, ++count) {
        spectrogram.read(frame, band, images.data());
        spectrogram.read(
            frame, { width + 1 - band.end, width + 1 - band.first }, causes.data());
        for (int index = 0; index < band.size(); ++index) {
            const std::complex<double> opposite = causes[band.size() - 1 - index];
            product += std::complex<double>(images[index]) * opposite;
            image_power += std::norm(images[index]);
            cause_power += std::norm(opposite);
            noise += cells.level[frame] * cells.shape[band.first + index];
        }
    }
    constexpr double beyond_chance = 10;
    const double explained = std::norm(product) / cause_power;
    return 2 * explained > image_power - noise &&
           explained * looks_in(count, band.size()) > beyond_chance * image_power;
}

// Clipping I and Q apart gives the harmonics -3, 5, -7 and so on, folded into the band.
bool is_at_harmonic(const Cells& cells, bool is_real, const Part& part, const Part& cause)
{
    const double cycles = cells.cycles_at(cause.box.channels.middle());
    for (int order = 3; order <= highest_harmonic; order += 2) {
        const double folded =
            std::remainder((order % 4 == 3 ? -order : order) * cycles, 1);
        const double channel = cells.channel_at(is_real ? std::abs(folded) : folded);
        if (std::abs(channel - part.box.channels.middle()) <
            (part.box.channels.size() + order) / 2.0) {
            return true;
        }
    }
    return false;
}

bool is_overload(const Spectrogram& spectrogram,
                 const Cells& cells,
                 const Part& part,
                 const Part& cause)
{
    const Span frames = part.box.frames;
    if (cause.power < harmonic_rejection * part.power ||
        10 * frames.shared(cause.box.frames.widened(2)) < 9 * frames.size()) {
        return false;
    }
    const Profile envelope = cells.along_time(part.box, {});
    double all = 0;
    double while_clipped = 0;
    for (int frame = frames.first; frame < frames.end; ++frame) {
        const Span near = Span{ frame - 1, frame + 2 }.within(cells.frames());
        bool is_clipped = false;
        for (int other = near.first; other < near.end; ++other) {
            is_clipped = is_clipped || spectrogram.is_clipped(other);
        }
        all += envelope[frame].excess();
        while_clipped += is_clipped ? envelope[frame].excess() : 0;
    }
    // A signal that comes and goes by itself meanwhile is real, unless it is too brief or
    // too weak to be one. If nothing comes or goes, only its frequency can tell.
    constexpr int click_frames = 8;
    const bool comes_with_it =
        10 * frames.size() > 9 * cause.box.frames.size() && !(frames == cells.frames());
    return while_clipped > 0.9 * all &&
           (comes_with_it || cause.power > products * part.power ||
            frames.size() <= click_frames ||
            is_at_harmonic(cells, spectrogram.framing().is_real, part, cause));
}

} // namespace

Artefact artefact_of(const Spectrogram& spectrogram,
                     const Cells& cells,
                     const Part& part,
                     const Part& cause)
{
    if (is_image(spectrogram, cells, part, cause)) {
        return Artefact::image;
    }
    return spectrogram.clipped_frames() > 0 &&
                   is_overload(spectrogram, cells, part, cause)
               ? Artefact::overload
               : Artefact::none;
}

} // namespace gr::sparsefft
