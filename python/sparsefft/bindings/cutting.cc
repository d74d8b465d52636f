// SPDX-License-Identifier: GPL-3.0-or-later
#include "bindings.h"
#include "track_table.h"

#include "signals/cutout.h"
#include "signals/track_meter.h"

// What reads one signal's samples again, for its cutout or its track.
namespace gr::sparsefft::python {
namespace {

using Points = py::array_t<double, py::array::c_style | py::array::forcecast>;

TrackEvent event_to_cut(const py::handle& signal, const Points& track)
{
    TrackEvent event;
    const auto take = [&](const char* name, auto& field) {
        field = signal.attr(name).cast<std::decay_t<decltype(field)>>();
    };
    take("start", event.start);
    take("duration", event.duration);
    take("power_db", event.power_db);
    take("snr_db", event.snr_db);
    take("frequency", event.frequency);
    take("bandwidth", event.bandwidth);
    take("low", event.low);
    take("high", event.high);
    take("sample_start", event.sample_start);
    take("sample_count", event.sample_count);
    for (py::ssize_t row = 0; row < track.shape(0); ++row) {
        event.curve.push_back({ track.at(row, 0), track.at(row, 1), track.at(row, 2) });
    }
    return event;
}

std::unique_ptr<Cutter> make_cutter(const py::handle& signal,
                                    const Points& track,
                                    const Stretch& stretch,
                                    bool is_real,
                                    std::uint64_t first,
                                    std::uint64_t end,
                                    double margin_seconds,
                                    bool follow,
                                    const py::handle& bandwidth,
                                    const py::handle& max_samples)
{
    CutOptions options;
    options.margin_seconds = margin_seconds;
    options.follow = follow;
    if (!bandwidth.is_none()) {
        options.bandwidth = to_number("bandwidth", bandwidth);
    }
    if (!max_samples.is_none()) {
        options.max_samples = static_cast<std::size_t>(
            std::max<std::int64_t>(to_integer("max_samples", max_samples), 0));
    }
    return std::make_unique<Cutter>(
        event_to_cut(signal, track), stretch, is_real, first, end, options);
}

std::unique_ptr<TrackMeter> make_track_meter(const py::handle& signal,
                                             const Points& track,
                                             const Stretch& stretch,
                                             bool is_real,
                                             std::uint64_t first,
                                             std::uint64_t end,
                                             double step_seconds)
{
    return std::make_unique<TrackMeter>(
        event_to_cut(signal, track), stretch, is_real, first, end, step_seconds);
}

template <class Reader>
void feed_array(Reader& reader, const py::array& samples, std::uint64_t first_sample)
{
    const SampleType type = sample_type_for(samples.dtype());
    if (!samples.dtype().equal(dtype_of(type)) ||
        (samples.flags() & py::array::c_style) == 0) {
        throw py::value_error("the samples must be contiguous floats");
    }
    const SampleView view(samples.data(), static_cast<std::size_t>(samples.size()), type);
    const WithoutGil release;
    reader.feed(view, first_sample);
}

py::tuple finish_cutter(Cutter& cutter)
{
    const Cutout cutout = cutter.finish();
    const py::array samples(dtype_of(SampleType::complex64),
                            { static_cast<py::ssize_t>(cutout.samples.size()) },
                            {},
                            cutout.samples.data());
    return py::make_tuple(samples,
                          cutout.sample_rate,
                          cutout.center_freq,
                          cutout.start,
                          cutout.is_cut_short);
}

} // namespace

void bind_cutting(py::module_& module)
{
    py::class_<Cutter>(module, "Cutter", "Mixes one signal down, and decimates it.")
        .def(py::init(&make_cutter),
             py::arg("signal"),
             py::arg("track"),
             py::arg("stretch"),
             py::arg("is_real"),
             py::arg("first"),
             py::arg("end"),
             py::arg("margin_seconds"),
             py::arg("follow"),
             py::arg("bandwidth"),
             py::arg("max_samples"))
        .def("needs_from", &Cutter::needs_from)
        .def("needs_until", &Cutter::needs_until)
        .def("feed", feed_array<Cutter>, py::arg("samples"), py::arg("first_sample"))
        .def(
            "finish",
            finish_cutter,
            "The samples, their rate, centre and start, and whether they are cut short.");

    py::class_<TrackMeter>(module, "TrackMeter", "Measures a track at finer steps.")
        .def(py::init(&make_track_meter),
             py::arg("signal"),
             py::arg("track"),
             py::arg("stretch"),
             py::arg("is_real"),
             py::arg("first"),
             py::arg("end"),
             py::arg("step_seconds"))
        .def_static(
            "can_improve",
            [](const py::handle& signal, const Points& track, double step_seconds) {
                return TrackMeter::can_improve(event_to_cut(signal, track), step_seconds);
            },
            py::arg("signal"),
            py::arg("track"),
            py::arg("step_seconds"))
        .def("needs_from", &TrackMeter::needs_from)
        .def("needs_until", &TrackMeter::needs_until)
        .def("feed", feed_array<TrackMeter>, py::arg("samples"), py::arg("first_sample"))
        .def("finish", [](TrackMeter& self) { return table_of(self.finish()); });
}

} // namespace gr::sparsefft::python
