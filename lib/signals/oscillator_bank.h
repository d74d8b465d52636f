// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/phase.h"

#include <array>
#include <cstddef>
#include <vector>

namespace gr::sparsefft {

// exp(2 pi i t (frequency + drift t / 2)), with t in samples.
struct Oscillator {
    double frequency = 0;
    double drift = 0;

    double turns_at(double time) const { return time * (frequency + drift * time / 2); }
    double frequency_at(double time) const { return frequency + drift * time; }
};

// Makes the sum of many oscillators, and correlates samples with each, a block at a time.
class OscillatorBank
{
public:
    // Blocks that are no multiple of the shortest take a slower path.
    static constexpr std::size_t shortest_block = 16;
    static constexpr std::size_t longest_block = 256;
    struct alignas(64) Block : std::array<Phasor<float>, longest_block> {
    };

    OscillatorBank(std::vector<Oscillator> oscillators,
                   std::size_t block_size,
                   bool is_real);

    void set_amplitudes(const std::vector<Phasor<float>>& amplitudes);

    // Sets `out` to their sum from sample `first` on.
    void synthesise(std::size_t first, Block& out);

    // Correlates each with what that sum leaves of `count` samples, which it may
    // overwrite. Real samples lose the sum's real part.
    void correlate_residual(std::size_t first,
                            Block& samples,
                            std::size_t count,
                            Phasor<float>* sums);

    // One oscillator alone, at amplitude 1.
    void waveform(std::size_t index, std::size_t first, Block& out) const;

    // From a block's middle outwards, each value twice: for a real and an imaginary part.
    struct alignas(64) Table {
        std::array<float, longest_block> cosines;
        std::array<float, longest_block> sines;
    };

private:
    void set_values(std::size_t first);
    void tabulate_overlaps();

    std::vector<Oscillator> d_oscillators;
    std::size_t d_block_size;
    bool d_is_real;

    // Steady oscillators turn alike in every block, so a table and one phase make each.
    std::vector<std::size_t> d_tabled;
    std::vector<double> d_frequencies;
    std::vector<Table> d_tables;
    std::vector<Phasor<float>> d_tabled_amplitudes;
    std::vector<Phasor<float>> d_phases;
    std::vector<Phasor<float>> d_values;
    std::vector<Phasor<float>> d_sums;
    // What each adds to the correlation with each, as gains for the real and the
    // imaginary part of its value. For a few oscillators that is cheaper than subtracting
    // their sum.
    std::vector<Phasor<float>> d_overlaps;

    // The others are computed sample by sample.
    std::vector<std::size_t> d_computed;
    std::vector<Phasor<float>> d_computed_amplitudes;
    std::vector<Block> d_waveforms;
};

} // namespace gr::sparsefft
