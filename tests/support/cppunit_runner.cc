// SPDX-License-Identifier: GPL-3.0-or-later
#include "support/testing.h"

#include <cppunit/Asserter.h>
#include <cppunit/BriefTestProgressListener.h>
#include <cppunit/TestCase.h>
#include <cppunit/TestResult.h>
#include <cppunit/ui/text/TestRunner.h>

namespace gr::sparsefft::test {
namespace {

class Case : public CppUnit::TestCase
{
public:
    explicit Case(test::Test test) : TestCase(test.name), d_body(test.body) {}

    void runTest() override
    {
        try {
            d_body();
        } catch (const Failure& failure) {
            CppUnit::Asserter::fail(failure.what());
        }
    }

private:
    void (*d_body)();
};

} // namespace

bool run_tests(const std::vector<Test>& tests)
{
    CppUnit::TextUi::TestRunner runner;
    CppUnit::BriefTestProgressListener progress;
    runner.eventManager().addListener(&progress);
    for (const Test& test : tests) {
        runner.addTest(new Case(test));
    }
    return runner.run("", false, true, false);
}

} // namespace gr::sparsefft::test
