// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cppunit/TestCase.h>
#include <cppunit/extensions/HelperMacros.h>

#include <stdexcept>
#include <string>

namespace gr::sparsefft::test {

// Makes a function a CppUnit test, without a fixture class around it.
class Registration : public CppUnit::TestFactory
{
public:
    Registration(const char* name, void (*body)()) : d_name(name), d_body(body)
    {
        CppUnit::TestFactoryRegistry::getRegistry().registerFactory(this);
    }

    CppUnit::Test* makeTest() override { return new Case(d_name, d_body); }

private:
    struct Case : CppUnit::TestCase {
        Case(const char* name, void (*its_body)()) : TestCase(name), body(its_body) {}
        void runTest() override { body(); }
        void (*body)();
    };

    const char* d_name;
    void (*d_body)();
};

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

#define TEST(name)                                                           \
    void name();                                                             \
    ::gr::sparsefft::test::Registration name##_registration(#name, &(name)); \
    void name()

#define CHECK(condition) CPPUNIT_ASSERT(condition)
#define CHECK_COUNT(actual, expected) \
    CPPUNIT_ASSERT_EQUAL(static_cast<long long>(expected), static_cast<long long>(actual))
#define CHECK_NEAR(actual, expected, tolerance) \
    CPPUNIT_ASSERT_DOUBLES_EQUAL(expected, actual, tolerance)
