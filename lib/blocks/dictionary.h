// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/message.h"

#include <pmt/pmt.h>

#include <cmath>
#include <complex>
#include <cstdint>
#include <optional>
#include <vector>

namespace gr::sparsefft {

// Reads a dictionary that came from outside. Whatever is missing or malformed throws
// std::invalid_argument, which names the key.
class Dictionary
{
public:
    // It is walked once, since pmt::dict_ref() casts every entry for every key.
    explicit Dictionary(const pmt::pmt_t& value)
    {
        require(pmt::is_dict(value), "it must be a dictionary");
        for (pmt::pmt_t rest = value; pmt::is_pair(rest); rest = pmt::cdr(rest)) {
            const pmt::pmt_t entry = pmt::car(rest);
            if (!pmt::is_pair(entry)) {
                break;
            }
            d_entries.emplace_back(pmt::car(entry), pmt::cdr(entry));
        }
    }

    bool has(const char* key) const { return !pmt::is_null(find(key)); }

    pmt::pmt_t at(const char* key) const
    {
        pmt::pmt_t value = find(key);
        require(!pmt::is_null(value), "it has no key ", key);
        return value;
    }

    double number(const char* key) const
    {
        const pmt::pmt_t value = at(key);
        const double number =
            pmt::is_uint64(value) ? static_cast<double>(pmt::to_uint64(value))
            : pmt::is_real(value) || pmt::is_integer(value) ? pmt::to_double(value)
                                                            : NAN;
        require(std::abs(number) < largest, key, " must be a finite number");
        return number;
    }

    // NaN stands for a value that was not measured.
    double number_or_nan(const char* key) const
    {
        const pmt::pmt_t value = at(key);
        return pmt::is_real(value) && std::isnan(pmt::to_double(value)) ? NAN
                                                                        : number(key);
    }

    std::uint64_t count(const char* key) const
    {
        const pmt::pmt_t value = at(key);
        require((pmt::is_uint64(value) && pmt::to_uint64(value) >> 63U == 0) ||
                    (pmt::is_integer(value) && pmt::to_long(value) >= 0),
                key,
                " must be a whole number, 0 or more");
        return pmt::to_uint64(value);
    }

    // Of either precision, or whole. With `size`, it must have that many.
    std::vector<double> numbers(const char* key,
                                std::optional<std::size_t> size = {}) const
    {
        const pmt::pmt_t value = at(key);
        if (pmt::is_s32vector(value)) {
            return checked(key, size, widened<double>(pmt::s32vector_elements(value)));
        }
        require(pmt::is_f64vector(value) || pmt::is_f32vector(value),
                key,
                " must be an f64vector or an f32vector");
        return checked(key,
                       size,
                       pmt::is_f64vector(value)
                           ? pmt::f64vector_elements(value)
                           : widened<double>(pmt::f32vector_elements(value)));
    }

    std::vector<std::complex<double>> complexes(const char* key, std::size_t size) const
    {
        const pmt::pmt_t value = at(key);
        require(pmt::is_c32vector(value), key, " must be a c32vector");
        return checked(
            key, size, widened<std::complex<double>>(pmt::c32vector_elements(value)));
    }

private:
    // Beyond any frequency, time or amplitude, and safe to square.
    static constexpr double largest = 1e30;

    pmt::pmt_t find(const char* key) const
    {
        const pmt::pmt_t symbol = pmt::intern(key);
        for (const auto& [name, value] : d_entries) {
            if (name == symbol) {
                return value;
            }
        }
        return pmt::PMT_NIL;
    }

    template <class Wide, class Narrow>
    static std::vector<Wide> widened(const std::vector<Narrow>& values)
    {
        return { values.begin(), values.end() };
    }

    template <class Value>
    static std::vector<Value>
    checked(const char* key, std::optional<std::size_t> size, std::vector<Value> values)
    {
        require(values.size() == size.value_or(values.size()),
                key,
                " has ",
                values.size(),
                " values, and must have ",
                size.value_or(0));
        for (const Value value : values) {
            require(std::abs(value) < largest, key, " must hold finite numbers");
        }
        return values;
    }

    std::vector<std::pair<pmt::pmt_t, pmt::pmt_t>> d_entries;
};

} // namespace gr::sparsefft
