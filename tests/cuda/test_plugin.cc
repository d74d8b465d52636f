// SPDX-License-Identifier: GPL-3.0-or-later
#include "engine/gpu_plugin.h"
#include "support/testing.h"

namespace gr::sparsefft::test {
namespace {

TEST(the_real_plugin_loads_and_answers_with_or_without_a_driver)
{
    set_gpu_plugin(PLUGIN_PATH);
    const GpuDiscovery found = find_gpus();
    CHECK(!found.devices.empty() || found.problems.at(0).find("CUDA finds no GPU") == 0);
}

TEST(a_plugin_that_does_not_load_is_a_problem_that_names_it)
{
    set_gpu_plugin(PLUGIN_PATH ".gone");
    CHECK(find_gpus().problems.at(0).find(".gone") != std::string::npos);
}

} // namespace
} // namespace gr::sparsefft::test
