// SPDX-License-Identifier: GPL-3.0-or-later
#include "finite.h"
#include "read_count.h"
#include "track_table.h"
#include "values.h"

#include "signals/detector.h"

#include <gnuradio/sparsefft/engine/chunk_stream.h>
#include <gnuradio/sparsefft/engine/sample_file.h>

#include <chrono>
#include <cstring>

// What the package `recordings` is built on. One thread drives each object.
namespace gr::sparsefft::python {
namespace {

// A block of this many samples stays in the cache from one reader to the next.
constexpr std::size_t block_samples = std::size_t{ 1 } << 16U;
constexpr std::chrono::microseconds report_patience = std::chrono::seconds(1);

// The samples of a file or of a contiguous array, which counts what is read of them.
class CountingReader : public SampleReader
{
public:
    // The source's sample `first` is the recording's sample `position`.
    CountingReader(const py::object& source,
                   SampleType type,
                   std::size_t first,
                   std::uint64_t position,
                   ReadCount& count)
        : d_type(type), d_origin(position - first), d_count(count)
    {
        if (py::isinstance<SampleFile>(source)) {
            d_file = source.cast<SampleFile*>();
            d_size = d_file->size();
            if (d_file->type() == type) {
                return;
            }
        } else if (py::isinstance<py::array>(source)) {
            const auto array = py::reinterpret_borrow<py::array>(source);
            d_data = static_cast<const std::byte*>(array.data());
            d_size = static_cast<std::size_t>(array.size());
            if (array.dtype().equal(dtype_of(type)) &&
                (array.flags() & py::array::c_style) != 0) {
                return;
            }
        }
        throw py::value_error("the samples must be contiguous, and of the scan's type");
    }

    std::size_t size() const override { return d_size; }
    SampleType type() const override { return d_type; }

    void read(std::size_t first, std::size_t count, void* out) override
    {
        note(first, count);
        if (d_file != nullptr) {
            d_file->read(first, count, out);
        } else {
            std::memcpy(out, address_of(first), count * sample_bytes(d_type));
        }
    }

    // An array's samples where they lie, and a file's in `buffer`.
    SampleView view(std::size_t first, std::size_t count, std::vector<std::byte>& buffer)
    {
        if (d_file == nullptr) {
            note(first, count);
            return { address_of(first), count, d_type };
        }
        buffer.resize(std::max(buffer.size(), count * sample_bytes(d_type)));
        read(first, count, buffer.data());
        return { buffer.data(), count, d_type };
    }

private:
    void note(std::size_t first, std::size_t count)
    {
        if (first > d_size || count > d_size - first) {
            throw std::out_of_range("the samples asked for are not among the source's");
        }
        d_count.add(d_origin + first, count);
    }

    const std::byte* address_of(std::size_t sample) const
    {
        return d_data + sample * sample_bytes(d_type);
    }

    SampleType d_type;
    std::uint64_t d_origin;
    ReadCount& d_count;
    SampleFile* d_file = nullptr;
    const std::byte* d_data = nullptr;
    std::size_t d_size = 0;
};

Selection in_cycles(Selection selection, const Stretch& stretch)
{
    for (FrequencyRanges* ranges :
         { &selection.search_ranges, &selection.ignore_ranges }) {
        for (FrequencyRange& range : *ranges) {
            range = { (range.low - stretch.center_freq) / stretch.sample_rate,
                      (range.high - stretch.center_freq) / stretch.sample_rate };
        }
    }
    return selection;
}

// Takes one stretch through the engine, and through a detector if it has one. The reports
// that it returns count their starts as the stretch does.
class StretchScan
{
public:
    using Reports = std::vector<ChunkReport>;

    StretchScan(const MultiGPUSparseFFT& engine,
                std::size_t fft_size,
                SampleType type,
                const Stretch& stretch,
                const Selection& selection,
                Detector* detector,
                bool skips)
        : d_stream(engine, static_cast<std::int64_t>(fft_size), type),
          d_size(fft_size),
          d_type(type),
          d_stretch(stretch),
          d_detector(detector),
          d_skips(skips || detector == nullptr),
          d_origin(stretch.first_sample),
          d_position(stretch.first_sample)
    {
        d_stream.select(in_cycles(selection, stretch));
        if (detector != nullptr) {
            detector->begin(stretch);
        }
    }

    // read(first, count) gives earlier samples of the recording.
    void look_back_with(const py::function& read)
    {
        if (d_detector == nullptr) {
            throw py::value_error("only a scan with a detector looks back");
        }
        d_detector->look_back_with([count_of = d_read, read](std::uint64_t first,
                                                             std::size_t count,
                                                             std::complex<float>* out) {
            const WithGil acquire;
            using Samples = py::array_t<std::complex<float>,
                                        py::array::c_style | py::array::forcecast>;
            const auto samples = Samples(call_numpy(
                "ascontiguousarray", call_python(read, first, count), "complex64"));
            std::fill(std::copy_n(samples.data(),
                                  std::min<std::size_t>(samples.size(), count),
                                  out),
                      out + count,
                      0.0F);
            count_of->add(first, count);
        });
    }

    PlanSummary plan() const { return d_stream.plan(); }
    std::uint64_t samples_read()
    {
        d_read->settle_before(0);
        return d_read->samples();
    }

    std::optional<std::uint64_t> first_nan() const { return d_first_nan; }

    Reports feed(const py::object& source, std::size_t first, std::size_t count)
    {
        CountingReader reader(source, d_type, first, d_position, *d_read);
        const WithoutGil release;
        if (d_skips) {
            feed_what_is_needed(reader, first, count);
        } else {
            for (std::size_t done = 0; done < count; done += block_samples) {
                feed_whole(reader.view(
                    first + done, std::min(block_samples, count - done), d_buffer));
            }
        }
        const std::uint64_t behind =
            d_detector != nullptr ? d_detector->look_back_samples() : 0;
        d_read->settle_before(
            std::min(last_chunk_start(), d_position - std::min(behind, d_position)));
        return std::exchange(d_reports, {});
    }

    Reports drain()
    {
        const WithoutGil release;
        collect_all();
        return std::exchange(d_reports, {});
    }

    Reports add_last_chunk(const py::object& source, std::size_t first)
    {
        CountingReader reader(source, d_type, first, last_chunk_start(), *d_read);
        const WithoutGil release;
        collect_all();
        d_origin = last_chunk_start() - d_stream.position();
        feed_engine(reader, first, d_size);
        collect_all();
        return std::exchange(d_reports, {});
    }

private:
    // Of a chunk that would end with the last sample so far.
    std::uint64_t last_chunk_start() const
    {
        return d_position -
               std::min<std::uint64_t>(d_size, d_position - d_stretch.first_sample);
    }

    void feed_what_is_needed(SampleReader& reader, std::size_t first, std::size_t count)
    {
        if (d_detector != nullptr) {
            d_detector->feed(reader, first, count);
        }
        d_position += count;
        feed_engine(reader, first, count);
    }

    void feed_whole(SampleView samples)
    {
        d_detector->feed(samples);
        const auto* bytes = static_cast<const std::byte*>(samples.data);
        // The engine would only tell of those in its frames.
        if (!d_first_nan) {
            const std::size_t known =
                std::max(d_detector->finite_until(), d_position) - d_position;
            const SampleView rest{ bytes + known * sample_bytes(d_type),
                                   samples.size - known,
                                   d_type };
            if (const std::size_t index = first_not_finite(rest); index < rest.size) {
                d_first_nan = d_position + known + index;
            }
        }
        d_position += samples.size;
        offer_all(samples.size, [&](std::size_t done) {
            return d_stream.feed(
                { bytes + done * sample_bytes(d_type), samples.size - done, d_type });
        });
    }

    void feed_engine(SampleReader& reader, std::size_t first, std::size_t count)
    {
        offer_all(count, [&](std::size_t done) {
            return d_stream.feed(reader, first + done, count - done);
        });
    }

    // offer(done) feeds the rest of the samples, and returns how many were taken.
    template <class Offer>
    void offer_all(std::size_t count, Offer offer)
    {
        for (std::size_t done = 0; done < count;) {
            done += offer(done);
            collect(done < count ? report_patience : std::chrono::microseconds{});
        }
    }

    void collect_all()
    {
        d_stream.restart();
        while (d_stream.in_flight() > 0) {
            collect(report_patience);
        }
    }

    void collect(std::chrono::microseconds timeout)
    {
        for (const ChunkReport* ready = d_stream.front(timeout); ready != nullptr;
             ready = d_stream.front()) {
            ChunkReport& report = d_reports.emplace_back(*ready);
            d_stream.pop();
            report.start += d_origin;
            if (d_detector != nullptr) {
                d_detector->take(in_hz(report, report.start, d_size, d_stretch));
            }
        }
        if (d_detector != nullptr) {
            d_detector->expect_chunks_from(
                std::min(d_origin + d_stream.reported_until(), last_chunk_start()));
        }
    }

    ChunkStream d_stream;
    std::size_t d_size;
    SampleType d_type;
    Stretch d_stretch;
    Detector* d_detector;
    bool d_skips;
    // The stretch's number for the engine's sample 0, and for the next sample to be fed.
    std::uint64_t d_origin;
    std::uint64_t d_position;
    // The detector's way back may outlive this.
    std::shared_ptr<ReadCount> d_read = std::make_shared<ReadCount>();
    std::optional<std::uint64_t> d_first_nan;
    std::vector<std::byte> d_buffer;
    Reports d_reports;
};

// In the order of the columns, and then the track.
py::list ended_rows(Detector& detector)
{
    py::list rows;
    for (const TrackEvent& event : detector.events()) {
        if (event.has_ended) {
            rows.append(py::make_tuple(event.id,
                                       event.start,
                                       event.duration,
                                       event.frequency,
                                       event.bandwidth,
                                       event.drift,
                                       event.power_db,
                                       event.low,
                                       event.high,
                                       event.sample_start,
                                       event.sample_count,
                                       event.utc_seconds,
                                       event.snr_db,
                                       to_string(event.artefact),
                                       table_of(event.curve)));
        }
    }
    return rows;
}

void bind_selection(py::module_& module)
{
    py::class_<Selection>(
        module, "Selection", "Which signals are wanted, in Hz and dBFS.")
        .def(py::init([](py::handle search_ranges,
                         py::handle ignore_ranges,
                         py::handle ignore_dc,
                         py::handle min_power_db) {
                 Selection selection;
                 assign("search_ranges", search_ranges, selection.search_ranges);
                 assign("ignore_ranges", ignore_ranges, selection.ignore_ranges);
                 assign("ignore_dc", ignore_dc, selection.ignore_dc);
                 assign("min_power_db", min_power_db, selection.min_power_db);
                 validate(selection);
                 return selection;
             }),
             py::arg("search_ranges") = py::tuple(),
             py::arg("ignore_ranges") = py::tuple(),
             py::arg("ignore_dc") = false,
             py::arg("min_power_db") = py::none())
        .def("__reduce__",
             [](const Selection& self) {
                 return py::make_tuple(py::type::of<Selection>(),
                                       py::make_tuple(read(self.search_ranges),
                                                      read(self.ignore_ranges),
                                                      self.ignore_dc,
                                                      self.min_power_db));
             })
        .def_property_readonly(
            "search_ranges",
            [](const Selection& self) { return read(self.search_ranges); })
        .def_property_readonly("ignore_ranges", [](const Selection& self) {
            return read(self.ignore_ranges);
        });
}

void bind_detector(py::module_& module)
{
    using Samples = std::optional<std::int64_t>;
    py::class_<Detector>(module, "Detector", "Makes a row of each transmission.")
        .def(py::init([](bool is_real, double min_snr_db, const Selection& selection) {
                 auto detector = std::make_unique<Detector>(
                     DetectorConfig{}, DetectorSetting{ is_real, false, min_snr_db });
                 detector->select(selection);
                 return detector;
             }),
             py::arg("is_real"),
             py::arg("min_snr_db"),
             py::arg("selection"))
        .def(
            "configure",
            [](Detector& self, std::optional<double> hold, Samples min_burst) {
                self.configure({ hold, min_burst });
            },
            py::arg("hold"),
            py::arg("min_burst"))
        .def("finish", &Detector::finish, py::call_guard<WithoutGil>())
        .def("ended_rows", ended_rows, "Those that have ended since the last call.")
        .def(
            "total_spectrum",
            [](Detector& self) {
                const MeasuredSpectrum spectrum = self.total_spectrum();
                const auto array_of = [](const auto& values) {
                    return py::array(py::ssize_t_cast(values.size()), values.data());
                };
                return py::make_tuple(array_of(spectrum.frequency),
                                      array_of(spectrum.mean_db),
                                      array_of(spectrum.max_db));
            },
            "The frequencies, and their mean and maximum in dBFS in 1 Hz.")
        .def("reached_snr_db", &Detector::reached_snr_db)
        .def("shortest_burst", &Detector::shortest_burst)
        .def("clipped_frames", &Detector::clipped_frames);
}

} // namespace

void bind_scanning(py::module_& module)
{
    bind_selection(module);
    bind_detector(module);

    py::class_<Stretch>(module, "Stretch", "Samples without a gap, at one tuning.")
        .def(py::init<std::uint64_t, double, double, double, double>(),
             py::arg("first_sample"),
             py::arg("sample_rate"),
             py::arg("center_freq"),
             py::arg("seconds"),
             py::arg("utc_seconds"));

    py::class_<StretchScan>(
        module, "StretchScan", "Takes a stretch through the engine and a detector.")
        .def(py::init([](const MultiGPUSparseFFT& engine,
                         std::size_t fft_size,
                         const py::dtype& dtype,
                         const Stretch& stretch,
                         const Selection& selection,
                         Detector* detector,
                         bool skips) {
                 return std::make_unique<StretchScan>(engine,
                                                      fft_size,
                                                      sample_type_for(dtype),
                                                      stretch,
                                                      selection,
                                                      detector,
                                                      skips);
             }),
             py::arg("engine"),
             py::arg("fft_size"),
             py::arg("dtype"),
             py::arg("stretch"),
             py::arg("selection"),
             py::arg("detector"),
             py::arg("skips"),
             py::keep_alive<1, 7>())
        .def("plan", &StretchScan::plan)
        .def("look_back_with",
             &StretchScan::look_back_with,
             py::arg("read"),
             "Lets the detector read the samples that it skipped around an edge.")
        .def("samples_read", &StretchScan::samples_read)
        .def("first_nan",
             &StretchScan::first_nan,
             "The first sample that is NaN or infinite, in a scan that skips none.")
        .def("feed",
             &StretchScan::feed,
             py::arg("source"),
             py::arg("first"),
             py::arg("count"),
             "Takes the next samples, and returns the reports that are ready.")
        .def("drain", &StretchScan::drain, "Returns the remaining reports.")
        .def("add_last_chunk",
             &StretchScan::add_last_chunk,
             py::arg("source"),
             py::arg("first"),
             "Gives the engine the last fft_size samples again, as one chunk.");
}

} // namespace gr::sparsefft::python
