// SPDX-License-Identifier: GPL-3.0-or-later
#include "support/testing.h"

#include "core/message.h"
#include "core/vector_code.h"
#include "engine/gpu_plugin.h"
#include "support/scene.h"

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <optional>

namespace gr::sparsefft::test {

std::vector<Test>& all_tests()
{
    static std::vector<Test> tests;
    return tests;
}

void check(bool holds, const char* file, int line, const std::string& what)
{
    if (!holds) {
        throw Failure(message(file, ":", line, ": ", what));
    }
}

void check_near(double actual,
                double expected,
                double tolerance,
                const char* file,
                int line,
                const char* name)
{
    if (!(std::abs(actual - expected) <= tolerance)) {
        check(false,
              file,
              line,
              message(name, " is ", actual, ", not ", expected, " within ", tolerance));
    }
}

void check_count(
    long long actual, long long expected, const char* file, int line, const char* name)
{
    if (actual != expected) {
        check(false, file, line, message(name, " is ", actual, ", not ", expected));
    }
}

} // namespace gr::sparsefft::test

// Runs every test, or those that the arguments name.
int main(int argc, char** argv)
{
    using namespace gr::sparsefft;

    if (const char* wanted = std::getenv("SPARSEFFT_TEST_LANES")) {
        const std::size_t lanes = std::stoul(wanted);
        limit_vector_lanes(lanes);
        if (vector_lanes() < lanes) {
            std::cout << "Skipped: this processor has only " << vector_lanes()
                      << " lanes.\n";
            return 77;
        }
    }

    // It keeps the devices, so that they are tested once and not for each engine.
    std::optional<MultiGPUSparseFFT> keeper;
    if (test::tested_backend() == Backend::cuda) {
        if (const char* workers = std::getenv("SPARSEFFT_TEST_WORKERS")) {
            gpu_search().workers_per_card = std::stoi(workers);
        }
        keeper.emplace();
        if (const int status = test::check_for_gpu(*keeper); status != 0) {
            return status;
        }
    }

    std::vector<test::Test> chosen;
    for (const test::Test& test : test::all_tests()) {
        if (argc == 1 || std::count(argv + 1, argv + argc, std::string(test.name)) > 0) {
            chosen.push_back(test);
        }
    }
    return !chosen.empty() && test::run_tests(chosen) ? 0 : 1;
}
