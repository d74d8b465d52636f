// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cmath>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

// Tests are plain functions. CppUnit runs them, except where only the CUDA Toolkit is at
// hand.
namespace gr::sparsefft::test {

struct Test {
    const char* name;
    void (*body)();
};

std::vector<Test>& all_tests();
// Returns whether all passed.
bool run_tests(const std::vector<Test>& tests);

struct Failure : std::logic_error {
    using std::logic_error::logic_error;
};

void check(bool holds, const char* file, int line, const std::string& what);
void check_near(double actual,
                double expected,
                double tolerance,
                const char* file,
                int line,
                const char* name);

void check_count(
    long long actual, long long expected, const char* file, int line, const char* name);

// Whether `action` throws an `Error` whose message holds `words`.
template <class Error = std::invalid_argument, class Action>
bool is_refused(const std::string& words, Action action)
{
    try {
        action();
    } catch (const Error& error) {
        return std::string(error.what()).find(words) != std::string::npos;
    }
    return false;
}

} // namespace gr::sparsefft::test

#define TEST(name)                                         \
    void name();                                           \
    [[maybe_unused]] const bool name##_is_listed =         \
        (all_tests().push_back({ #name, &(name) }), true); \
    void name()

#define CHECK(...) check(static_cast<bool>(__VA_ARGS__), __FILE__, __LINE__, #__VA_ARGS__)
#define CHECK_NEAR(actual, expected, tolerance) \
    check_near(static_cast<double>(actual),     \
               static_cast<double>(expected),   \
               tolerance,                       \
               __FILE__,                        \
               __LINE__,                        \
               #actual)
#define CHECK_COUNT(actual, expected)             \
    check_count(static_cast<long long>(actual),   \
                static_cast<long long>(expected), \
                __FILE__,                         \
                __LINE__,                         \
                #actual)
