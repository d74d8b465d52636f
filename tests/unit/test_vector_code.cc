// SPDX-License-Identifier: GPL-3.0-or-later
#include "core/vector_code.h"
#include "support/testing.h"

#include <algorithm>
#include <fstream>
#include <iterator>
#include <set>
#include <string>

namespace gr::sparsefft::test {
namespace {

std::size_t lanes_that_run()
{
    return vectorised([](auto lanes) { return lanes(); });
}

TEST(a_limit_picks_the_code_for_fewer_lanes_and_never_for_more)
{
    const std::size_t widest = vector_lanes();
    for (const std::size_t most : { 4, 8, 16, 32 }) {
        limit_vector_lanes(most);
        const std::size_t lanes = lanes_that_run();
        limit_vector_lanes(widest);
        CHECK_COUNT(lanes, std::min(most, widest));
    }
}

TEST(the_widest_instruction_set_that_linux_lists_is_chosen)
{
    std::set<std::string> listed;
#ifdef __x86_64__
    std::ifstream info("/proc/cpuinfo");
    listed.insert(std::istream_iterator<std::string>(info), {});
#endif
    const std::size_t expected = listed.count("avx512vl") != 0 ? 16
                                 : listed.count("avx2") != 0   ? 8
                                                               : 4;
    CHECK_COUNT(lanes_that_run(), expected);
}

} // namespace
} // namespace gr::sparsefft::test
