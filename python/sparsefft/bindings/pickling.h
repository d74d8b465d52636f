// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "bindings.h"

#include <type_traits>

namespace gr::sparsefft::python {

// An enum's Python type is not known to pybind11, so it goes as a number.
template <class Field>
using Pickled = std::conditional_t<std::is_enum_v<Field>, int, Field>;

// For class_::def: pickles a struct as a tuple of these fields.
template <class Struct, class... Fields>
auto pickle_fields(Fields Struct::*... fields)
{
    return py::pickle(
        [=](const Struct& self) {
            return py::tuple(
                py::make_tuple(static_cast<Pickled<Fields>>(self.*fields)...));
        },
        [=](const py::tuple& state) {
            Struct self{};
            std::size_t place = 0;
            // Fields that came after the pickle was written keep their defaults.
            const auto load = [&](auto& field) {
                using Field = std::remove_reference_t<decltype(field)>;
                if (place < state.size()) {
                    field = static_cast<Field>(state[place++].cast<Pickled<Field>>());
                }
            };
            (load(self.*fields), ...);
            return self;
        });
}

} // namespace gr::sparsefft::python
