// SPDX-License-Identifier: GPL-3.0-or-later
#include "enums.h"
#include "live_options.h"

#include <gnuradio/sparsefft/afc.h>
#include <gnuradio/sparsefft/burst_tagger.h>
#include <gnuradio/sparsefft/canceller.h>
#include <gnuradio/sparsefft/follower.h>
#include <gnuradio/sparsefft/logger.h>
#include <gnuradio/sparsefft/sweeper.h>
#include <gnuradio/sparsefft/tracker.h>

namespace gr::sparsefft::python {
namespace {

template <class Block>
using BlockType = py::class_<Block, gr::block, gr::basic_block, std::shared_ptr<Block>>;

template <class Block, class Config>
void bind_init(BlockType<Block>& type, const LiveOptions<Block, Config>& options)
{
    type.def(py::init([options](const py::kwargs& keywords) {
        return Block::make(options.take_all(keywords));
    }));
}

template <class Block>
void bind_tracking(py::module_& module, const char* name, const char* doc)
{
    BlockType<Block> type(module, name, doc);
    bind_init(type,
              LiveOptions(&Block::config, &Block::set_config)
                  .add(type, "hold_seconds", &TrackerConfig::hold_seconds)
                  .add(type, "hold_chunks", &TrackerConfig::hold_chunks)
                  .add(type, "tolerance_hz", &TrackerConfig::tolerance_hz));
}

void bind_follower(py::module_& module)
{
    BlockType<follower> type(
        module,
        "follower",
        "Steers a translating filter or a source to the strongest signal.");
    bind_init(type,
              LiveOptions(&follower::config, &follower::set_config)
                  .add(type, "search_ranges", &FollowerConfig::search_ranges)
                  .add(type, "dead_band_hz", &FollowerConfig::dead_band_hz)
                  .add(type, "offset_hz", &FollowerConfig::offset_hz)
                  .add(type, "settle_seconds", &FollowerConfig::settle_seconds));
}

void bind_afc(py::module_& module)
{
    BlockType<afc_c> type(
        module,
        "afc_c",
        "Turns an analyzer's stream so that its strongest signal stays at 0 Hz.");
    bind_init(type,
              LiveOptions(&afc_c::config, &afc_c::set_config)
                  .add(type, "search_ranges", &AfcConfig::search_ranges));
}

void bind_sweeper(py::module_& module)
{
    BlockType<sweeper> type(module, "sweeper", "Steps a source over some ranges.");
    const auto options = LiveOptions(&sweeper::config, &sweeper::set_config)
                             .add(type, "ranges", &SweeperConfig::ranges)
                             .add(type, "dwell_seconds", &SweeperConfig::dwell_seconds)
                             .add(type, "overlap", &SweeperConfig::overlap)
                             .add(type, "settle_seconds", &SweeperConfig::settle_seconds);
    type.def(py::init([options](py::handle ranges, const py::kwargs& keywords) {
                 keywords["ranges"] = ranges;
                 return sweeper::make(options.take_all(keywords));
             }),
             py::arg("ranges"))
        .def(
            "sweeps", &sweeper::sweeps, "How many times it has been through the ranges.");
}

template <class Block>
void bind_canceller(py::module_& module, const char* name)
{
    BlockType<Block> type(
        module,
        name,
        "Removes the tagged lines from an analyzer's stream, or keeps them alone.");
    bind_init(type,
              LiveOptions(&Block::config, &Block::set_config)
                  .add(type, "keep", &CancellerConfig::keep)
                  .add(type, "search_ranges", &CancellerConfig::search_ranges)
                  .add(type, "min_power_db", &CancellerConfig::min_power_db));
}

// A message names a file, and a name can hold any bytes.
std::string as_utf8(const std::string& text)
{
    return py::bytes(text)
        .attr("decode")("utf-8", "backslashreplace")
        .cast<std::string>();
}

logger::sptr make_logger(const LogFile& file, const LoggerConfig& config)
{
    try {
        // A named pipe opens only once it has a reader, which may be another thread.
        const WithoutGil release;
        return logger::make(file, config);
    } catch (const std::invalid_argument& error) {
        throw std::invalid_argument(as_utf8(error.what()));
    } catch (const std::runtime_error& error) {
        throw std::runtime_error(as_utf8(error.what()));
    }
}

void bind_logger(py::module_& module)
{
    BlockType<logger> type(
        module, "logger", "Writes lines, bands or tracks as CSV, JSON Lines or SigMF.");
    const auto options = LiveOptions(&logger::config, &logger::set_config)
                             .add(type, "lines", &LoggerConfig::lines)
                             .add(type, "bands", &LoggerConfig::bands);
    const LogFile defaults;
    type.def(py::init([options](py::handle path,
                                py::handle format,
                                py::handle overwrite,
                                const std::string& datatype,
                                const py::kwargs& keywords) {
                 const py::module_ os = py::module_::import("os");
                 LogFile file;
                 file.path = os.attr("fsencode")(path).cast<std::string>();
                 file.datatype = datatype;
                 assign("format", format, file.format);
                 assign("overwrite", overwrite, file.overwrite);
                 return make_logger(file, options.take_all(keywords));
             }),
             py::arg("path"),
             py::arg("format") = to_string(defaults.format),
             py::arg("overwrite") = defaults.overwrite,
             py::arg("datatype") = defaults.datatype)
        .def(
            "error",
            [](const logger& self) { return as_utf8(self.error()); },
            "Why the file is incomplete. Empty if it is not.");
}

} // namespace

py::object to_python(LogFormat value) { return enum_member("LogFormat", value); }

void bind_companions(py::module_& module)
{
    bind_enum(module, "LogFormat", LogFormat::sigmf);
    bind_tracking<tracker>(
        module, "tracker", "Joins lines and bands into signals with a stable id.");
    bind_tracking<burst_tagger_c>(
        module,
        "burst_tagger_c",
        "Adds new_burst and gone_burst tags to an analyzer's stream.");
    bind_follower(module);
    bind_afc(module);
    bind_sweeper(module);
    bind_canceller<canceller_c>(module, "canceller_c");
    bind_canceller<canceller_f>(module, "canceller_f");
    bind_logger(module);
}

} // namespace gr::sparsefft::python
