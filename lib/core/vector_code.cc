// SPDX-License-Identifier: GPL-3.0-or-later
#include "core/vector_code.h"

#include <algorithm>

namespace gr::sparsefft {
namespace {

std::size_t supported_lanes() noexcept
{
#ifdef __x86_64__
    // This may run before the constructor that would do it.
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi2")) {
        const bool has_avx512 = __builtin_cpu_supports("avx512bw") &&
                                __builtin_cpu_supports("avx512dq") &&
                                __builtin_cpu_supports("avx512vl");
        return has_avx512 ? 16 : 8;
    }
#endif
    return 4;
}

} // namespace

std::size_t detail::lanes_in_use = supported_lanes();

void limit_vector_lanes(std::size_t most)
{
    detail::lanes_in_use = std::min(most, supported_lanes());
}

} // namespace gr::sparsefft
