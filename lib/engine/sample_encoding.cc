// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/sparsefft/engine/sample_encoding.h>

#include "core/message.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>

namespace gr::sparsefft {
namespace {

constexpr bool host_is_big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;

struct Int24 {
    explicit operator double() const
    {
        const int high = bytes[host_is_big_endian ? 0 : 2];
        const int low = bytes[host_is_big_endian ? 2 : 0];
        return (high < 128 ? high : high - 256) * 65536 + bytes[1] * 256 + low;
    }

    std::array<std::uint8_t, 3> bytes;
};

// The top byte may be zero or the sign.
struct PaddedInt24 {
    explicit operator double() const
    {
        constexpr std::int32_t sign = 0x800000;
        return (static_cast<std::int32_t>(word & 0xFFFFFFU) ^ sign) - sign;
    }

    std::uint32_t word;
};

// Calls visit() with a value of the type that stores a part.
template <class Visit>
auto with_stored_type(PartType type, Visit visit)
{
    switch (type) {
    case PartType::u8:
        return visit(std::uint8_t{ 0 });
    case PartType::i8:
        return visit(std::int8_t{ 0 });
    case PartType::u16:
        return visit(std::uint16_t{ 0 });
    case PartType::i16:
        return visit(std::int16_t{ 0 });
    case PartType::i24:
        return visit(Int24{});
    case PartType::u32:
        return visit(std::uint32_t{ 0 });
    case PartType::i32:
        return visit(std::int32_t{ 0 });
    case PartType::f32:
        return visit(0.0F);
    case PartType::f64:
        return visit(0.0);
    case PartType::i24_in_32:
        return visit(PaddedInt24{});
    }
    throw std::invalid_argument("part_type is not a choice");
}

template <class Stored, bool is_swapped>
Stored load(const std::byte* from)
{
    Stored value{};
    if constexpr (is_swapped) {
        std::array<std::byte, sizeof(Stored)> bytes{};
        std::reverse_copy(from, from + sizeof(Stored), bytes.begin());
        std::memcpy(&value, bytes.data(), sizeof(Stored));
    } else {
        std::memcpy(&value, from, sizeof(Stored));
    }
    return value;
}

template <class Stored, bool is_swapped, class Real>
void decode_as(const SampleEncoding& encoding,
               const std::byte* stored,
               std::size_t count,
               Real* out)
{
    // Float32 would round a wider part before its zero is taken off.
    using Exact = std::
        conditional_t<sizeof(Stored) <= 2 || std::is_same_v<Stored, float>, Real, double>;
    const auto zero = static_cast<Exact>(encoding.zero);
    const auto scale = static_cast<Exact>(1 / encoding.full_scale);
    const auto part = [=](std::size_t index) {
        const auto value = load<Stored, is_swapped>(stored + index * sizeof(Stored));
        return static_cast<Real>((static_cast<Exact>(value) - zero) * scale);
    };
    const std::size_t parts = encoding.parts;
    const std::size_t wanted = encoding.imaginary_part ? 2 : 1;
    const std::array places{ encoding.real_part, encoding.imaginary_part.value_or(1) };

    // The usual layout has a loop of its own, which vectorises.
    if (parts == wanted && places[0] == 0 && places[1] == 1) {
        for (std::size_t index = 0; index < wanted * count; ++index) {
            out[index] = part(index);
        }
    } else {
        for (std::size_t side = 0; side < wanted; ++side) {
            for (std::size_t index = 0; index < count; ++index) {
                out[index * wanted + side] = part(index * parts + places[side]);
            }
        }
    }
    for (std::size_t index = 0; encoding.conjugate && index < count; ++index) {
        out[2 * index + 1] = -out[2 * index + 1];
    }
}

} // namespace

std::size_t SampleEncoding::stride_bytes() const
{
    return parts * with_stored_type(part_type, [](auto part) { return sizeof(part); });
}

SampleType SampleEncoding::type() const
{
    if (imaginary_part) {
        return to_double ? SampleType::complex128 : SampleType::complex64;
    }
    return to_double ? SampleType::float64 : SampleType::float32;
}

void validate(const SampleEncoding& encoding)
{
    require(encoding.parts >= 1 && encoding.parts <= max_interleaved_parts,
            "parts (",
            encoding.parts,
            ") must be from 1 to ",
            max_interleaved_parts);
    require(std::max(encoding.real_part, encoding.imaginary_part.value_or(0)) <
                encoding.parts,
            "real_part and imaginary_part must be under parts (",
            encoding.parts,
            ")");
    require(std::isfinite(encoding.zero) && std::isnormal(encoding.full_scale),
            "zero and full_scale must be finite, and full_scale not 0");
    require(encoding.imaginary_part || !encoding.conjugate,
            "conjugate needs an imaginary_part");
}

void decode(const SampleEncoding& encoding,
            const void* stored,
            std::size_t count,
            void* out)
{
    validate(encoding);
    const auto* bytes = static_cast<const std::byte*>(stored);
    const auto decode_to = [&](auto* reals) {
        with_stored_type(encoding.part_type, [&](auto part) {
            if (encoding.big_endian == host_is_big_endian) {
                decode_as<decltype(part), false>(encoding, bytes, count, reals);
            } else {
                decode_as<decltype(part), true>(encoding, bytes, count, reals);
            }
        });
    };
    if (encoding.to_double) {
        decode_to(static_cast<double*>(out));
    } else {
        decode_to(static_cast<float*>(out));
    }
}

} // namespace gr::sparsefft
