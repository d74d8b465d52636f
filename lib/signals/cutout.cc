// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/cutout.h"

#include "core/message.h"
#include "core/vector_code.h"
#include "signals/row_sums.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace gr::sparsefft {
namespace {

// In widths. A width holds 99% of the power, and a demodulator wants the skirts too.
constexpr double pass_edge = 0.65;
constexpr double stop_edge = 1.0;
constexpr double least_oversampling = 2.5;
constexpr double stop_band_db = 70;
// A line has no width, so this sets its rate, unless the user gives one.
constexpr double line_decimation = 1024;
constexpr double most_decimation = 65536;
// The filter blurs an edge over about 1 / width, which must be short beside the signal.
constexpr double least_width_times_duration = 16;
// The margin is a share of the duration, within these multiples of 1 / width.
constexpr double margin_share = 0.05;
constexpr double least_margin = 8;
constexpr double most_margin = 256;
// The mixer holds one frequency for so many samples.
constexpr std::size_t mixer_block = 64;
constexpr std::size_t read_block = std::size_t{ 1 } << 14U;

// The modified Bessel function, which libc++ lacks.
double bessel_i0(double x)
{
    double sum = 1;
    double term = 1;
    for (int order = 1; term > 1e-9 * sum; ++order) {
        term *= x * x / (4.0 * order * order);
        sum += term;
    }
    return sum;
}

// Kaiser's design. The edges are in cycles per sample. It has an odd number of taps.
std::vector<float> low_pass(double pass, double stop)
{
    if (pass + stop >= 1) {
        return { 1 };
    }
    const double beta = 0.1102 * (stop_band_db - 8.7);
    const int half = static_cast<int>(
        std::ceil((stop_band_db - 7.95) / (2.285 * 2 * M_PI * (stop - pass)) / 2));
    std::vector<float> taps(2 * half + 1);
    double sum = 0;
    for (int index = 0; index <= half; ++index) {
        const double angle = M_PI * (pass + stop) * index;
        const double place = static_cast<double>(index) / half;
        const double tap = (index == 0 ? 1 : std::sin(angle) / angle) *
                           bessel_i0(beta * std::sqrt(1 - place * place));
        taps[half + index] = taps[half - index] = static_cast<float>(tap);
        sum += index == 0 ? tap : 2 * tap;
    }
    for (float& tap : taps) {
        tap = static_cast<float>(tap / sum);
    }
    return taps;
}

// A real signal's mirror images lie beyond 0 Hz and half the rate. If one is near, the
// filter gets steeper.
std::vector<float> filter_for(double width, double cycles, bool is_real)
{
    if (!is_real) {
        return low_pass(pass_edge * width, stop_edge * width);
    }
    constexpr double steepest = 0.1;
    width = std::min(width, 0.5);
    const double image = std::min(2 * cycles, 1 - 2 * cycles) / width - 0.5;
    const double stop = std::clamp(image, 0.5 + steepest / 2, stop_edge);
    return low_pass(std::min(pass_edge, stop - steepest) * width, stop * width);
}

// In cycles per sample.
double width_to_keep(const TrackEvent& event, double rate, const CutOptions& options)
{
    if (options.bandwidth) {
        return std::max(*options.bandwidth / rate,
                        1 / (least_oversampling * most_decimation));
    }
    const double covered =
        2 * std::max(event.high - event.frequency, event.frequency - event.low);
    return std::max(
        { event.bandwidth / rate,
          options.follow ? 0 : covered / rate,
          least_width_times_duration /
              static_cast<double>(std::max<std::uint64_t>(event.sample_count, 1)),
          1 / (least_oversampling * line_decimation) });
}

template <class Real>
std::complex<float> as_complex(const std::complex<Real>& sample)
{
    return { static_cast<float>(sample.real()), static_cast<float>(sample.imag()) };
}

// Half of a cosine's peak lies at its negative frequency.
std::complex<float> as_complex(double sample) { return static_cast<float>(2 * sample); }

// Turns each sample by `turn`, and by its own cosine and sine. Not VOLK's rotator, which
// takes complex floats only and whose phase strays by 0.03 rad in two million samples.
template <class Sample>
void mix_block(const Sample* samples,
               std::size_t count,
               std::complex<float> turn,
               const float* cosines,
               const float* sines,
               float* real,
               float* imaginary)
{
    vectorised([=] {
        SPARSEFFT_INDEPENDENT
        for (std::size_t index = 0; index < count; ++index) {
            const float cosine =
                turn.real() * cosines[index] - turn.imag() * sines[index];
            const float sine = turn.real() * sines[index] + turn.imag() * cosines[index];
            const std::complex<float> sample = as_complex(samples[index]);
            const float in_phase = sample.real() * cosine - sample.imag() * sine;
            const float quadrature = sample.real() * sine + sample.imag() * cosine;
            // A sample that is no number would spoil a filter's length of the cutout.
            const bool is_number = std::isfinite(in_phase + quadrature);
            real[index] = is_number ? in_phase : 0;
            imaginary[index] = is_number ? quadrature : 0;
        }
    });
}

} // namespace

TrackPoint point_at(const std::vector<TrackPoint>& curve, double time)
{
    if (curve.size() == 1) {
        return { time, curve[0].frequency, curve[0].power_db };
    }
    const auto next = std::upper_bound(
        curve.begin() + 1,
        curve.end() - 1,
        time,
        [](double when, const TrackPoint& point) { return when < point.time; });
    const TrackPoint& one = next[-1];
    const double share =
        next->time > one.time ? (time - one.time) / (next->time - one.time) : 0;
    return { time,
             one.frequency + share * (next->frequency - one.frequency),
             one.power_db +
                 std::clamp(share, 0.0, 1.0) * (next->power_db - one.power_db) };
}

Cutter::Cutter(const TrackEvent& event,
               const Stretch& stretch,
               bool is_real,
               std::uint64_t first,
               std::uint64_t end,
               const CutOptions& options)
    : d_stretch(stretch), d_signal_end(event.sample_start + event.sample_count)
{
    require(options.max_samples > 0, "max_samples must be at least 1");
    require(!options.bandwidth ||
                (*options.bandwidth > 0 && std::isfinite(*options.bandwidth)),
            "bandwidth (",
            options.bandwidth.value_or(0),
            ") must be a positive number of Hz");
    require(options.margin_seconds >= 0, "margin_seconds must not be negative");
    if (options.follow) {
        d_curve = event.curve;
    }

    const double rate = stretch.sample_rate;
    const double width = width_to_keep(event, rate, options);
    d_taps = filter_for(width, (event.frequency - stretch.center_freq) / rate, is_real);
    const auto decimation =
        static_cast<std::uint64_t>(std::max(1 / (least_oversampling * width), 1.0));

    constexpr double furthest = 1e18;
    const auto margin = static_cast<std::uint64_t>(
        std::min(std::clamp(margin_share * static_cast<double>(event.sample_count),
                            least_margin / width,
                            most_margin / width) +
                     options.margin_seconds * rate,
                 furthest));
    end = std::max(first, end);
    const std::uint64_t from =
        std::clamp(event.sample_start - std::min(margin, event.sample_start), first, end);
    const std::uint64_t until = std::clamp(d_signal_end + margin, from, end);
    d_length = std::min<std::uint64_t>((until - from + decimation - 1) / decimation,
                                       options.max_samples);

    const std::uint64_t reach = d_taps.size() / 2;
    d_position = from - std::min(reach, from - first);
    d_end = d_length == 0 ? d_position
                          : std::min(from + (d_length - 1) * decimation + reach + 1, end);
    d_real.resize(reach - (from - d_position));
    d_imaginary.resize(d_real.size());

    d_cutout.sample_rate = rate / static_cast<double>(decimation);
    d_cutout.center_freq = event.frequency;
    d_cutout.start = stretch.seconds_at(static_cast<double>(from));
    d_cutout.first_sample = from;
    d_cutout.decimation = static_cast<int>(decimation);
    d_cutout.is_cut_short = from > event.sample_start;
}

double Cutter::cycles_at(double sample) const
{
    const double frequency =
        d_curve.empty() ? d_cutout.center_freq
                        : point_at(d_curve, d_stretch.seconds_at(sample)).frequency;
    return (frequency - d_stretch.center_freq) / d_stretch.sample_rate;
}

template <class Sample>
void Cutter::mix(const Sample* samples, std::size_t count)
{
    const std::size_t held = d_real.size();
    d_real.resize(held + count);
    d_imaginary.resize(held + count);
    for (std::size_t done = 0; done < count; done += mixer_block) {
        const std::size_t size = std::min(mixer_block, count - done);
        const double cycles = cycles_at(static_cast<double>(d_position + done) +
                                        static_cast<double>(size) / 2);
        if (d_cosines.empty() || cycles != d_cycles) {
            retune(cycles);
        }
        mix_block(samples + done,
                  size,
                  std::complex<float>(std::polar(1.0, -2 * M_PI * d_phase)),
                  d_cosines.data(),
                  d_sines.data(),
                  &d_real[held + done],
                  &d_imaginary[held + done]);
        d_phase += cycles * static_cast<double>(size);
        d_phase -= std::floor(d_phase);
    }
    d_position += count;
}

void Cutter::retune(double cycles)
{
    d_cycles = cycles;
    d_cosines.resize(mixer_block);
    d_sines.resize(mixer_block);
    const std::complex<double> step = std::polar(1.0, -2 * M_PI * cycles);
    std::complex<double> turn = 1;
    for (std::size_t index = 0; index < mixer_block; ++index, turn *= step) {
        d_cosines[index] = static_cast<float>(turn.real());
        d_sines[index] = static_cast<float>(turn.imag());
    }
}

void Cutter::filter()
{
    const int taps = static_cast<int>(d_taps.size());
    std::size_t used = 0;
    for (; used + taps <= d_real.size() && d_made < d_length;
         used += d_cutout.decimation, ++d_made) {
        const auto [real, imaginary] =
            weighted_sums(&d_real[used], &d_imaginary[used], d_taps.data(), taps);
        d_cutout.samples.emplace_back(real, imaginary);
    }
    for (std::vector<float>* part : { &d_real, &d_imaginary }) {
        part->erase(part->begin(), part->begin() + static_cast<std::ptrdiff_t>(used));
    }
}

void Cutter::feed(SampleView samples, std::uint64_t first_sample)
{
    require(d_position == d_end || first_sample <= d_position,
            "a cutout's samples must come without a gap");
    const std::uint64_t end = std::min(first_sample + samples.size, d_end);
    while (d_position < end) {
        const std::size_t place = d_position - first_sample;
        const std::size_t count = std::min<std::uint64_t>(read_block, end - d_position);
        switch (samples.type) {
        case SampleType::float32:
            mix(static_cast<const float*>(samples.data) + place, count);
            break;
        case SampleType::float64:
            mix(static_cast<const double*>(samples.data) + place, count);
            break;
        case SampleType::complex64:
            mix(static_cast<const std::complex<float>*>(samples.data) + place, count);
            break;
        case SampleType::complex128:
            mix(static_cast<const std::complex<double>*>(samples.data) + place, count);
            break;
        }
        filter();
    }
}

void Cutter::feed(SampleReader& reader, std::uint64_t first_sample)
{
    require(d_position == d_end || first_sample <= d_position,
            "a cutout's samples must come without a gap");
    std::vector<std::complex<double>> block(read_block);
    const std::uint64_t end = std::min(first_sample + reader.size(), d_end);
    while (d_position < end) {
        const std::size_t count = std::min<std::uint64_t>(read_block, end - d_position);
        reader.read(d_position - first_sample, count, block.data());
        feed({ block.data(), count, reader.type() }, d_position);
    }
}

std::vector<std::complex<float>> Cutter::take_samples()
{
    return std::exchange(d_cutout.samples, {});
}

Cutout Cutter::finish()
{
    // Silence follows the last sample, for as far as the filter reaches.
    d_real.resize(d_real.size() + d_taps.size() / 2);
    d_imaginary.resize(d_real.size());
    filter();
    d_cutout.is_cut_short |=
        d_cutout.first_sample + d_made * d_cutout.decimation < d_signal_end;
    d_end = d_position;
    return std::move(d_cutout);
}

} // namespace gr::sparsefft
