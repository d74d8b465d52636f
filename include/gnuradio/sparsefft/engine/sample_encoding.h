// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/sparsefft/engine/samples.h>

#include <cstddef>
#include <optional>

namespace gr::sparsefft {

//! A stored number: I, Q or a real sample. `i24_in_32` is the low three bytes of four.
enum class PartType { u8, i8, u16, i16, i24, u32, i32, f32, f64, i24_in_32 };

inline constexpr std::size_t max_interleaved_parts = 2048;

//! How a recording stores its samples, and which of them are wanted.
struct SampleEncoding {
    PartType part_type = PartType::f32;
    bool big_endian = false;
    //! A part's value is (stored - zero) / full_scale.
    double zero = 0;
    double full_scale = 1;
    //! The parts stored for each instant, of all channels, and the wanted ones' places
    //! among them. Real samples have no imaginary part.
    std::size_t parts = 2;
    std::size_t real_part = 0;
    std::optional<std::size_t> imaginary_part = 1;
    bool conjugate = false;
    bool to_double = false;

    //! From one sample to the next.
    std::size_t stride_bytes() const;
    //! Of the decoded samples.
    SampleType type() const;
};

//! Throws std::invalid_argument, which names the field and what is allowed.
void validate(const SampleEncoding& encoding);

//! Writes `count` samples to `out`, as `encoding.type()`. `stored` need not be aligned.
void decode(const SampleEncoding& encoding,
            const void* stored,
            std::size_t count,
            void* out);

} // namespace gr::sparsefft
