// SPDX-License-Identifier: GPL-3.0-or-later
#include "bindings.h"

#include "signals/log_rows.h"
#include "signals/sigmf_annotations.h"

#include <algorithm>

// The logger block's CSV and SigMF, for the command line's signals.
namespace gr::sparsefft::python {
namespace {

LogRecord record_from(const py::handle& signal)
{
    LogRecord record;
    const auto take = [&](const char* name, auto& field) {
        field = signal.attr(name).cast<std::decay_t<decltype(field)>>();
    };
    record.has_ended = true;
    take("id", record.id);
    take("start", record.start);
    take("duration", record.duration);
    take("frequency", record.frequency);
    take("bandwidth", record.bandwidth);
    take("drift", record.drift);
    take("power_db", record.power_db);
    take("low", record.low);
    take("high", record.high);
    take("sample_start", record.sample_start);
    take("sample_count", record.sample_count);
    take("utc_seconds", record.utc_seconds);
    take("snr_db", record.snr_db);
    const auto name = signal.attr("artefact").cast<std::string>();
    const auto* found = std::find(artefact_names.begin(), artefact_names.end(), name);
    if (found == artefact_names.end()) {
        throw py::value_error(
            py::str("artefact ({}) must be one of {}").format(name, artefact_names));
    }
    record.artefact = static_cast<Artefact>(found - artefact_names.begin());
    return record;
}

py::bytes sigmf_document(const std::string& others,
                         const py::iterable& kept,
                         const py::iterable& signals,
                         const std::string& generator)
{
    SigmfAnnotations annotations("signal", generator);
    for (const py::handle pair : kept) {
        auto [sample_start, object] = pair.cast<std::pair<std::uint64_t, std::string>>();
        annotations.keep(sample_start, std::move(object));
    }
    for (const py::handle signal : signals) {
        annotations.add(record_from(signal));
    }
    return annotations.document(others);
}

} // namespace

void bind_writing(py::module_& module)
{
    module.def("csv_header", [] { return csv_header(Columns::list); });
    module.def(
        "csv_row",
        [](const py::handle& signal) {
            return csv_row(record_from(signal), Columns::list);
        },
        py::arg("signal"));
    module.def("sigmf_document",
               sigmf_document,
               py::arg("others"),
               py::arg("kept"),
               py::arg("signals"),
               py::arg("generator"),
               "Metadata from a JSON object without annotations, pairs of a first sample "
               "and an annotation in JSON, and signals to add.");
}

} // namespace gr::sparsefft::python
