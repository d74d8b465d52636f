// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/tiles.h"

#include "core/buffer.h"
#include "core/vector_code.h"
#include "cpu/lanes.h"

#include <cmath>

namespace gr::sparsefft {
namespace {

int rounded_up(int count, int step) { return (count + step - 1) / step * step; }

} // namespace

Tiles::Tiles(int rows, int width)
    : d_rows(rows), d_width(width), d_stride(rounded_up(width, overrun) + overrun / 2)
{
    const std::size_t size = rounded_up(rows, batch_rows) * d_stride + overrun;
    std::size_t room = size * sizeof(float) + cache_line_bytes;
    d_storage.reset(new float[room / sizeof(float)]);
    void* start = d_storage.get();
    d_values = static_cast<float*>(
        std::align(cache_line_bytes, size * sizeof(float), start, room));
    vectorised([=, first = d_values, stride = d_stride](auto lanes) {
        using Lanes = cpu::Lanes<lanes()>;
        const auto beyond = Vector<float, lanes()>{} - HUGE_VALF;
        for (int index = 0; index < rows; ++index) {
            for (std::ptrdiff_t column = width / lanes() * lanes(); column < stride;
                 column += lanes()) {
                Lanes::store(beyond, first + index * stride + column);
            }
        }
        for (std::size_t place = rows * stride; place < size; place += lanes()) {
            Lanes::store(beyond, first + place);
        }
    });
}

void Tiles::fill(Span rows, Span columns, float value)
{
    rows = rows.within({ 0, d_rows });
    columns = columns.within({ 0, d_width });
    vectorised([=, origin = row(0), stride = d_stride](auto size) {
        using Lanes = cpu::Lanes<size()>;
        constexpr int lanes = size();
        for (int first = columns.first / lanes * lanes; first < columns.end;
             first += lanes) {
            Vector<int, size()> numbers{};
            for (int lane = 0; lane < lanes; ++lane) {
                numbers[lane] = lane;
            }
            const auto past_first =
                Vector<unsigned, size()>(numbers + (first - columns.first));
            const auto count = static_cast<unsigned>(std::max(columns.size(), 0));
            for (int index = rows.first; index < rows.end; ++index) {
                float* place = origin + index * stride + first;
                Lanes::store(past_first < count ? value : Lanes::load(place), place);
            }
        }
    });
}

} // namespace gr::sparsefft
