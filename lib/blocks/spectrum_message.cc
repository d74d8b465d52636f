// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/spectrum_message.h"

#include "algorithm/findings.h"
#include "core/spin.h"

#include <algorithm>
#include <functional>

namespace gr::sparsefft {
namespace {

struct Keys {
    pmt::pmt_t empty_dictionary = pmt::make_dict();
    pmt::pmt_t start = pmt::intern("start");
    pmt::pmt_t fft_size = pmt::intern("fft_size");
    pmt::pmt_t frame_size = pmt::intern("frame_size");
    pmt::pmt_t estimated_sparsity = pmt::intern("estimated_sparsity");
    pmt::pmt_t sample_rate = pmt::intern("sample_rate");
    pmt::pmt_t center_freq = pmt::intern("center_freq");
    pmt::pmt_t noise_db = pmt::intern("noise_db");
    pmt::pmt_t min_snr_db = pmt::intern("min_snr_db");
    pmt::pmt_t frequencies = pmt::intern("frequencies");
    pmt::pmt_t amplitudes = pmt::intern("amplitudes");
    pmt::pmt_t power_db = pmt::intern("power_db");
    pmt::pmt_t snr_db = pmt::intern("snr_db");
    pmt::pmt_t band_low = pmt::intern("band_low");
    pmt::pmt_t band_high = pmt::intern("band_high");
    pmt::pmt_t band_power_db = pmt::intern("band_power_db");
    pmt::pmt_t floor_db = pmt::intern("floor_db");
    pmt::pmt_t detections = pmt::intern("detections");
    pmt::pmt_t frequency = pmt::intern("frequency");
    pmt::pmt_t bandwidth = pmt::intern("bandwidth");
    pmt::pmt_t drift = pmt::intern("drift");
    pmt::pmt_t end = pmt::intern("end");
    pmt::pmt_t amplitude = pmt::intern("amplitude");
    pmt::pmt_t frequency_error = pmt::intern("frequency_error");
    pmt::pmt_t bandwidth_error = pmt::intern("bandwidth_error");
    pmt::pmt_t drift_error = pmt::intern("drift_error");
    pmt::pmt_t time_error = pmt::intern("time_error");
    pmt::pmt_t rx_time = pmt::intern("rx_time");
    pmt::pmt_t measured_mean_db = pmt::intern("measured_mean_db");
    pmt::pmt_t measured_max_db = pmt::intern("measured_max_db");
    pmt::pmt_t measured_low = pmt::intern("measured_low");
    pmt::pmt_t measured_step = pmt::intern("measured_step");
};

pmt::pmt_t make_vector(std::size_t size, double fill)
{
    return pmt::make_f64vector(size, fill);
}
pmt::pmt_t make_vector(std::size_t size, std::complex<double> fill)
{
    return pmt::make_c64vector(size, fill);
}
// pmt.to_python() refuses a vector of 64-bit integers.
pmt::pmt_t make_vector(std::size_t size, std::int32_t fill)
{
    return pmt::make_s32vector(size, fill);
}
pmt::pmt_t make_vector(std::size_t size, float fill)
{
    return pmt::make_f32vector(size, fill);
}
pmt::pmt_t make_vector(std::size_t size, std::complex<float> fill)
{
    return pmt::make_c32vector(size, fill);
}

template <class Element, class Values, class Convert>
pmt::pmt_t vector_of(const Values& values, Convert convert)
{
    pmt::pmt_t vector = make_vector(values.size(), Element{});
    if (!values.empty()) {
        std::size_t bytes = 0;
        std::transform(
            values.begin(),
            values.end(),
            static_cast<Element*>(pmt::uniform_vector_writable_elements(vector, bytes)),
            [&](const auto& value) { return static_cast<Element>(convert(value)); });
    }
    return vector;
}

// Never destroyed, since a core may still be at work when the program ends.
const Keys& the_keys()
{
    static const Keys& keys = *new Keys;
    return keys;
}

// The keys are known to differ, so they are put in front without a search. The last one
// put is the first that a reader sees.
auto putter(pmt::pmt_t& dictionary)
{
    return [&dictionary](const pmt::pmt_t& key, const pmt::pmt_t& value) {
        dictionary = pmt::acons(key, value, dictionary);
    };
}

pmt::pmt_t
with_bands(pmt::pmt_t dictionary, const std::vector<Band>& bands, const Tuning& tuning)
{
    const Keys& keys = the_keys();
    const auto put = putter(dictionary);
    put(keys.band_power_db,
        vector_of<float>(bands, [](Band band) { return band.power_db; }));
    put(keys.band_high,
        vector_of<double>(bands, [&](Band band) { return tuning.to_hz(band.high); }));
    put(keys.band_low,
        vector_of<double>(bands, [&](Band band) { return tuning.to_hz(band.low); }));
    return dictionary;
}

pmt::pmt_t
column(const std::vector<Detection>& rows, double Detection::*field, double scale = 1)
{
    return vector_of<double>(rows,
                             [=](const Detection& row) { return row.*field * scale; });
}

bool is_steady_line(const Detection& row)
{
    return row.bandwidth == 0 && row.bandwidth_error == 0 && row.drift == 0 &&
           row.start == 0 && row.time_error == 0;
}

// The columns that are the same for any steady lines of one number and length.
pmt::pmt_t make_extents(const std::vector<Detection>& rows, double rate)
{
    const Keys& keys = the_keys();
    pmt::pmt_t columns = keys.empty_dictionary;
    const auto put = putter(columns);
    put(keys.time_error, column(rows, &Detection::time_error));
    put(keys.bandwidth_error, column(rows, &Detection::bandwidth_error, rate));
    put(keys.end, vector_of<std::int32_t>(rows, std::mem_fn(&Detection::end)));
    put(keys.start, vector_of<std::int32_t>(rows, std::mem_fn(&Detection::start)));
    put(keys.drift, column(rows, &Detection::drift, rate * rate));
    put(keys.bandwidth, column(rows, &Detection::bandwidth, rate));
    return columns;
}

// Whether the detections are the lines, in the same order.
bool are_all_lines(const SparseFFTResult& result)
{
    return std::equal(
        result.frequencies.begin(),
        result.frequencies.end(),
        result.detections.begin(),
        result.detections.end(),
        [](double line, const Detection& row) { return line == row.frequency; });
}

// Adds the other columns but `frequency`.
pmt::pmt_t
with_levels(pmt::pmt_t extents, const std::vector<Detection>& rows, double rate)
{
    const Keys& keys = the_keys();
    const auto put = putter(extents);
    put(keys.drift_error, column(rows, &Detection::drift_error, rate * rate));
    put(keys.frequency_error, column(rows, &Detection::frequency_error, rate));
    put(keys.amplitude,
        vector_of<std::complex<double>>(rows, std::mem_fn(&Detection::amplitude)));
    put(keys.snr_db, column(rows, &Detection::snr_db));
    put(keys.power_db, column(rows, &Detection::power_db));
    return extents;
}

} // namespace

pmt::pmt_t SpectrumMessages::extents_of(const std::vector<Detection>& rows)
{
    if (!std::all_of(rows.begin(), rows.end(), is_steady_line)) {
        return make_extents(rows, d_tuning.sample_rate);
    }
    const std::pair shape(rows.size(), rows.empty() ? 0 : rows[0].end);
    const auto lock = lock_briefly_held(d_mutex);
    if (!d_steady_extents || shape != d_steady_shape) {
        d_steady_extents = make_extents(rows, d_tuning.sample_rate);
        d_steady_shape = shape;
    }
    return d_steady_extents;
}

// The entries from the bands on.
pmt::pmt_t SpectrumMessages::tail_of(const SparseFFTResult& result)
{
    const std::pair<double, std::size_t> plan(result.min_snr_db, result.frame_size);
    auto lock = lock_briefly_held(d_mutex);
    if (!d_tail || plan != d_tail_plan) {
        const Keys& keys = the_keys();
        pmt::pmt_t tail = keys.empty_dictionary;
        const auto put = putter(tail);
        put(keys.frame_size, pmt::from_uint64(result.frame_size));
        put(keys.min_snr_db, pmt::from_double(result.min_snr_db));
        put(keys.center_freq, pmt::from_double(d_tuning.center_freq));
        put(keys.sample_rate, pmt::from_double(d_tuning.sample_rate));
        put(keys.fft_size, pmt::from_uint64(d_fft_size));
        d_tail_without_bands = with_bands(tail, {}, d_tuning);
        d_tail = tail;
        d_tail_plan = plan;
    }
    if (result.bands.empty()) {
        return d_tail_without_bands;
    }
    pmt::pmt_t tail = d_tail;
    lock.unlock();
    return with_bands(std::move(tail), result.bands, d_tuning);
}

pmt::pmt_t SpectrumMessages::make(const SparseFFTResult& result)
{
    const Keys& keys = the_keys();
    const std::vector<Detection>& rows = result.detections;
    const auto as_is = [](auto value) { return value; };
    const auto to_hz = [&](double frequency) { return d_tuning.to_hz(frequency); };
    const auto row_to_hz = [&](const Detection& row) { return to_hz(row.frequency); };

    const pmt::pmt_t frequencies = vector_of<double>(result.frequencies, to_hz);
    pmt::pmt_t detections = with_levels(extents_of(rows), rows, d_tuning.sample_rate);
    putter(detections)(keys.frequency,
                       are_all_lines(result) ? frequencies
                                             : vector_of<double>(rows, row_to_hz));

    pmt::pmt_t message = tail_of(result);
    const auto put = putter(message);
    put(keys.detections, detections);
    put(keys.floor_db, vector_of<float>(result.floor_db, as_is));
    put(keys.snr_db, vector_of<float>(result.snr_db, as_is));
    put(keys.power_db, vector_of<float>(result.amplitudes, [](auto amplitude) {
            return to_db(std::norm(amplitude));
        }));
    put(keys.amplitudes, vector_of<std::complex<float>>(result.amplitudes, as_is));
    put(keys.frequencies, frequencies);
    put(keys.noise_db, pmt::from_double(result.noise_db));
    put(keys.estimated_sparsity, pmt::from_uint64(result.estimated_sparsity));
    return message;
}

pmt::pmt_t
with_start(pmt::pmt_t message, std::uint64_t start, const std::optional<Timestamp>& time)
{
    const Keys& keys = the_keys();
    const auto put = putter(message);
    if (time) {
        put(keys.rx_time,
            pmt::make_tuple(pmt::from_uint64(time->seconds),
                            pmt::from_double(time->fraction)));
    }
    put(keys.start, pmt::from_uint64(start));
    return message;
}

pmt::pmt_t with_measured(pmt::pmt_t message, const MeasuredSpectrum& measured)
{
    if (measured.frequency.empty()) {
        return message;
    }
    const Keys& keys = the_keys();
    const auto put = putter(message);
    const std::size_t size = measured.frequency.size();
    put(keys.measured_max_db, pmt::init_f32vector(size, measured.max_db));
    put(keys.measured_mean_db, pmt::init_f32vector(size, measured.mean_db));
    put(keys.measured_step, pmt::from_double(measured.channel_hz));
    put(keys.measured_low, pmt::from_double(measured.frequency.front()));
    return message;
}

} // namespace gr::sparsefft
