// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/sparsefft/engine/config.h>
#include <gnuradio/sparsefft/engine/device_info.h>
#include <gnuradio/sparsefft/engine/result.h>
#include <gnuradio/sparsefft/engine/samples.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace gr::sparsefft {

class Context;
class Transformer;
template <class T>
class PerProcess;

/*!
 * \brief Finds the spectral lines and bands of signals, on the selected devices.
 *
 * Successive transforms count as chunks 0, 1, 2, ... for the sampling pattern. The plan
 * for the latest length, type and place of the samples is kept. Every method is
 * thread-safe, and transforms on one engine take turns.
 *
 * A bad option or input throws std::invalid_argument, and a missing back end or the
 * failure of the last device std::runtime_error.
 */
class MultiGPUSparseFFT
{
public:
    explicit MultiGPUSparseFFT(const MultiGPUConfig& config = {});
    MultiGPUSparseFFT(MultiGPUSparseFFT&&) noexcept;
    MultiGPUSparseFFT& operator=(MultiGPUSparseFFT&&) noexcept;
    ~MultiGPUSparseFFT();

    const MultiGPUConfig& config() const;

    //! Finds and selects devices. Whatever needs them calls it if nobody has.
    void initialize();
    //! The next three test the GPUs that they report on, and so make CUDA contexts there.
    std::vector<GPUDeviceInfo> get_devices() const;
    std::vector<GPUDeviceInfo> get_selected_devices() const;
    //! Why there is no GPU, or why one is left out. Empty if all is well.
    std::vector<std::string> get_gpu_problems() const;
    PerformanceStats get_performance_stats() const;
    void reset_performance_history();

    //! The plan for signals of this length, without running it.
    PlanSummary plan(std::size_t fft_size, SampleType type = SampleType::complex64) const;

    SparseFFTResult sparse_fft(SampleView samples);
    //! Reuses the storage of `result`, so that a loop allocates nothing.
    void sparse_fft(SampleView samples, SparseFFTResult& result);
    SparseFFTResult sparse_fft(SampleReader& reader);

    //! Transforms consecutive rows of `row_size` samples on all selected devices.
    std::vector<SparseFFTResult> sparse_fft_batch(SampleView rows, std::size_t row_size);

    //! The same for samples on a selected GPU, which does all the work. Nothing is
    //! uploaded, and the caller's current GPU stays as it is.
    SparseFFTResult sparse_fft(GpuSamples samples);
    void sparse_fft(GpuSamples samples, SparseFFTResult& result);
    std::vector<SparseFFTResult> sparse_fft_batch(GpuSamples rows, std::size_t row_size);

    //! These call `on_progress` in the caller's thread as rows finish. What it throws
    //! ends the batch. It must not start a transform on this engine.
    std::vector<SparseFFTResult> sparse_fft_batch(
        SampleView rows, std::size_t row_size, const std::function<void()>& on_progress);
    std::vector<SparseFFTResult> sparse_fft_batch(
        GpuSamples rows, std::size_t row_size, const std::function<void()>& on_progress);

private:
    friend class ChunkStream;

    Transformer& transformer();

    std::shared_ptr<Context> d_context;
    std::unique_ptr<PerProcess<Transformer>> d_transformer;
};

} // namespace gr::sparsefft
