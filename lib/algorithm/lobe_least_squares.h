// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/window.h"

#include <array>

namespace gr::sparsefft {

// The window throws away a chunk's ends, which say most of a line's frequency: three bins
// give nearly three times the least possible error. Neighbouring bins share most of their
// noise, so generalised least squares on seven halves it.
class LobeLeastSquares
{
public:
    static constexpr int reach = 3;
    static constexpr int count = 2 * reach + 1;
    // In bins, at a bin's SNR of 1, under any of the windows.
    static constexpr double standard_error = 0.42;

    LobeLeastSquares() = default;
    explicit LobeLeastSquares(const FrameWindow& window);

    // A better position for a lone line in white noise. error(step) is what the line
    // leaves so far from its nearest bin, over its amplitude: the real part, without the
    // bin's sign.
    template <class Error>
    SPARSEFFT_PORTABLE double refined(double position, Error error) const
    {
        constexpr double longest_step = 0.25;
        const auto offset =
            static_cast<float>(position - static_cast<double>(nearest_channel(position)));
        float move = 0;
        for (int bin = 0; bin < count; ++bin) {
            const std::array<float, 3>& terms = d_weights[bin];
            move += (terms[0] + offset * (terms[1] + offset * terms[2])) *
                    static_cast<float>(error(bin - reach));
        }
        return position + clamped<double>(move, -longest_step, longest_step);
    }

private:
    // Each bin's, as a parabola in the line's offset from its nearest bin.
    std::array<std::array<float, 3>, count> d_weights{};
};

} // namespace gr::sparsefft
