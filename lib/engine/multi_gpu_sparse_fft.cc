// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/sparsefft/engine/multi_gpu_sparse_fft.h>

#include "algorithm/planner.h"
#include "engine/context.h"
#include "engine/transformer.h"

namespace gr::sparsefft {

MultiGPUSparseFFT::MultiGPUSparseFFT(const MultiGPUConfig& config)
    : d_context(std::make_shared<Context>(config)),
      d_transformer(std::make_unique<PerProcess<Transformer>>(
          std::make_unique<Transformer>(d_context)))
{
}

MultiGPUSparseFFT::MultiGPUSparseFFT(MultiGPUSparseFFT&&) noexcept = default;
MultiGPUSparseFFT& MultiGPUSparseFFT::operator=(MultiGPUSparseFFT&&) noexcept = default;
MultiGPUSparseFFT::~MultiGPUSparseFFT() = default;

Transformer& MultiGPUSparseFFT::transformer()
{
    return d_transformer->get([this](const Transformer& parents) {
        return std::make_unique<Transformer>(d_context, parents.next_chunk());
    });
}

const MultiGPUConfig& MultiGPUSparseFFT::config() const { return d_context->config(); }

void MultiGPUSparseFFT::initialize() { d_context->device_set(); }

std::vector<GPUDeviceInfo> MultiGPUSparseFFT::get_devices() const
{
    return describe(d_context->pool()->all());
}

std::vector<std::string> MultiGPUSparseFFT::get_gpu_problems() const
{
    return d_context->pool()->gpu_problems();
}

std::vector<GPUDeviceInfo> MultiGPUSparseFFT::get_selected_devices() const
{
    return describe(d_context->device_set()->selected());
}

PerformanceStats MultiGPUSparseFFT::get_performance_stats() const
{
    return d_context->history().stats();
}

void MultiGPUSparseFFT::reset_performance_history() { d_context->history().reset(); }

PlanSummary MultiGPUSparseFFT::plan(std::size_t fft_size, SampleType type) const
{
    validate_length(fft_size);
    return make_plan(config(), fft_size, type);
}

SparseFFTResult MultiGPUSparseFFT::sparse_fft(SampleView samples)
{
    SparseFFTResult result;
    sparse_fft(samples, result);
    return result;
}

void MultiGPUSparseFFT::sparse_fft(SampleView samples, SparseFFTResult& result)
{
    transformer().transform(samples, result);
}

SparseFFTResult MultiGPUSparseFFT::sparse_fft(SampleReader& reader)
{
    SparseFFTResult result;
    transformer().transform_read(reader, result);
    return result;
}

std::vector<SparseFFTResult> MultiGPUSparseFFT::sparse_fft_batch(SampleView rows,
                                                                 std::size_t row_size)
{
    return sparse_fft_batch(rows, row_size, [] {});
}

SparseFFTResult MultiGPUSparseFFT::sparse_fft(GpuSamples samples)
{
    SparseFFTResult result;
    sparse_fft(samples, result);
    return result;
}

void MultiGPUSparseFFT::sparse_fft(GpuSamples samples, SparseFFTResult& result)
{
    transformer().transform(samples, result);
}

std::vector<SparseFFTResult> MultiGPUSparseFFT::sparse_fft_batch(GpuSamples rows,
                                                                 std::size_t row_size)
{
    return sparse_fft_batch(rows, row_size, [] {});
}

std::vector<SparseFFTResult> MultiGPUSparseFFT::sparse_fft_batch(
    SampleView rows, std::size_t row_size, const std::function<void()>& on_progress)
{
    return transformer().transform_rows(rows, row_size, on_progress);
}

std::vector<SparseFFTResult> MultiGPUSparseFFT::sparse_fft_batch(
    GpuSamples rows, std::size_t row_size, const std::function<void()>& on_progress)
{
    return transformer().transform_rows(rows, row_size, on_progress);
}

} // namespace gr::sparsefft
