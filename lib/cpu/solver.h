// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/device.h"
#include "algorithm/plan.h"

#include <memory>

namespace gr::sparsefft::cpu {

// Does one task at a time, on the calling thread.
class Solver : public Workspace
{
public:
    // The first samples of `next`, unless that is null, are fetched from memory
    // meanwhile.
    virtual void solve(Task& task, const Task* next) = 0;
};

std::unique_ptr<Solver> make_solver(const Plan& plan);

} // namespace gr::sparsefft::cpu
