// SPDX-License-Identifier: GPL-3.0-or-later
#include "live_options.h"

#include <gnuradio/sparsefft/analyzer.h>
#include <gnuradio/sparsefft/detector.h>

namespace gr::sparsefft::python {
namespace {

// Planning can wait for GNU Radio's FFT lock, so Python's other threads go on meanwhile.
template <class Block, class Value>
auto setter(void (Block::*set)(Value),
            const char* option,
            Value (*convert)(const char*, py::handle))
{
    return [=](Block& block, py::handle value) {
        const Value converted = convert(option, value);
        const WithoutGil release;
        (block.*set)(converted);
    };
}

// Takes the options that the analyzer and the detector share out of the keywords, calls
// `make`, and gives them to the block that it returns.
template <class Block>
struct StreamOptions {
    template <class Make>
    auto around(const py::kwargs& keywords, Make make) const
    {
        const Selection selection = selecting.take(keywords);
        const ReceiverConfig receiver = receiving.take(keywords);
        auto block = make();
        block->set_selection(selection);
        block->set_receiver(receiver);
        return block;
    }

    LiveOptions<Block, Selection> selecting;
    LiveOptions<Block, ReceiverConfig> receiving;
};

template <class Sample>
void bind_detector_of(py::module_& module,
                      const char* name,
                      const StreamOptions<analyzer<Sample>>& shared)
{
    using Block = detector<Sample>;
    py::class_<Block, analyzer<Sample>, std::shared_ptr<Block>> type(
        module,
        name,
        "Lists each transmission in a stream, on the port `events`.",
        // Its base is virtual, and so has another address.
        py::multiple_inheritance());
    const auto detecting = LiveOptions(&Block::detection, &Block::set_detection)
                               .add(type, "hold", &DetectorConfig::hold)
                               .add(type, "min_burst", &DetectorConfig::min_burst);
    const auto cutting =
        LiveOptions(&Block::bursts, &Block::set_bursts)
            .add(type, "max_burst_seconds", &BurstConfig::max_burst_seconds)
            .add(type, "burst_bandwidth", &BurstConfig::burst_bandwidth);
    type.def(py::init([shared, detecting, cutting](py::handle sample_rate,
                                                   py::handle center_freq,
                                                   py::handle fft_size,
                                                   const py::kwargs& options) {
                 std::optional<std::int64_t> size;
                 assign("fft_size", fft_size, size);
                 const DetectorConfig detection = detecting.take(options);
                 const BurstConfig bursts = cutting.take(options);
                 auto block = shared.around(options, [&] {
                     return Block::make(to_number("sample_rate", sample_rate),
                                        to_number("center_freq", center_freq),
                                        detection,
                                        with_options({}, options),
                                        size);
                 });
                 block->set_bursts(bursts);
                 return block;
             }),
             py::arg("sample_rate"),
             py::arg("center_freq") = default_center_freq,
             py::kw_only(),
             py::arg("fft_size") = py::none())
        .def("lost_bursts", &Block::lost_bursts, "How many transmissions got no PDU.")
        .def("reached_snr_db",
             &Block::reached_snr_db,
             "The weakest lasting line that is sure to have been found so far.");
}

template <class Sample>
StreamOptions<analyzer<Sample>>
bind_analyzer_of(py::module_& module, const char* name, const char* doc)
{
    using Block = analyzer<Sample>;
    py::class_<Block, gr::block, gr::basic_block, std::shared_ptr<Block>> type(
        module, name, doc);
    StreamOptions<Block> shared{
        LiveOptions(&Block::selection, &Block::set_selection)
            .add(type, "search_ranges", &Selection::search_ranges)
            .add(type, "ignore_ranges", &Selection::ignore_ranges)
            .add(type, "ignore_dc", &Selection::ignore_dc)
            .add(type, "min_power_db", &Selection::min_power_db),
        LiveOptions(&Block::receiver, &Block::set_receiver)
            .add(type, "ppm", &ReceiverConfig::ppm)
            .add(type, "settle_seconds", &ReceiverConfig::settle_seconds)
            .add(type, "use_stream_tags", &ReceiverConfig::use_stream_tags)
    };
    const auto make = [shared](py::handle fft_size,
                               const MultiGPUConfig& config,
                               py::handle sample_rate,
                               py::handle center_freq,
                               const py::kwargs& options) {
        return shared.around(options, [&] {
            return Block::make(to_integer("fft_size", fft_size),
                               with_options(config, options),
                               to_number("sample_rate", sample_rate),
                               to_number("center_freq", center_freq));
        });
    };
    const MultiGPUConfig defaults;

    type.def(py::init(make),
             py::arg("fft_size"),
             py::arg("config"),
             py::arg("sample_rate") = default_sample_rate,
             py::arg("center_freq") = default_center_freq)
        .def(py::init([make](py::handle fft_size,
                             py::handle sparsity,
                             py::handle chunk_overlap,
                             py::handle sample_rate,
                             py::handle center_freq,
                             const py::kwargs& options) {
                 const py::dict everyday(py::arg("sparsity") = sparsity,
                                         py::arg("chunk_overlap") = chunk_overlap);
                 return make(fft_size,
                             with_options({}, everyday),
                             sample_rate,
                             center_freq,
                             options);
             }),
             py::arg("fft_size"),
             py::arg("sparsity") = defaults.base_config.sparsity,
             py::arg("chunk_overlap") = defaults.chunk_overlap,
             py::arg("sample_rate") = default_sample_rate,
             py::arg("center_freq") = default_center_freq)
        .def("fft_size", &Block::fft_size)
        .def("config", &Block::config, "A copy of the options.")
        .def("plan", &Block::plan)
        .def("stats", &Block::stats, "What the port `stats` sends.")
        .def("sparsity", &Block::sparsity)
        .def("min_snr_db", &Block::min_snr_db)
        .def("sample_rate", &Block::sample_rate)
        .def("center_freq", &Block::center_freq)
        .def("set_sparsity",
             setter(&Block::set_sparsity, "sparsity", to_integer),
             py::arg("sparsity"))
        .def("set_min_snr_db",
             setter(&Block::set_min_snr_db, "min_snr_db", to_number),
             py::arg("min_snr_db"))
        .def("set_sample_rate",
             setter(&Block::set_sample_rate, "sample_rate", to_number),
             py::arg("sample_rate"))
        .def("set_center_freq",
             setter(&Block::set_center_freq, "center_freq", to_number),
             py::arg("center_freq"));
    bind_device_getters(type);
    return shared;
}

} // namespace

void bind_analyzer(py::module_& module)
{
    const auto of_complex = bind_analyzer_of<gr_complex>(
        module,
        "analyzer_c",
        "Reports the lines and bands of each chunk of a complex stream.");
    const auto of_real = bind_analyzer_of<float>(
        module,
        "analyzer_f",
        "Reports the lines and bands of each chunk of a real stream.");
    bind_detector_of(module, "detector_c", of_complex);
    bind_detector_of(module, "detector_f", of_real);
}

} // namespace gr::sparsefft::python
