// SPDX-License-Identifier: GPL-3.0-or-later
#include "bindings.h"
#include "pickling.h"

#include <gnuradio/sparsefft/engine/sample_file.h>

#include <algorithm>
#include <array>
#include <string_view>

namespace gr::sparsefft::python {
namespace {

PartType to_part_type(std::string_view name)
{
    constexpr std::array<std::string_view, 10> names{ "u8",  "i8",       "u16", "i16",
                                                      "i24", "u32",      "i32", "f32",
                                                      "f64", "i24_in_32" };
    const auto* found = std::find(names.begin(), names.end(), name);
    if (found == names.end()) {
        throw py::value_error(
            py::str("part_type ({}) must be one of {}").format(name, names));
    }
    return static_cast<PartType>(found - names.begin());
}

// An array that fill(data) writes without the GIL.
template <class Fill>
py::array filled(SampleType type, std::size_t count, Fill fill)
{
    py::array samples(dtype_of(type), std::vector{ count });
    void* data = samples.mutable_data();
    {
        const WithoutGil release;
        fill(data);
    }
    return samples;
}

py::array decoded(const SampleEncoding& encoding, const py::bytes& stored)
{
    const auto bytes = static_cast<std::string_view>(stored);
    const std::size_t count = bytes.size() / encoding.stride_bytes();
    return filled(encoding.type(), count, [&](void* out) {
        decode(encoding, bytes.data(), count, out);
    });
}

py::array samples_of(SampleFile& file, std::size_t first, std::size_t count)
{
    count = std::min(count, file.size() - std::min(first, file.size()));
    return filled(file.type(), count, [&](void* out) { file.read(first, count, out); });
}

} // namespace

void bind_stored_samples(py::module_& module)
{
    py::class_<SampleEncoding>(
        module, "SampleEncoding", "How samples are stored, and which are wanted.")
        .def(py::init([](std::string_view part_type,
                         bool big_endian,
                         double zero,
                         double full_scale,
                         std::size_t parts,
                         std::size_t real_part,
                         std::optional<std::size_t> imaginary_part,
                         bool conjugate,
                         bool to_double) {
                 const SampleEncoding encoding{ to_part_type(part_type),
                                                big_endian,
                                                zero,
                                                full_scale,
                                                parts,
                                                real_part,
                                                imaginary_part,
                                                conjugate,
                                                to_double };
                 validate(encoding);
                 return encoding;
             }),
             py::kw_only(),
             py::arg("part_type"),
             py::arg("big_endian"),
             py::arg("zero"),
             py::arg("full_scale"),
             py::arg("parts"),
             py::arg("real_part"),
             py::arg("imaginary_part"),
             py::arg("conjugate"),
             py::arg("to_double"))
        .def(pickle_fields(&SampleEncoding::part_type,
                           &SampleEncoding::big_endian,
                           &SampleEncoding::zero,
                           &SampleEncoding::full_scale,
                           &SampleEncoding::parts,
                           &SampleEncoding::real_part,
                           &SampleEncoding::imaginary_part,
                           &SampleEncoding::conjugate,
                           &SampleEncoding::to_double))
        .def_property_readonly("stride_bytes", &SampleEncoding::stride_bytes)
        .def_property_readonly(
            "dtype", [](const SampleEncoding& self) { return dtype_of(self.type()); })
        .def("decode", decoded, py::arg("stored"), "The whole samples in some bytes.");

    using Runs = std::vector<std::pair<std::uint64_t, std::size_t>>;
    py::class_<SampleFile>(module,
                           "SampleFile",
                           "The samples in runs of (first byte, count) of an open file.")
        .def(py::init(
                 [](int descriptor, const SampleEncoding& encoding, const Runs& pairs) {
                     std::vector<SampleFile::Run> runs;
                     for (const auto& [first_byte, count] : pairs) {
                         runs.push_back({ first_byte, count });
                     }
                     return SampleFile(descriptor, encoding, std::move(runs));
                 }),
             py::arg("descriptor"),
             py::arg("encoding"),
             py::arg("runs"))
        .def("read", samples_of, py::arg("first"), py::arg("count"));
}

} // namespace gr::sparsefft::python
