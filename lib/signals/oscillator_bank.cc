// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/oscillator_bank.h"

#include "core/vector_code.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <utility>

// About a block's middle a cosine is even and a sine is odd. So the kernels work on half
// a block, with real tables, and take half the products of a complex mixer. VOLK has no
// kernel that keeps a sum over oscillators in registers.

namespace gr::sparsefft {
namespace {

using Block = OscillatorBank::Block;
using Table = OscillatorBank::Table;
using Value = Phasor<float>;

// Enough independent sums to hide the latency of a multiply-add.
constexpr std::size_t chains = 4;

// Beyond this, the overlaps take more cache than the tables.
constexpr std::size_t most_overlapping = 64;
// The rows of values are padded to whole vectors.
constexpr std::size_t padding = 16;

template <std::size_t Lanes>
struct Kernels {
    using Floats = Vector<float, Lanes>;
    // Moves whole complex numbers.
    using Pairs = Vector<std::uint64_t, Lanes / 2>;
    static constexpr std::size_t pairs = Lanes / 2;

    // Vectors go by reference, since their ABI depends on the instruction set.
    static SPARSEFFT_INLINE void load(const void* from, Floats& to)
    {
        std::memcpy(&to, from, sizeof to);
    }

    static SPARSEFFT_INLINE void repeat(const Value& value, Floats& to)
    {
        std::uint64_t bits = 0;
        std::memcpy(&bits, &value, sizeof bits);
        const Pairs all = Pairs{} + bits;
        load(&all, to);
    }

    template <std::size_t... Index>
    static SPARSEFFT_INLINE void reverse(Floats& values, std::index_sequence<Index...>)
    {
        values = Floats{ values[(Lanes - 1 - Index) ^ 1U]... };
    }
    static SPARSEFFT_INLINE void reverse(Floats& values)
    {
        reverse(values, std::make_index_sequence<Lanes>());
    }

    template <std::size_t... Index>
    static SPARSEFFT_INLINE void times_i(Floats& values, std::index_sequence<Index...>)
    {
        values = Floats{ values[Index ^ 1U]... } * Floats{ (Index % 2 ? 1.F : -1.F)... };
    }
    static SPARSEFFT_INLINE void times_i(Floats& values)
    {
        times_i(values, std::make_index_sequence<Lanes>());
    }

    static SPARSEFFT_INLINE Value total(const Floats& values)
    {
        if constexpr (Lanes == 4) {
            return { values[0] + values[2], values[1] + values[3] };
        } else {
            std::array<typename Kernels<Lanes / 2>::Floats, 2> halves;
            std::memcpy(halves.data(), &values, sizeof values);
            return Kernels<Lanes / 2>::total(halves[0] + halves[1]);
        }
    }

    // `half` is a multiple of chains * pairs.
    static SPARSEFFT_INLINE void synthesise(const Table* tables,
                                            const Value* values,
                                            std::size_t count,
                                            std::size_t half,
                                            Value* middle)
    {
        for (std::size_t first = 0; first < half; first += chains * pairs) {
            std::array<Floats, chains> even{};
            std::array<Floats, chains> odd{};
            for (std::size_t index = 0; index < count; ++index) {
                Floats value;
                repeat(values[index], value);
                SPARSEFFT_UNROLLED
                for (std::size_t chain = 0; chain < chains; ++chain) {
                    Floats cosine;
                    Floats sine;
                    load(&tables[index].cosines[2 * first + chain * Lanes], cosine);
                    load(&tables[index].sines[2 * first + chain * Lanes], sine);
                    even[chain] += value * cosine;
                    odd[chain] += value * sine;
                }
            }
            SPARSEFFT_UNROLLED
            for (std::size_t chain = 0; chain < chains; ++chain) {
                times_i(odd[chain]);
                const Floats later = even[chain] + odd[chain];
                Floats earlier = even[chain] - odd[chain];
                reverse(earlier);
                const std::size_t offset = first + chain * pairs;
                std::memcpy(middle + offset, &later, sizeof later);
                std::memcpy(middle - offset - pairs, &earlier, sizeof earlier);
            }
        }
    }

    // Several oscillators at a time, so that they share the loads of the samples.
    template <std::size_t Rows>
    static SPARSEFFT_INLINE void correlate_rows(const Table* tables,
                                                const Floats* even,
                                                const Floats* odd,
                                                std::size_t vectors,
                                                Value* sums)
    {
        std::array<Floats, Rows> of_even{};
        std::array<Floats, Rows> of_odd{};
        for (std::size_t vector = 0; vector < vectors; ++vector) {
            SPARSEFFT_UNROLLED
            for (std::size_t row = 0; row < Rows; ++row) {
                Floats cosine;
                Floats sine;
                load(&tables[row].cosines[vector * Lanes], cosine);
                load(&tables[row].sines[vector * Lanes], sine);
                of_even[row] += even[vector] * cosine;
                of_odd[row] += odd[vector] * sine;
            }
        }
        SPARSEFFT_UNROLLED
        for (std::size_t row = 0; row < Rows; ++row) {
            sums[row] = total(of_even[row] + of_odd[row]);
        }
    }

    static SPARSEFFT_INLINE void correlate(const Table* tables,
                                           const Value* middle,
                                           std::size_t count,
                                           std::size_t half,
                                           Value* sums)
    {
        std::array<Floats, OscillatorBank::longest_block / Lanes> even;
        std::array<Floats, OscillatorBank::longest_block / Lanes> odd;
        const std::size_t vectors = half / pairs;
        for (std::size_t vector = 0; vector < vectors; ++vector) {
            Floats later;
            Floats earlier;
            load(middle + vector * pairs, later);
            load(middle - (vector + 1) * pairs, earlier);
            reverse(earlier);
            even[vector] = earlier + later;
            odd[vector] = earlier - later;
            times_i(odd[vector]);
        }
        std::size_t row = 0;
        for (; row + chains <= count; row += chains) {
            correlate_rows<chains>(
                tables + row, even.data(), odd.data(), vectors, sums + row);
        }
        if (row + 2 <= count) {
            correlate_rows<2>(tables + row, even.data(), odd.data(), vectors, sums + row);
            row += 2;
        }
        if (row < count) {
            correlate_rows<1>(tables + row, even.data(), odd.data(), vectors, sums + row);
        }
    }

    // `overlaps` has `count` rows of `width`.
    static SPARSEFFT_INLINE void subtract_overlaps(const Value* overlaps,
                                                   const Value* values,
                                                   std::size_t count,
                                                   std::size_t width,
                                                   Value* sums)
    {
        for (std::size_t first = 0; first < count; first += pairs) {
            Floats sum = {};
            Floats part;
            for (std::size_t row = 0; row < count; ++row) {
                Floats value;
                repeat(values[row], value);
                load(overlaps + row * width + first, part);
                sum += value * part;
            }
            load(sums + first, part);
            part -= sum;
            std::memcpy(static_cast<void*>(sums + first), &part, sizeof part);
        }
    }
};

// The most lanes that the processor has and that divide the half block.
std::size_t lanes_for(std::size_t half)
{
    std::size_t lanes = vector_lanes();
    while (half % (chains * lanes / 2) != 0) {
        lanes /= 2;
    }
    return lanes;
}
static_assert(OscillatorBank::shortest_block == 2 * chains * 2);

void tabulate(double frequency, int half, Table& table)
{
    vectorised([=, &table] {
        for (int index = 0; index < half; ++index) {
            const Value value = phasor<float>(frequency * (index + 0.5));
            const auto at = 2 * static_cast<std::size_t>(index);
            table.cosines[at] = table.cosines[at + 1] = value.re;
            table.sines[at] = table.sines[at + 1] = value.im;
        }
    });
}

// Sets the phases at a time, and the values to the amplitudes turned by them.
void turn(double time,
          const double* frequencies,
          const Value* amplitudes,
          std::size_t count,
          Value* phases,
          Value* values)
{
    vectorised([=] {
        for (std::size_t first = 0; first < count; first += padding) {
            SPARSEFFT_INDEPENDENT
            for (std::size_t index = first; index < first + padding; ++index) {
                const Value phase = phasor<float>(frequencies[index] * time);
                const Value value =
                    Value{ amplitudes[index].re, amplitudes[index].im } * phase;
                phases[index].re = phase.re;
                phases[index].im = phase.im;
                values[index].re = value.re;
                values[index].im = value.im;
            }
        }
    });
}

void sweep(Oscillator oscillator, double first, int count, Value* out)
{
    vectorised([=] {
        for (int index = 0; index < count; ++index) {
            const Value value = phasor<float>(oscillator.turns_at(first + index));
            out[index].re = value.re;
            out[index].im = value.im;
        }
    });
}

void add_scaled(const Value* in, Value scale, std::size_t count, Value* out)
{
    vectorised([=] {
        SPARSEFFT_INDEPENDENT
        for (std::size_t index = 0; index < count; ++index) {
            out[index].re += in[index].re * scale.re - in[index].im * scale.im;
            out[index].im += in[index].re * scale.im + in[index].im * scale.re;
        }
    });
}

void subtract(const Value* in, float im_share, std::size_t count, Value* out)
{
    vectorised([=] {
        SPARSEFFT_INDEPENDENT
        for (std::size_t index = 0; index < count; ++index) {
            out[index].re -= in[index].re;
            out[index].im -= in[index].im * im_share;
        }
    });
}

Value correlation(const Value* samples, const Value* waveform, std::size_t count)
{
    return vectorised([=]() -> Value {
        float re = 0;
        float im = 0;
        for (std::size_t index = 0; index < count; ++index) {
            re += samples[index].re * waveform[index].re +
                  samples[index].im * waveform[index].im;
            im += samples[index].im * waveform[index].re -
                  samples[index].re * waveform[index].im;
        }
        return { re, im };
    });
}

} // namespace

OscillatorBank::OscillatorBank(std::vector<Oscillator> oscillators,
                               std::size_t block_size,
                               bool is_real)
    : d_oscillators(std::move(oscillators)), d_block_size(block_size), d_is_real(is_real)
{
    for (std::size_t index = 0; index < d_oscillators.size(); ++index) {
        const bool has_table =
            d_oscillators[index].drift == 0 && block_size % shortest_block == 0;
        (has_table ? d_tabled : d_computed).push_back(index);
    }
    d_tables.resize(d_tabled.size());
    d_frequencies.resize((d_tabled.size() + padding - 1) / padding * padding);
    d_phases.resize(d_frequencies.size());
    d_values.resize(d_frequencies.size());
    d_sums.resize(d_frequencies.size());
    d_tabled_amplitudes.resize(d_frequencies.size());
    d_computed_amplitudes.resize(d_computed.size());
    d_waveforms.resize(d_computed.size());
    for (std::size_t row = 0; row < d_tabled.size(); ++row) {
        d_frequencies[row] = d_oscillators[d_tabled[row]].frequency;
        tabulate(d_frequencies[row], static_cast<int>(block_size / 2), d_tables[row]);
    }
    if (d_computed.empty() && d_tabled.size() <= most_overlapping) {
        tabulate_overlaps();
    }
}

void OscillatorBank::tabulate_overlaps()
{
    // A block's sum of a tone, about its middle, is Dirichlet's sin(pi f B) / sin(pi f).
    using Halves = std::pair<Phasor<double>, Phasor<double>>;
    const auto size = static_cast<double>(d_block_size);
    const auto dirichlet = [=](Phasor<double> of_block, Phasor<double> of_sample) {
        return std::abs(of_sample.im) > 1e-9 ? of_block.im / of_sample.im
                                             : size * of_block.re / of_sample.re;
    };
    std::vector<Halves> halves;
    halves.reserve(d_oscillators.size());
    for (const Oscillator& oscillator : d_oscillators) {
        halves.emplace_back(phasor<double>(oscillator.frequency * size / 2),
                            phasor<double>(oscillator.frequency / 2));
    }
    d_overlaps.resize(halves.size() * d_sums.size());
    for (std::size_t from = 0; from < halves.size(); ++from) {
        for (std::size_t to = 0; to < halves.size(); ++to) {
            const auto& [block, sample] = halves[from];
            const auto& [to_block, to_sample] = halves[to];
            const double direct =
                dirichlet(block * to_block.conjugate(), sample * to_sample.conjugate());
            Phasor<double> gains{ direct, direct };
            if (d_is_real) {
                const double mirrored = dirichlet(block * to_block, sample * to_sample);
                gains = { (direct + mirrored) / 2, (direct - mirrored) / 2 };
            }
            d_overlaps[from * d_sums.size() + to] = gains.as<float>();
        }
    }
}

void OscillatorBank::set_amplitudes(const std::vector<Value>& amplitudes)
{
    const auto of = [&](std::size_t index) { return amplitudes[index]; };
    std::transform(d_tabled.begin(), d_tabled.end(), d_tabled_amplitudes.begin(), of);
    std::transform(
        d_computed.begin(), d_computed.end(), d_computed_amplitudes.begin(), of);
}

void OscillatorBank::set_values(std::size_t first)
{
    const double middle = static_cast<double>(2 * first + d_block_size - 1) / 2;
    turn(middle,
         d_frequencies.data(),
         d_tabled_amplitudes.data(),
         d_phases.size(),
         d_phases.data(),
         d_values.data());
}

void OscillatorBank::waveform(std::size_t index, std::size_t first, Block& out) const
{
    sweep(d_oscillators[index],
          static_cast<double>(first),
          static_cast<int>(d_block_size),
          out.data());
}

void OscillatorBank::synthesise(std::size_t first, Block& out)
{
    const std::size_t half = d_block_size / 2;
    if (d_tabled.empty()) {
        std::fill_n(out.begin(), d_block_size, Value{});
    } else {
        set_values(first);
        vectorised(lanes_for(half), [&](auto lanes) {
            Kernels<lanes()>::synthesise(
                d_tables.data(), d_values.data(), d_tabled.size(), half, &out[half]);
        });
    }
    for (std::size_t row = 0; row < d_computed.size(); ++row) {
        waveform(d_computed[row], first, d_waveforms[row]);
        add_scaled(d_waveforms[row].data(),
                   d_computed_amplitudes[row],
                   d_block_size,
                   out.data());
    }
}

void OscillatorBank::correlate_residual(std::size_t first,
                                        Block& samples,
                                        std::size_t count,
                                        Value* sums)
{
    const bool by_overlaps = !d_overlaps.empty() && count == d_block_size;
    if (by_overlaps) {
        set_values(first);
    } else {
        Block sum;
        synthesise(first, sum);
        subtract(sum.data(), d_is_real ? 0 : 1, count, samples.data());
        std::fill(samples.data() + count, samples.data() + d_block_size, Value{});
    }
    if (!d_tabled.empty()) {
        const std::size_t half = d_block_size / 2;
        vectorised(lanes_for(half), [&](auto lanes) {
            Kernels<lanes()>::correlate(
                d_tables.data(), &samples[half], d_tabled.size(), half, d_sums.data());
            if (by_overlaps) {
                Kernels<lanes()>::subtract_overlaps(d_overlaps.data(),
                                                    d_values.data(),
                                                    d_tabled.size(),
                                                    d_sums.size(),
                                                    d_sums.data());
            }
        });
    }
    for (std::size_t row = 0; row < d_tabled.size(); ++row) {
        sums[d_tabled[row]] = d_sums[row] * d_phases[row].conjugate();
    }
    for (std::size_t row = 0; row < d_computed.size(); ++row) {
        sums[d_computed[row]] =
            correlation(samples.data(), d_waveforms[row].data(), count);
    }
}

} // namespace gr::sparsefft
