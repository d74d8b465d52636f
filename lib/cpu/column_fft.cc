// SPDX-License-Identifier: GPL-3.0-or-later
#include "cpu/column_fft.h"

namespace gr::sparsefft::cpu {

ColumnFft::ColumnFft(std::size_t rows) : d_places(rows)
{
    std::size_t length = rows;
    do {
        auto& twiddles = d_twiddles.emplace_back(length);
        for (std::size_t index = 0; index < length; ++index) {
            twiddles[index] = twiddle(index / radix * (index % radix), length);
        }
        length /= radix;
    } while (length > most_leaf_rows);

    for (std::size_t output = 0; output < rows; ++output) {
        std::size_t place = 0;
        std::size_t rest = output;
        for (const auto& twiddles : d_twiddles) {
            place += rest % radix * (twiddles.size() / radix);
            rest /= radix;
        }
        d_places[output] = static_cast<std::uint32_t>(place + rest);
    }
}

} // namespace gr::sparsefft::cpu
