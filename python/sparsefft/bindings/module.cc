// SPDX-License-Identifier: GPL-3.0-or-later
#include "bindings.h"

namespace gr::sparsefft::python {
namespace {

// pybind11 before 2.12 misreads NumPy 2's types, and returns wrong arrays without a word.
void check_numpy()
{
    if constexpr (PYBIND11_VERSION_MAJOR == 2 && PYBIND11_VERSION_MINOR < 12) {
        const py::str version = py::module_::import("numpy").attr("__version__");
        if (std::stoi(version) >= 2) {
            throw py::import_error(
                py::str("NumPy {} needs a module built with pybind11 2.12 or later")
                    .format(version));
        }
    }
}

// Protocols 0 and 1 would make an instance of pybind11's base class, which ends the
// process. Protocol 2's recipe serves them too, or raises a TypeError.
void allow_old_pickle_protocols(const py::module_& module)
{
    const py::handle metaclass = py::type::handle_of(module.attr("SparseFFTResult"));
    for (const auto& [name, type] : py::dict(module.attr("__dict__"))) {
        if (py::isinstance(type, metaclass)) {
            type.attr("__reduce_ex__") = py::cpp_function(
                [](py::handle self, int /*protocol*/) {
                    const py::object base =
                        py::module_::import("builtins").attr("object");
                    return base.attr("__reduce_ex__")(self, 2);
                },
                py::is_method(type));
        }
    }
}

} // namespace
} // namespace gr::sparsefft::python

PYBIND11_MODULE(sparsefft_python, module)
{
    using namespace gr::sparsefft::python;

    check_numpy();
    module.attr("__version__") = SPARSEFFT_VERSION;
    bind_config(module);
    bind_results(module);
    bind_stored_samples(module);
    bind_engine(module);
#ifdef SPARSEFFT_WITH_SIGNALS
    bind_scanning(module);
    bind_cutting(module);
    bind_writing(module);
#endif
#ifdef SPARSEFFT_WITH_BLOCKS
    // The blocks' base classes.
    py::module_::import("gnuradio.gr");
    bind_analyzer(module);
    bind_companions(module);
#endif
    allow_old_pickle_protocols(module);
}
