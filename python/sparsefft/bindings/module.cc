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
#ifdef SPARSEFFT_WITH_BLOCKS
    // The blocks' base classes.
    py::module_::import("gnuradio.gr");
    bind_scanning(module);
    bind_cutting(module);
    bind_writing(module);
    bind_analyzer(module);
    bind_companions(module);
#endif
}
