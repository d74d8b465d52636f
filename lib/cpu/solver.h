// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/device.h"
#include "algorithm/plan.h"

#include <memory>

namespace gr::sparsefft::cpu {

// Takes a chunk through every stage on the calling thread, one chunk at a time.
class Solver : public Workspace
{
public:
    virtual void solve(Task& task) = 0;
};

std::unique_ptr<Solver> make_solver(const Plan& plan);

} // namespace gr::sparsefft::cpu
