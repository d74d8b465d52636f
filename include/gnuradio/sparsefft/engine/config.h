// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace gr::sparsefft {

inline constexpr std::int64_t min_fft_size = 16;
inline constexpr std::int64_t max_fft_size = std::int64_t{ 1 } << 28;
inline constexpr std::int64_t max_sparsity = 65536;
//! What the heaviest window reaches.
inline constexpr double max_dynamic_range_db = 90;

//! `automatic` is called "auto" everywhere but in C++, where that is a keyword.
enum class Algorithm { automatic, sublinear, pruned, dense };
enum class Backend { automatic, cuda, cpu };
enum class Normalization { none, backward, forward, ortho };
//! What sets each device's share of the work.
enum class Distribution { equal, memory_based, compute_based, manual, adaptive };
//! Whether the streams on a device are served in turn, or one after another.
enum class Strategy { interleave, sequential };

std::string_view to_string(Algorithm algorithm);
std::string_view to_string(Backend backend);
std::string_view to_string(Normalization normalization);
std::string_view to_string(Distribution distribution);
std::string_view to_string(Strategy strategy);

//! What to look for.
struct SparseFFTConfig {
    //! The most lines reported.
    std::int64_t sparsity = 10;
    Algorithm algorithm = Algorithm::automatic;
    //! The weakest line to find, as its power over the stream's total noise power.
    double min_snr_db = -20;
    //! The shortest burst that must be seen, in samples. 0: signals last the chunk.
    std::int64_t min_burst = 0;
    //! How far a line may move during a chunk, in bins. 0: lines are steady.
    double max_drift_bins = 2048;
    //! How far a signal may stand over the noise in its channel without hiding a weak
    //! neighbour. Less allows a lighter window, which finds weaker lines.
    double dynamic_range_db = max_dynamic_range_db;
};

//! How a GPU's memory is used. Sizes are in MiB, for each GPU.
struct GpuMemoryConfig {
    //! The most that one plan's buffers take. Without it, half of what is free.
    std::optional<std::int64_t> max_memory_mb;
    //! The most that is kept for reuse when a plan ends, pinned host memory included.
    std::int64_t pool_size_mb = 512;
    //! One transfer each way for a batch, not one for each chunk.
    bool enable_coalescing = true;
    //! Managed memory, which the driver can page out for other programs.
    bool use_unified_memory = false;
};

//! How the devices compute.
struct GpuConfig {
    //! Under `automatic`, cores and GPUs share the work by their measured speed. It keeps
    //! to the GPUs, if there are any, with a seed or an option that names devices or
    //! shares. A fault can spoil every GPU. The CPU then takes over, except under `cuda`.
    Backend backend = Backend::automatic;
    bool enable_double_precision = false;
    //! Fixes the sampling patterns. Without it, each engine draws its own.
    std::optional<std::uint64_t> random_seed;
    GpuMemoryConfig memory;
    //! CUDA threads in a block. The kernels that fit lines and find bands use at most
    //! 256.
    std::int64_t threads_per_block = 256;
    //! A GPU's fast sine and cosine in float32, after an exact reduction of the phase.
    bool use_fast_math = false;
};

struct GpuFftConfig {
    //! Scales a result's `values`.
    Normalization normalization = Normalization::none;
    //! Points that a CUDA block handles in the kernels that go over the frames.
    std::int64_t tile_size = 256;
    //! The most chunks that go to a device together.
    std::int64_t batch_size = 8;
    //! On a GPU, a line search that fits in shared memory works there.
    bool use_shared_memory = true;
};

struct SchedulerMultiStreamOptions {
    //! CUDA streams for each GPU, so that one batch's upload overlaps another's kernels.
    std::int64_t max_streams = 4;
    //! A busy GPU starts a further stream once this many tasks wait for it, and an idle
    //! device starts at once. Also the longest turn under `sequential`.
    std::int64_t max_tasks = 8;
    Strategy strategy = Strategy::interleave;
};

struct MultiGPUConfig {
    SparseFFTConfig base_config;
    GpuConfig gpu;
    GpuFftConfig fft;
    //! The most devices used. 0: all.
    std::int64_t max_devices = 0;
    //! Samples that consecutive chunks of a stream share.
    std::int64_t chunk_overlap = 0;
    SchedulerMultiStreamOptions scheduler;
    Distribution distribution = Distribution::compute_based;
    //! Under `manual`, one share for each selected device.
    std::vector<double> manual_ratios;
    //! The devices to use, GPUs and CPU cores alike. Empty: those of `gpu.backend`.
    std::vector<std::int64_t> device_ids;
    //! A shorter single signal is never split over devices.
    std::int64_t min_signal_size = 4096;
    //! An idle device takes work that waits for a busy one.
    bool enable_load_balancing = true;
    //! A task this late, beyond ten times its expected time, moves to another device.
    std::int64_t device_timeout_ms = 5000;
};

//! Checks each option by itself. Throws std::invalid_argument, which names the option and
//! what is allowed. An engine also checks that the choice of devices fits together.
void validate(const MultiGPUConfig& config);

//! Also checks `fft_size`, and the options that depend on it in a stream.
void validate(const MultiGPUConfig& config, std::int64_t fft_size);

} // namespace gr::sparsefft
