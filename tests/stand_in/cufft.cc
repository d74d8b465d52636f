// SPDX-License-Identifier: GPL-3.0-or-later
#include "stand_in/state.h"

#include <gnuradio/sparsefft/engine/planner_mutex.h>

#include <cufft.h>
#include <fftw3.h>

#include <algorithm>
#include <cstdint>
#include <vector>

using namespace stand_in;

namespace {

struct FftPlan {
    int gpu = 0;
    bool allocates = true;
    cufftType type = CUFFT_C2C;
    std::size_t size = 0;
    std::size_t rows = 0;
    std::size_t work_bytes = 0;
    cudaStream_t stream = nullptr;
    void* work_area = nullptr;
};

std::map<cufftHandle, FftPlan> plans;
cufftHandle last_handle = 0;

// Runs `change` on a plan, which must belong to the current GPU.
template <class Change>
cufftResult with_plan(cufftHandle handle, Change change)
{
    const Call call;
    if (plans.count(handle) == 0 || plans[handle].gpu != current_gpu()) {
        return CUFFT_INVALID_PLAN;
    }
    if (call.status() != cudaSuccess) {
        return CUFFT_INTERNAL_ERROR;
    }
    return change(plans[handle]) ? CUFFT_SUCCESS : CUFFT_INVALID_VALUE;
}

// In float64 whatever the type, so that its rounding differs from the CPU back end's.
template <class Input, class Output>
void transform(const FftPlan& plan,
               const Input* input,
               Output* output,
               std::size_t columns)
{
    std::vector<std::complex<double>> row(plan.size);
    auto* data = reinterpret_cast<fftw_complex*>(row.data());
    const std::lock_guard lock(gr::sparsefft::planner_mutex());
    fftw_plan fftw = fftw_plan_dft_1d(
        static_cast<int>(plan.size), data, data, FFTW_FORWARD, FFTW_ESTIMATE);
    for (std::size_t index = 0; index < plan.rows; ++index) {
        std::copy_n(input + index * plan.size, plan.size, row.begin());
        fftw_execute(fftw);
        if (plan.gpu == state().machine.faulty_gpu) {
            std::reverse(row.begin(), row.end());
        }
        std::copy_n(row.begin(), columns, output + index * columns);
    }
    fftw_destroy_plan(fftw);
}

template <class Input, class Output>
cufftResult
execute(cufftHandle handle, cufftType type, Input* input, Output* output, int direction)
{
    return with_plan(handle, [&](const FftPlan& plan) {
        const std::size_t columns =
            std::is_same_v<Input, Output> ? plan.size : plan.size / 2 + 1;
        const auto fits = [&](const void* array, std::size_t bytes) {
            return is_on_gpu(array, bytes, plan.gpu) &&
                   reinterpret_cast<std::uintptr_t>(array) % sizeof(Output) == 0;
        };
        if (plan.type != type || direction != CUFFT_FORWARD || plan.stream == nullptr ||
            plan.stream->gpu != plan.gpu ||
            !fits(input, plan.rows * plan.size * sizeof(Input)) ||
            !fits(output, plan.rows * columns * sizeof(Output)) ||
            !(plan.allocates || fits(plan.work_area, plan.work_bytes))) {
            return false;
        }
        plan.stream->waiting.emplace_back(
            [=] { transform(plan, input, output, columns); });
        return true;
    });
}

} // namespace

cufftResult cufftCreate(cufftHandle* plan)
{
    const Call call;
    if (call.status() != cudaSuccess) {
        return CUFFT_INTERNAL_ERROR;
    }
    *plan = ++last_handle;
    plans[*plan].gpu = current_gpu();
    ++state().holdings.handles;
    ++state().counts.fft_plans;
    return CUFFT_SUCCESS;
}

cufftResult cufftDestroy(cufftHandle plan)
{
    const Call call;
    const auto entry = plans.extract(plan);
    state().holdings.handles -= entry ? 1 : 0;
    return entry && entry.mapped().gpu == current_gpu() && !call.is_doomed()
               ? CUFFT_SUCCESS
               : CUFFT_INVALID_PLAN;
}

cufftResult cufftSetAutoAllocation(cufftHandle plan, int allocates)
{
    return with_plan(plan, [&](FftPlan& made) {
        made.allocates = allocates != 0;
        return made.size == 0;
    });
}

cufftResult cufftMakePlanMany64(cufftHandle plan,
                                int rank,
                                long long* sizes,
                                long long* input_embedding,
                                long long /*input_stride*/,
                                long long /*input_distance*/,
                                long long* output_embedding,
                                long long /*output_stride*/,
                                long long /*output_distance*/,
                                cufftType type,
                                long long rows,
                                std::size_t* work_bytes)
{
    return with_plan(plan, [&](FftPlan& made) {
        made.type = type;
        made.size = static_cast<std::size_t>(sizes[0]);
        made.rows = static_cast<std::size_t>(rows);
        // As in cuFFT, short transforms need none.
        *work_bytes = made.work_bytes = made.size > 4096 ? made.rows * made.size * 8 : 0;
        return rank == 1 && input_embedding == nullptr && output_embedding == nullptr;
    });
}

cufftResult cufftSetStream(cufftHandle plan, cudaStream_t stream)
{
    return with_plan(plan,
                     [&](FftPlan& made) { return (made.stream = stream) != nullptr; });
}

cufftResult cufftSetWorkArea(cufftHandle plan, void* work_area)
{
    return with_plan(
        plan, [&](FftPlan& made) { return (made.work_area = work_area) != nullptr; });
}

cufftResult cufftExecR2C(cufftHandle plan, cufftReal* input, cufftComplex* output)
{
    return execute(plan, CUFFT_R2C, input, output, CUFFT_FORWARD);
}

cufftResult
cufftExecD2Z(cufftHandle plan, cufftDoubleReal* input, cufftDoubleComplex* output)
{
    return execute(plan, CUFFT_D2Z, input, output, CUFFT_FORWARD);
}

cufftResult
cufftExecC2C(cufftHandle plan, cufftComplex* input, cufftComplex* output, int direction)
{
    return execute(plan, CUFFT_C2C, input, output, direction);
}

cufftResult cufftExecZ2Z(cufftHandle plan,
                         cufftDoubleComplex* input,
                         cufftDoubleComplex* output,
                         int direction)
{
    return execute(plan, CUFFT_Z2Z, input, output, direction);
}
