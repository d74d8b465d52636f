// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/device.h"

#include <memory>
#include <vector>

namespace gr::sparsefft::cpu {

// One device for each core that the process may run on. A device starts its thread when
// it is first given a batch.
std::vector<std::shared_ptr<Device>> make_devices();

} // namespace gr::sparsefft::cpu
