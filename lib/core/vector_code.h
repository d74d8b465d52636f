// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstddef>
#include <type_traits>

// All vector code stands in vectorised(), which compiles it for each instruction set and
// runs the widest that the processor has. It is a plain loop, or is written in Vectors:
//
//     vectorised([=] {
//         for (int index = 0; index < count; ++index) {
//             sums[index] += weight * row[index];
//         }
//     });
//
// Capture numbers by value, or each store may change them as far as the compiler knows.

// For what such code calls, which takes on the instruction set only if it is inlined.
#define SPARSEFFT_INLINE __attribute__((always_inline)) inline
#define SPARSEFFT_UNROLLED _Pragma("GCC unroll 16")

// Promises that no turn of the next loop reads what another writes.
#ifdef __clang__
#define SPARSEFFT_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define SPARSEFFT_INDEPENDENT _Pragma("GCC ivdep")
#endif

namespace gr::sparsefft {

#ifdef __CUDACC__

// A GPU's threads are its lanes.
template <class Work>
__device__ __forceinline__ auto vectorised(Work work)
{
    return work();
}

#else

namespace detail {

extern std::size_t lanes_in_use;

template <class Element, std::size_t Count>
struct VectorOf {
    // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from a dependent alias
    typedef Element Type __attribute__((vector_size(sizeof(Element) * Count)));
};

// The copy of `work` lets its captures live in registers. Were this always_inline, GCC
// would flatten it before `work` is ready to be inlined.
template <std::size_t Lanes, class Work>
__attribute__((flatten)) auto run_inlined(Work work)
{
    if constexpr (std::is_invocable_v<Work>) {
        return work();
    } else {
        return work(std::integral_constant<std::size_t, Lanes>());
    }
}

template <class Work>
__attribute__((flatten, noinline)) auto run_baseline(const Work& work)
{
    return run_inlined<4>(work);
}

#ifdef __x86_64__
template <class Work>
__attribute__((flatten, noinline, target("avx2,fma,bmi2"))) auto
run_avx2(const Work& work)
{
    return run_inlined<8>(work);
}

template <class Work>
__attribute__((flatten, noinline, target("avx512bw,avx512dq,avx512vl,fma,bmi2"))) auto
run_avx512(const Work& work)
{
    return run_inlined<16>(work);
}
#endif

} // namespace detail

// GCC's and Clang's own vector type, with the arithmetic of its elements.
template <class Element, std::size_t Count>
using Vector = typename detail::VectorOf<Element, Count>::Type;

// The floats in a vector register: 16 with AVX-512, 8 with AVX2, and 4 with SSE2 or NEON.
inline std::size_t vector_lanes() { return detail::lanes_in_use; }

// Lets a test run the code for lesser processors. No vector code may be running.
void limit_vector_lanes(std::size_t most);

// Returns work(), compiled for `lanes`, which is at most vector_lanes(). If `work` takes
// an argument, that is the number of lanes as a constant.
template <class Work>
SPARSEFFT_INLINE auto vectorised([[maybe_unused]] std::size_t lanes, const Work& work)
{
#ifdef __x86_64__
    if (lanes >= 16) {
        return detail::run_avx512(work);
    }
    if (lanes >= 8) {
        return detail::run_avx2(work);
    }
#endif
    return detail::run_baseline(work);
}

template <class Work>
SPARSEFFT_INLINE auto vectorised(const Work& work)
{
    return vectorised(vector_lanes(), work);
}

#endif

} // namespace gr::sparsefft
