// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/sparsefft/engine/multi_gpu_sparse_fft.h>

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <random>
#include <vector>

namespace gr::sparsefft::test {

inline constexpr std::array algorithms{ Algorithm::sublinear,
                                        Algorithm::pruned,
                                        Algorithm::dense };

struct PlantedLine {
    double frequency;
    std::complex<double> amplitude;
};

// A signal whose truth is known. Levels are in dBFS.
class Scene
{
public:
    explicit Scene(std::size_t size, std::uint64_t seed = 1);

    Scene& line(double frequency, double power_db);
    // Off the bins and far apart, from `power_db` up by `spread_db`.
    Scene&
    lines(std::size_t count, double power_db, double spread_db, bool positive = false);
    // In 256 channels its strong lines raise the floor over its weak ones, so it takes
    // two passes.
    Scene& comb_that_hides_lines();
    // A tone on samples [first, first + length) that moves by `sweep` meanwhile.
    Scene& burst(double frequency,
                 double power_db,
                 std::size_t first,
                 std::size_t length,
                 double sweep = 0);
    // A line that moves by `drift_bins`, and has `frequency` in mid-chunk.
    Scene& chirp(double frequency, double power_db, double drift_bins);
    // Multiplies what is there so far by factor(share of the chunk that has passed).
    Scene& modulate(const std::function<std::complex<double>(double)>& factor);
    Scene& add(const Scene& other);
    Scene& noise(double power_db);
    Scene& band(double low, double high, double power_db);

    const std::vector<PlantedLine>& planted() const { return d_planted; }
    const std::vector<std::complex<double>>& complex128() const { return d_samples; }
    std::vector<std::complex<float>> complex64() const;
    // The real part: each line is a cosine of the same amplitude.
    std::vector<float> float32() const;

private:
    double uniform();
    std::complex<double> gaussian(double power_db);

    std::mt19937_64 d_random;
    std::vector<std::complex<double>> d_samples;
    std::vector<PlantedLine> d_planted;
};

struct Score {
    std::size_t missed = 0;
    std::size_t invented = 0;
    double worst_error_bins = 0;
    // Of the complex amplitude, over its magnitude.
    double worst_amplitude_error = 0;
};

// A line counts as found within half a bin.
Score score(const Scene& scene, const SparseFFTResult& result);

bool covers(const Band& band, double frequency);

// The CPU, unless SPARSEFFT_TEST_BACKEND is `cuda`.
Backend tested_backend();

// Prints the GPUs and their problems. Returns an exit status: 0 if all are sound, 77 to
// skip if there is none, and 1 otherwise.
int check_for_gpu(const MultiGPUSparseFFT& engine);

// On the tested back end, seeded, and with room for 64 lines.
MultiGPUConfig config_for(Algorithm algorithm);

// Whether two results agree bit for bit, their times aside.
bool are_identical(const SparseFFTResult& one, const SparseFFTResult& other);

} // namespace gr::sparsefft::test
