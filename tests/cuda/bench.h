// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "stand_in/stand_in.h"
#include "support/scene.h"
#include "support/testing.h"

#include <iostream>
#include <sstream>

namespace gr::sparsefft::test {

// A stand-in machine for one test, and what the engine warns of meanwhile.
class Bench
{
public:
    explicit Bench(const stand_in::Machine& machine = {})
        : d_stderr(std::cerr.rdbuf(d_warnings.rdbuf()))
    {
        stand_in::set_machine(machine);
    }
    Bench(const Bench&) = delete;
    Bench& operator=(const Bench&) = delete;
    ~Bench() { std::cerr.rdbuf(d_stderr); }

    std::string warnings() const { return d_warnings.str(); }

private:
    std::ostringstream d_warnings;
    std::streambuf* d_stderr;
};

inline MultiGPUConfig gpu_config()
{
    MultiGPUConfig config;
    config.gpu.backend = Backend::cuda;
    config.gpu.random_seed = 1;
    return config;
}

inline bool holds(const std::string& text, const std::string& words)
{
    return text.find(words) != std::string::npos;
}

} // namespace gr::sparsefft::test
