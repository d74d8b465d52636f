// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cuda_runtime_api.h>

#include <cmath>
#include <functional>

// What nvcc gives a kernel. One block runs at a time, so shared memory can be static.

// NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's.
#define __global__
#define __device__
#define __grid_constant__
#define __launch_bounds__(...)
#define __shared__ static

struct dim3 {
    dim3(unsigned its_x = 1, unsigned its_y = 1) : x(its_x), y(its_y) {}
    unsigned x;
    unsigned y;
};

extern dim3 gridDim;
extern dim3 blockDim;
extern dim3 blockIdx;
extern dim3 threadIdx;

void __syncthreads();
void __syncwarp();
// As coarse as NVIDIA says that it may be. The C library has a function of that name too.
#define __sincosf fast_sincosf
void fast_sincosf(float angle, float* sine, float* cosine);

inline int __clz(int value)
{
    return value == 0 ? 32 : __builtin_clz(static_cast<unsigned>(value));
}

inline unsigned __brev(unsigned value)
{
    unsigned reversed = 0;
    for (int bit = 0; bit < 32; ++bit, value >>= 1U) {
        reversed = (reversed << 1U) | (value & 1U);
    }
    return reversed;
}
// NOLINTEND(bugprone-reserved-identifier)

inline void sincospi(double half_turns, double* sine, double* cosine)
{
    *sine = std::sin(M_PI * half_turns);
    *cosine = std::cos(M_PI * half_turns);
}

inline void sincospif(float half_turns, float* sine, float* cosine)
{
    *sine = static_cast<float>(std::sin(M_PI * half_turns));
    *cosine = static_cast<float>(std::cos(M_PI * half_turns));
}

inline unsigned atomicAdd(unsigned* total, unsigned term)
{
    *total += term;
    return *total - term;
}

cudaError_t queue_kernel(std::function<void()> thread,
                         dim3 blocks,
                         dim3 threads,
                         cudaStream_t stream);

// As on a GPU, the argument is copied when the launch is queued.
template <class Argument>
cudaError_t cudaLaunchKernel(void (*kernel)(Argument),
                             dim3 blocks,
                             dim3 threads,
                             void** arguments,
                             std::size_t shared_bytes,
                             cudaStream_t stream)
{
    if (shared_bytes != 0) {
        return cudaErrorInvalidValue;
    }
    return queue_kernel(
        [kernel, argument = *static_cast<Argument*>(arguments[0])] { kernel(argument); },
        blocks,
        threads,
        stream);
}
