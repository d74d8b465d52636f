// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace gr::sparsefft {

// What the receiver made, and was never on the air.
enum class Artefact { none, dc, image, overload };

inline constexpr std::array<std::string_view, 4> artefact_names{
    "", "dc", "image", "overload"
};

inline std::string_view to_string(Artefact artefact)
{
    return artefact_names[static_cast<std::size_t>(artefact)];
}

} // namespace gr::sparsefft
