// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/device.h"

#include <memory>

namespace gr::sparsefft {

// Has a device solve a small known signal, with both kinds of fitter. Throws
// std::runtime_error if it fails or answers wrongly.
void self_test(const std::shared_ptr<Device>& device);

} // namespace gr::sparsefft
