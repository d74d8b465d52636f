// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/device.h"
#include "schedule/performance_history.h"

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace gr::sparsefft {

// A device is dealt work only while none of an earlier rank can take it. A GPU `on_merit`
// is dealt none, and takes from the cores what it is measured to do sooner.
enum class Rank { sharing, without_share, spare, on_merit };

// Whether the options leave it to measured speed how cores and GPUs share the work: they
// fix no bits, and name no devices or shares.
bool shares_by_speed(const MultiGPUConfig& config);

// For each member of a device set, whether it is among some.
using Choice = std::vector<char>;

// An engine's devices, and the share that its options give each. It never changes.
class DeviceSet
{
public:
    struct Member {
        std::shared_ptr<Device> device;
        Rank rank;
        // Its share before anything is measured, in no particular unit.
        double weight;
        DeviceTimes* times;

        const DeviceTraits& traits() const { return device->traits(); }
        bool is_sound() const { return device->health()->is_sound(); }
        // It is late, and will be sound again once it answers.
        bool may_return() const
        {
            return traits().recovers && device->health()->condition() == Condition::hung;
        }
    };

    // The spare cores take over after the last selected device. Under shares_by_speed(),
    // the leading devices that are slow to start are on merit, unless all are. They are
    // tested when first needed. Throws std::invalid_argument unless `manual_ratios` suits
    // the selection.
    DeviceSet(
        const MultiGPUConfig& config,
        const Devices& selected,
        const Devices& spare_cores = {},
        std::shared_ptr<PerformanceHistory> history =
            std::make_shared<PerformanceHistory>(),
        std::function<void(Device&)> self_test = [](Device& /*device*/) {});

    const MultiGPUConfig& config() const { return d_config; }
    std::size_t size() const { return d_members.size(); }
    const Member& operator[](std::size_t index) const { return d_members[index]; }
    Devices selected() const;
    // How many members are on merit. They are the first.
    std::size_t on_merit() const { return d_on_merit; }
    // It can take minutes.
    void self_test(std::size_t index) const { d_self_test(*d_members[index].device); }

    // Sets every member's share. Those of the chosen add up to 1, and the rest are 0.
    void share_out(const Choice& chosen, std::vector<double>& shares) const;

    // Whether any other member that can be dealt work is sound.
    bool has_substitute(std::size_t index) const;
    bool may_any_return() const;
    // Takes a device out of service, for every engine, and tells the user once.
    void
    set_aside(std::size_t index, Condition condition, const std::string& cause) const;

private:
    MultiGPUConfig d_config;
    std::shared_ptr<PerformanceHistory> d_history;
    std::vector<Member> d_members;
    std::size_t d_on_merit = 0;
    std::function<void(Device&)> d_self_test;
};

} // namespace gr::sparsefft
