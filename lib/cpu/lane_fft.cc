// SPDX-License-Identifier: GPL-3.0-or-later
#include "cpu/lane_fft.h"

#include "core/vector_code.h"
#include "cpu/lanes.h"

#include <algorithm>

// The frame is read as rows of consecutive samples, one in each lane. First comes an FFT
// down every lane at once, which moves nothing between lanes. Then each square of rows is
// transposed, for an FFT across what were the lanes.
namespace gr::sparsefft::cpu {
namespace {

constexpr std::size_t radix = 8;
// This many rows are transformed in one step, without a table.
constexpr std::size_t most_leaf_rows = 16;

Phasor<float> twiddle(std::size_t turns, std::size_t parts)
{
    return phasor<double>(-static_cast<double>(turns) / static_cast<double>(parts))
        .as<float>();
}

} // namespace

template <std::size_t Width>
class LaneKernel
{
public:
    SPARSEFFT_INLINE LaneKernel(const LaneFft& fft, const FrameWork& work)
        : d_fft(fft),
          d_work(work),
          d_count(fft.d_rows),
          d_rows(reinterpret_cast<Row*>(work.scratch)),
          d_fetched(static_cast<const char*>(work.upcoming != nullptr ? work.upcoming
                                                                      : work.samples)),
          d_fetch_step(
              work.upcoming == nullptr ? 0 : cache_line_bytes / (work.is_real ? 2 : 1))
    {
    }

    SPARSEFFT_INLINE void run()
    {
        if (d_work.is_real) {
            read<true>();
        } else {
            read<false>();
        }
        transform_down();
        for (std::size_t first = 0; first < d_count; first += Width) {
            transform_across(first);
        }
    }

private:
    using Row = Lanes<Width>;

    // Asks for as much of the next frame as `rows` hold. The passes share that out, since
    // only a few requests can be under way at once.
    SPARSEFFT_INLINE void fetch(std::size_t rows)
    {
        SPARSEFFT_UNROLLED
        for (std::size_t line = 0; line < rows * sizeof(Row) / cache_line_bytes; ++line) {
            __builtin_prefetch(d_fetched, 0, 2);
            d_fetched += d_fetch_step;
        }
    }

    template <bool IsReal>
    SPARSEFFT_INLINE Row windowed(std::size_t row) const
    {
        const auto weights = d_work.window != nullptr
                                 ? Row::load(d_work.window + row * Width)
                                 : typename Row::Vector{} + 1;
        if constexpr (IsReal) {
            return { Row::to_lanes(weights * Row::load(d_work.samples + row * Width)),
                     typename Row::Vector{} };
        } else {
            const Row samples = Row::load_pairs(d_work.samples + 2 * row * Width);
            return { samples.re * Row::to_lanes(weights),
                     samples.im * Row::to_lanes(weights) };
        }
    }

    SPARSEFFT_INLINE static void butterfly(std::array<Row, radix>& rows,
                                           const Phasor<float>* twiddles,
                                           Row* out,
                                           std::size_t stride)
    {
        transform_rows(rows);
        out[0] = rows[0];
        SPARSEFFT_UNROLLED
        for (std::size_t index = 1; index < radix; ++index) {
            out[index * stride] = rows[index] * twiddles[index];
        }
    }

    // Is the first pass too.
    template <bool IsReal>
    SPARSEFFT_INLINE void read()
    {
        const std::size_t stride = d_count / radix;
        const Phasor<float>* twiddles = d_fft.d_pass_twiddles[0].data();
        for (std::size_t first = 0; first < stride; ++first) {
            std::array<Row, radix> rows;
            SPARSEFFT_UNROLLED
            for (std::size_t index = 0; index < radix; ++index) {
                rows[index] = windowed<IsReal>(first + index * stride);
            }
            butterfly(rows, twiddles + first * radix, d_rows + first, stride);
            fetch(radix / 4);
        }
    }

    SPARSEFFT_INLINE void
    pass(Row* run, std::size_t stride, const Phasor<float>* twiddles)
    {
        for (std::size_t first = 0; first < stride; ++first) {
            std::array<Row, radix> rows;
            SPARSEFFT_UNROLLED
            for (std::size_t index = 0; index < radix; ++index) {
                rows[index] = run[first + index * stride];
            }
            butterfly(rows, twiddles + first * radix, run + first, stride);
        }
    }

    // Depth first, so that each run of rows is finished while it is in a cache.
    SPARSEFFT_INLINE void transform_down()
    {
        const auto& tables = d_fft.d_pass_twiddles;
        const std::size_t leaf = tables.back().size() / radix;
        for (std::size_t first = 0; first < d_count; first += leaf * radix) {
            for (std::size_t level = 1; level < tables.size(); ++level) {
                if (const std::size_t length = tables[level].size();
                    (first & (length - 1)) == 0) {
                    pass(d_rows + first, length / radix, tables[level].data());
                }
            }
            leaves<most_leaf_rows>(d_rows + first, leaf);
        }
    }

    template <std::size_t Count>
    SPARSEFFT_INLINE void leaves(Row* run, std::size_t count)
    {
        if constexpr (Count > 1) {
            if (count != Count) {
                return leaves<Count / 2>(run, count);
            }
            for (Row* leaf = run; leaf != run + radix * Count; leaf += Count) {
                std::array<Row, Count> rows;
                SPARSEFFT_UNROLLED
                for (std::size_t index = 0; index < Count; ++index) {
                    rows[index] = leaf[index];
                }
                transform_rows(rows);
                SPARSEFFT_UNROLLED
                for (std::size_t index = 0; index < Count; ++index) {
                    leaf[index] = rows[index];
                }
                fetch(Count / 4);
            }
        }
    }

    SPARSEFFT_INLINE void transform_across(std::size_t first)
    {
        const auto* within = reinterpret_cast<const Row*>(d_fft.d_within_square.data());
        const std::uint32_t* places = d_fft.d_places.data() + first;
        const Phasor<float>* twiddles = d_fft.d_of_square.data() + first;

        std::array<Row, Width> square;
        SPARSEFFT_UNROLLED
        for (std::size_t row = 0; row < Width; ++row) {
            const Row& values = d_rows[places[number_in_lane(row, Width)]];
            square[row] = row == 0 ? values : values * within[row];
        }
        fetch(Width / 4);
        Row::transpose(square);
        std::array<Row, Width> rows;
        SPARSEFFT_UNROLLED
        for (std::size_t row = 0; row < Width; ++row) {
            const Row& values = square[lane_of_number(row, Width)];
            rows[row] = row == 0 ? values : values * twiddles[row];
        }
        fetch(Width / 4);
        transform_rows(rows);

        SPARSEFFT_UNROLLED
        for (std::size_t row = 0; row < Width; ++row) {
            if (row == Width / 2 && d_work.is_real) {
                if (first == 0) {
                    write_last_real({ rows[row].re[0], rows[row].im[0] });
                }
                break;
            }
            write(rows[row], first + row * d_count);
        }
    }

    SPARSEFFT_INLINE void write(const Row& values, std::size_t channel) const
    {
        values.store_pairs(d_work.channels + channel);
        if (float* sums = d_work.power_sums) {
            const auto powers = Row::from_lanes(values.power());
            Row::store(d_work.starts_sums ? powers : Row::load(sums + channel) + powers,
                       sums + channel);
        }
    }

    SPARSEFFT_INLINE void write_last_real(Phasor<float> value) const
    {
        const std::size_t channel = d_count * Width / 2;
        d_work.channels[channel] = value;
        if (d_work.power_sums != nullptr) {
            float& sum = d_work.power_sums[channel];
            sum = value.power() + (d_work.starts_sums ? 0 : sum);
        }
    }

    const LaneFft& d_fft;
    const FrameWork d_work;
    const std::size_t d_count;
    Row* const d_rows;
    const char* d_fetched;
    const std::size_t d_fetch_step;
};

bool LaneFft::takes(std::size_t size)
{
    // A square of the widest rows.
    constexpr std::size_t smallest = 256;
    return size >= smallest && (size & (size - 1)) == 0;
}

LaneFft::LaneFft(std::size_t size, std::size_t width)
    : d_width(width),
      d_rows(size / width),
      d_places(d_rows),
      d_within_square(2 * width * width),
      d_of_square(d_rows)
{
    std::size_t length = d_rows;
    do {
        auto& twiddles = d_pass_twiddles.emplace_back(length);
        for (std::size_t index = 0; index < length; ++index) {
            twiddles[index] = twiddle(index / radix * (index % radix), length);
        }
        length /= radix;
    } while (length > most_leaf_rows);

    for (std::size_t output = 0; output < d_rows; ++output) {
        std::size_t place = 0;
        std::size_t rest = output;
        for (const auto& twiddles : d_pass_twiddles) {
            place += rest % radix * (twiddles.size() / radix);
            rest /= radix;
        }
        d_places[output] = static_cast<std::uint32_t>(place + rest);
        d_of_square[output] = twiddle(output / width * width * (output % width), size);
    }
    for (std::size_t row = 0; row < width; ++row) {
        for (std::size_t lane = 0; lane < width; ++lane) {
            const Phasor<float> factor =
                twiddle(number_in_lane(row, width) * number_in_lane(lane, width), size);
            d_within_square[2 * row * width + lane] = factor.re;
            d_within_square[(2 * row + 1) * width + lane] = factor.im;
        }
    }
}

void LaneFft::run(const FrameWork& work) const
{
    vectorised(d_width, [&](auto width) { LaneKernel<width()>(*this, work).run(); });
}

} // namespace gr::sparsefft::cpu
