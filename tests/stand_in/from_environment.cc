// SPDX-License-Identifier: GPL-3.0-or-later
#include "stand_in/stand_in.h"

#include <cstdlib>
#include <string>

// Puts a program that knows nothing of the stand-in onto it.
namespace {

stand_in::Machine machine_from_environment()
{
    const char* gpus = std::getenv("STAND_IN_GPUS");
    stand_in::Machine machine;
    machine.gpus = gpus != nullptr ? std::stoi(gpus) : 1;
    machine.reversed = std::getenv("STAND_IN_REVERSED") != nullptr;
    return machine;
}

const bool is_set = (stand_in::set_machine(machine_from_environment()), true);

} // namespace
