// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "gil.h"

#include <gnuradio/sparsefft/engine/config.h>
#include <gnuradio/sparsefft/engine/samples.h>
#include <gnuradio/sparsefft/signals/config.h>

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <cstdint>

namespace gr::sparsefft::python {

namespace py = pybind11;

void bind_config(py::module_& module);
void bind_results(py::module_& module);
void bind_stored_samples(py::module_& module);
void bind_engine(py::module_& module);
void bind_scanning(py::module_& module);
void bind_cutting(py::module_& module);
void bind_writing(py::module_& module);
void bind_analyzer(py::module_& module);
void bind_companions(py::module_& module);

inline py::dtype dtype_of(SampleType type)
{
    return py::dtype((is_real(type) ? "f" : "c") + std::to_string(sample_bytes(type)));
}

// The narrowest of the engine's types that holds every value of a NumPy type.
SampleType sample_type_for(const py::dtype& dtype);

// Each raises a ValueError that names the option.
std::int64_t to_integer(const char* option, py::handle value);
double to_number(const char* option, py::handle value);
MultiGPUConfig with_options(const MultiGPUConfig& config, const py::dict& options);

// A member of the Python enum, which is also its lower-case name as a str.
py::object to_python(Algorithm value);
py::object to_python(Backend value);
py::object to_python(Normalization value);
py::object to_python(Distribution value);
py::object to_python(Strategy value);
py::object to_python(LogFormat value);

// The engine and the blocks offer the same ones.
template <class Type, class... Bases>
void bind_device_getters(py::class_<Type, Bases...>& type)
{
    // Finding the GPUs takes a while.
    const py::call_guard<WithoutGil> without_gil;
    type.def("get_devices", &Type::get_devices, without_gil)
        .def("get_selected_devices", &Type::get_selected_devices, without_gil)
        .def("get_performance_stats",
             &Type::get_performance_stats,
             "For each device's id, its recent task times in seconds.")
        .def("reset_performance_history", &Type::reset_performance_history);
}

} // namespace gr::sparsefft::python
