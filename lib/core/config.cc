// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/sparsefft/engine/config.h>

#include "core/message.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace gr::sparsefft {
namespace {

template <class Enum, std::size_t count>
std::string_view
name_of(Enum value, const char* option, const std::array<std::string_view, count>& names)
{
    const auto index = static_cast<std::size_t>(value);
    require(index < count, option, " (", static_cast<int>(value), ") is not a choice");
    return names[index];
}

void require_not_negative(const char* option, std::int64_t value)
{
    require(value >= 0, option, " (", value, ") must be 0 or more");
}

void require_within(const char* option,
                    std::int64_t value,
                    std::int64_t lowest,
                    std::int64_t highest)
{
    require(value >= lowest && value <= highest,
            option,
            " (",
            value,
            ") must be from ",
            lowest,
            " to ",
            highest);
}

void validate_gpu_options(const MultiGPUConfig& config)
{
    // Far beyond any card, and far from overflowing as bytes.
    constexpr std::int64_t most_mb = std::int64_t{ 1 } << 30;
    const GpuMemoryConfig& memory = config.gpu.memory;
    require_within("max_memory_mb", memory.max_memory_mb.value_or(1), 1, most_mb);
    require_within("pool_size_mb", memory.pool_size_mb, 0, most_mb);
    const std::int64_t threads = config.gpu.threads_per_block;
    require(threads >= 32 && threads <= 1024 && threads % 32 == 0,
            "threads_per_block (",
            threads,
            ") must be a multiple of 32, up to 1024");
    require_within("tile_size", config.fft.tile_size, 1, 1 << 20);
    require_within("batch_size", config.fft.batch_size, 1, 1024);
    require_within("max_streams", config.scheduler.max_streams, 1, 64);
}

void validate_scheduling(const MultiGPUConfig& config)
{
    require_not_negative("max_devices", config.max_devices);
    require_not_negative("min_signal_size", config.min_signal_size);
    require_within("max_tasks", config.scheduler.max_tasks, 1, 1024);
    require(config.device_timeout_ms > 0,
            "device_timeout_ms (",
            config.device_timeout_ms,
            ") must be 1 or more");

    const std::vector<double>& ratios = config.manual_ratios;
    for (const double ratio : ratios) {
        require(std::isfinite(ratio) && ratio >= 0,
                "manual_ratios holds ",
                ratio,
                ": each must be a finite number, 0 or more");
    }
    require(ratios.empty() || *std::max_element(ratios.begin(), ratios.end()) > 0,
            "manual_ratios are all zero: at least one must be above 0");

    std::vector<std::int64_t> ids = config.device_ids;
    std::sort(ids.begin(), ids.end());
    for (std::size_t index = 1; index < ids.size(); ++index) {
        require(ids[index] != ids[index - 1],
                "device_ids holds ",
                ids[index],
                " twice: each device may be named once");
    }
}

} // namespace

std::string_view to_string(Algorithm algorithm)
{
    return name_of<Algorithm, 4>(
        algorithm, "algorithm", { "auto", "sublinear", "pruned", "dense" });
}

std::string_view to_string(Backend backend)
{
    return name_of<Backend, 3>(backend, "backend", { "auto", "cuda", "cpu" });
}

std::string_view to_string(Normalization normalization)
{
    return name_of<Normalization, 4>(
        normalization, "normalization", { "none", "backward", "forward", "ortho" });
}

std::string_view to_string(Distribution distribution)
{
    return name_of<Distribution, 5>(
        distribution,
        "distribution",
        { "equal", "memory_based", "compute_based", "manual", "adaptive" });
}

std::string_view to_string(Strategy strategy)
{
    return name_of<Strategy, 2>(strategy, "strategy", { "interleave", "sequential" });
}

void validate(const MultiGPUConfig& config)
{
    const SparseFFTConfig& targets = config.base_config;
    require_within("sparsity", targets.sparsity, 1, max_sparsity);
    require(std::isfinite(targets.min_snr_db),
            "min_snr_db (",
            targets.min_snr_db,
            ") must be a finite number");
    require_not_negative("min_burst", targets.min_burst);
    require(std::isfinite(targets.max_drift_bins) && targets.max_drift_bins >= 0,
            "max_drift_bins (",
            targets.max_drift_bins,
            ") must be a finite number, 0 or more");
    require(std::isfinite(targets.dynamic_range_db) && targets.dynamic_range_db > 0,
            "dynamic_range_db (",
            targets.dynamic_range_db,
            ") must be a finite number above 0");
    require_not_negative("chunk_overlap", config.chunk_overlap);
    validate_scheduling(config);
    validate_gpu_options(config);
    // A value cast from a stray integer has no name.
    to_string(targets.algorithm);
    to_string(config.gpu.backend);
    to_string(config.fft.normalization);
    to_string(config.distribution);
    to_string(config.scheduler.strategy);
}

void validate(const MultiGPUConfig& config, std::int64_t fft_size)
{
    validate(config);
    require_within("fft_size", fft_size, min_fft_size, max_fft_size);
    require(config.chunk_overlap < fft_size,
            "chunk_overlap (",
            config.chunk_overlap,
            ") must be smaller than fft_size (",
            fft_size,
            ")");
}

} // namespace gr::sparsefft
