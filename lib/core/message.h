// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <iostream>
#include <sstream>
#include <stdexcept>
#include <string>

namespace gr::sparsefft {

template <class... Parts>
std::string message(const Parts&... parts)
{
    std::ostringstream text;
    (text << ... << parts);
    return text.str();
}

// For what has no caller to throw to. The engine knows nothing of GNU Radio's logger.
template <class... Parts>
void warn(const Parts&... parts)
{
    std::cerr << message("gr-sparsefft: warning: ", parts..., "\n");
}

// Refuses a bad option or input. The message is only put together on failure.
template <class... Parts>
void require(bool holds, const Parts&... parts)
{
    if (!holds) {
        throw std::invalid_argument(message(parts...));
    }
}

} // namespace gr::sparsefft
