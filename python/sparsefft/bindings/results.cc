// SPDX-License-Identifier: GPL-3.0-or-later
#include "bindings.h"
#include "pickling.h"

#include <gnuradio/sparsefft/engine/device_info.h>
#include <gnuradio/sparsefft/engine/result.h>

#include <pybind11/complex.h>
#include <pybind11/numpy.h>

namespace gr::sparsefft::python {
namespace {

template <class Values>
auto array_of(Values SparseFFTResult::*field)
{
    return [field](const SparseFFTResult& result) {
        const Values& values = result.*field;
        return py::array_t<typename Values::value_type>(
            static_cast<py::ssize_t>(values.size()), values.data());
    };
}

py::array_t<double> band_rows(const SparseFFTResult& result)
{
    py::array_t<double> rows(
        { static_cast<py::ssize_t>(result.bands.size()), py::ssize_t{ 3 } });
    double* cell = rows.mutable_data();
    for (const Band& band : result.bands) {
        for (const double value : { band.low, band.high, band.power_db }) {
            *cell++ = value;
        }
    }
    return rows;
}

auto formatted(const char* pattern)
{
    return [pattern](py::handle self) { return py::str(pattern).format(self); };
}

py::module_ tables() { return py::module_::import(SPARSEFFT_PACKAGE ".tables"); }

// Lets a worker process return a result. It is no format to keep results in.
template <class Result>
auto fields_of(Result& r)
{
    return std::tie(r.frequencies,
                    r.amplitudes,
                    r.snr_db,
                    r.indices,
                    r.values,
                    r.estimated_sparsity,
                    r.noise_db,
                    r.floor_db,
                    r.samples_read,
                    r.min_snr_db,
                    r.min_burst,
                    r.computation_time);
}

template <class... Fields>
void load(const py::handle values, std::tuple<Fields&...> fields)
{
    fields = values.cast<std::tuple<Fields...>>();
}

py::tuple pickled(const SparseFFTResult& result)
{
    return py::make_tuple(fields_of(result),
                          band_rows(result),
                          static_cast<int>(result.algorithm),
                          result.frame_size,
                          array_of(&SparseFFTResult::detections)(result),
                          result.dynamic_range_db,
                          result.exceeds_dynamic_range);
}

SparseFFTResult unpickled(const py::tuple& state)
{
    SparseFFTResult result;
    load(state[0], fields_of(result));
    for (const auto& [low, high, power_db] :
         state[1].cast<std::vector<std::array<double, 3>>>()) {
        result.bands.push_back({ low, high, power_db });
    }
    result.algorithm = static_cast<Algorithm>(state[2].cast<int>());
    result.frame_size = state.size() > 3 ? state[3].cast<std::size_t>() : 0;
    if (state.size() > 4) {
        const auto rows = state[4].cast<py::array_t<Detection, py::array::c_style>>();
        result.detections.assign(rows.data(), rows.data() + rows.size());
    }
    if (state.size() > 6) {
        result.dynamic_range_db = state[5].cast<double>();
        result.exceeds_dynamic_range = state[6].cast<bool>();
    }
    return result;
}

void bind_result(py::module_& module)
{
    PYBIND11_NUMPY_DTYPE(Detection,
                         frequency,
                         bandwidth,
                         drift,
                         start,
                         end,
                         power_db,
                         snr_db,
                         amplitude,
                         frequency_error,
                         bandwidth_error,
                         drift_error,
                         time_error);
    module.attr("DETECTION_DTYPE") = py::dtype::of<Detection>();

    using Result = SparseFFTResult;
    py::class_<Result>(
        module, "SparseFFTResult", "What one chunk holds. Lines come strongest first.")
        .def_property_readonly(
            "detections",
            array_of(&Result::detections),
            "A structured array with a row for each signal, strongest first.")
        .def_property_readonly(
            "frequencies", array_of(&Result::frequencies), "Cycles per sample.")
        .def_property_readonly("amplitudes",
                               array_of(&Result::amplitudes),
                               "With the phase at the first sample.")
        .def_property_readonly(
            "snr_db", array_of(&Result::snr_db), "Each line's power over floor_db.")
        .def_property_readonly(
            "indices", array_of(&Result::indices), "Each line's nearest DFT bin.")
        .def_property_readonly(
            "values", array_of(&Result::values), "The amplitudes as DFT values.")
        .def_property_readonly("bands", band_rows, "Rows of (low, high, power_db).")
        .def_property_readonly("floor_db",
                               array_of(&Result::floor_db),
                               "The local noise floor, in 256 steps.")
        .def_property_readonly(
            "algorithm", [](const Result& result) { return to_python(result.algorithm); })
        .def_readonly("estimated_sparsity",
                      &Result::estimated_sparsity,
                      "How many lines were found.")
        .def_readonly("noise_db", &Result::noise_db, "Total noise power in dBFS.")
        .def_readonly("samples_read", &Result::samples_read)
        .def_readonly("frame_size", &Result::frame_size)
        .def_readonly(
            "min_snr_db", &Result::min_snr_db, "The weakest line that the plan finds.")
        .def_readonly(
            "min_burst", &Result::min_burst, "The shortest burst that it is sure to see.")
        .def_readonly("dynamic_range_db",
                      &Result::dynamic_range_db,
                      "What the plan's window reaches.")
        .def_readonly("exceeds_dynamic_range",
                      &Result::exceeds_dynamic_range,
                      "Whether a signal stood further than that over the noise.")
        .def_property_readonly(
            "dynamic_range_warning",
            &dynamic_range_warning,
            "What to tell the user, if a higher dynamic_range_db would help, or None.")
        .def_readonly("computation_time", &Result::computation_time, "Seconds.")
        .def(
            "to_pandas",
            [](py::handle self) {
                return tables().attr("data_frame")(self.attr("detections"));
            },
            "The detections as a pandas DataFrame.")
        .def("_repr_html_",
             [](py::handle self) {
                 return tables().attr("detections_html")(py::repr(self),
                                                         self.attr("detections"));
             })
        .def(py::pickle(&pickled, &unpickled))
        .def(
            "__repr__",
            formatted(
                "<SparseFFTResult: {0.frequencies.size} lines, {0.bands.shape[0]} bands, "
                "noise {0.noise_db:.1f} dBFS, {0.algorithm}>"));
}

} // namespace

void bind_results(py::module_& module)
{
    bind_result(module);

    py::class_<ChunkReport>(
        module, "ChunkReport", "The result for one chunk of a stream.")
        .def_readonly("start", &ChunkReport::start)
        .def_readonly("finite", &ChunkReport::finite, "False if it held NaN or infinity.")
        .def_readonly("result", &ChunkReport::result)
        .def(pickle_fields(
            &ChunkReport::start, &ChunkReport::finite, &ChunkReport::result))
        .def("__repr__", formatted("<ChunkReport from sample {0.start}: {0.result}>"));

    py::class_<PlanSummary>(
        module, "PlanSummary", "What the options come to for one length.")
        .def_property_readonly(
            "algorithm",
            [](const PlanSummary& plan) { return to_python(plan.algorithm); })
        .def_readonly("frame_size", &PlanSummary::frame_size)
        .def_readonly("frame_count", &PlanSummary::frame_count)
        .def_readonly("min_snr_db", &PlanSummary::min_snr_db)
        .def_readonly("min_burst", &PlanSummary::min_burst)
        .def_readonly("dynamic_range_db", &PlanSummary::dynamic_range_db)
        .def(pickle_fields(&PlanSummary::algorithm,
                           &PlanSummary::frame_size,
                           &PlanSummary::frame_count,
                           &PlanSummary::min_snr_db,
                           &PlanSummary::min_burst,
                           &PlanSummary::dynamic_range_db))
        .def("__repr__",
             formatted(
                 "<PlanSummary: {0.algorithm}, {0.frame_count} x {0.frame_size} samples, "
                 "min_snr_db {0.min_snr_db:.1f}, min_burst {0.min_burst}>"));

    py::class_<DeviceLoad>(
        module, "DeviceLoad", "What one device has done for one stream.")
        .def_readonly("device_id", &DeviceLoad::device_id)
        .def_readonly("chunks", &DeviceLoad::chunks)
        .def_readonly("share", &DeviceLoad::share, "What `distribution` gives it now.")
        .def_readonly("busy_seconds", &DeviceLoad::busy_seconds)
        .def_readonly("faults", &DeviceLoad::faults)
        .def_readonly("is_available", &DeviceLoad::is_available)
        .def(pickle_fields(&DeviceLoad::device_id,
                           &DeviceLoad::chunks,
                           &DeviceLoad::share,
                           &DeviceLoad::busy_seconds,
                           &DeviceLoad::faults,
                           &DeviceLoad::is_available))
        .def("__repr__",
             formatted("<DeviceLoad {0.device_id}: {0.chunks} chunks, share "
                       "{0.share:.2f}, {0.faults} faults>"));

    py::class_<StreamStats>(module, "StreamStats", "How a stream's devices are doing.")
        .def_readonly("devices", &StreamStats::devices)
        .def_readonly("latency_seconds", &StreamStats::latency_seconds)
        .def_readonly("worst_latency_seconds", &StreamStats::worst_latency_seconds)
        .def_readonly("queue_depth", &StreamStats::queue_depth)
        .def(pickle_fields(&StreamStats::devices,
                           &StreamStats::latency_seconds,
                           &StreamStats::worst_latency_seconds,
                           &StreamStats::queue_depth))
        .def("__repr__",
             formatted("<StreamStats: latency {0.latency_seconds:.3g} s, {0.queue_depth} "
                       "queued, {0.devices}>"));

    using Info = GPUDeviceInfo;
    py::class_<Info>(module, "GPUDeviceInfo", "A GPU or one CPU core.")
        .def_readonly("device_id", &Info::device_id)
        .def_property_readonly("backend",
                               [](const Info& info) { return to_python(info.backend); })
        .def_readonly("device_name", &Info::device_name)
        .def_readonly("memory_total", &Info::memory_total)
        .def_readonly("memory_free", &Info::memory_free)
        .def_readonly("compute_capability", &Info::compute_capability)
        .def_readonly("compute_units", &Info::compute_units)
        .def_readonly("max_threads_per_block", &Info::max_threads_per_block)
        .def_readonly("is_available", &Info::is_available)
        .def(pickle_fields(&Info::device_id,
                           &Info::backend,
                           &Info::device_name,
                           &Info::memory_total,
                           &Info::memory_free,
                           &Info::compute_capability,
                           &Info::compute_units,
                           &Info::max_threads_per_block,
                           &Info::is_available))
        .def("__repr__", formatted("<GPUDeviceInfo {0.device_id}: {0.device_name}>"));
}

} // namespace gr::sparsefft::python
