// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/fork.h"

#include <map>
#include <memory>
#include <mutex>
#include <tuple>

namespace gr::sparsefft::cpu {

// One T for each set of constructor arguments, for as long as anyone holds it. All cores
// thus run the same FFT plan, and a large table exists once.
template <class T, class... Arguments>
std::shared_ptr<const T> shared(Arguments... arguments)
{
    const std::lock_guard lock(process_mutex(ProcessLock::shared_tables));
    // Never destroyed, since a thread may still be at work when the program ends.
    static auto& entries =
        *new std::map<std::tuple<Arguments...>, std::weak_ptr<const T>>;
    for (auto entry = entries.begin(); entry != entries.end();) {
        entry = entry->second.expired() ? entries.erase(entry) : std::next(entry);
    }
    auto& entry = entries[{ arguments... }];
    auto value = entry.lock();
    if (!value) {
        value = std::make_shared<const T>(arguments...);
        entry = value;
    }
    return value;
}

} // namespace gr::sparsefft::cpu
