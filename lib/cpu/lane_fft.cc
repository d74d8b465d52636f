// SPDX-License-Identifier: GPL-3.0-or-later
#include "cpu/lane_fft.h"

#include "core/vector_code.h"
#include "cpu/lanes.h"

#include <algorithm>

// The frame is read as rows of consecutive samples, one in each lane. First comes an FFT
// down every lane at once. Then each square of rows is transposed, for an FFT across what
// were the lanes.
namespace gr::sparsefft::cpu {
namespace {

// A square of 16 rows would fill every register, and keep one kind of the processor's
// units busy at a time. So its FFT is one of 4 by 4, with half of the transpose before
// each.
constexpr std::size_t parts_across(std::size_t width) { return width == 16 ? 4 : 1; }

} // namespace

template <std::size_t Width>
class LaneKernel
{
public:
    SPARSEFFT_INLINE LaneKernel(const LaneFft& fft, const FrameWork& work)
        : d_fft(fft),
          d_work(work),
          d_count(fft.d_down.size()),
          d_rows(reinterpret_cast<Row*>(work.scratch)),
          d_fetched(static_cast<const char*>(work.upcoming != nullptr ? work.upcoming
                                                                      : work.samples)),
          d_fetch_step(
              work.upcoming == nullptr ? 0 : cache_line_bytes / (work.is_real ? 2 : 1))
    {
    }

    SPARSEFFT_INLINE void run()
    {
        const ColumnFft& down = d_fft.d_down;
        const auto fetch_share = [this](std::size_t rows) { fetch(rows / 4); };
        if (d_work.is_real) {
            down.first_pass(
                d_rows,
                [this](std::size_t row) { return windowed<true>(row); },
                fetch_share);
        } else {
            down.first_pass(
                d_rows,
                [this](std::size_t row) { return windowed<false>(row); },
                fetch_share);
        }
        down.later_passes(d_rows, fetch_share);
        for (std::size_t first = 0; first < d_count; first += Width) {
            transform_across(first);
        }
    }

private:
    static constexpr std::size_t parts = parts_across(Width);
    static constexpr std::size_t part_size = Width / parts;
    using Row = Lanes<Width>;
    using Part = std::array<Row, part_size>;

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
            return { Row::reordered(weights * Row::load(d_work.samples + row * Width)),
                     typename Row::Vector{} };
        } else {
            const Row samples = Row::load_pairs(d_work.samples + 2 * row * Width);
            return { samples.re * Row::reordered(weights),
                     samples.im * Row::reordered(weights) };
        }
    }

    SPARSEFFT_INLINE void transform_across(std::size_t first)
    {
        std::array<Part, parts> square;
        SPARSEFFT_UNROLLED
        for (std::size_t step = 0; step < part_size; ++step) {
            begin_parts(square, first, step);
        }
        fetch(Width / 4);
        SPARSEFFT_UNROLLED
        for (std::size_t part = 0; part < parts; ++part) {
            finish_part(square[part], first, part);
        }
    }

    // Takes one row from each part of the square.
    SPARSEFFT_INLINE void begin_parts(std::array<Part, parts>& square,
                                      std::size_t first,
                                      std::size_t step) const
    {
        const auto* within = reinterpret_cast<const Row*>(d_fft.d_within_square.data());
        const std::uint32_t* places = d_fft.d_down.places() + first;
        std::array<Row, parts> rows;
        SPARSEFFT_UNROLLED
        for (std::size_t part = 0; part < parts; ++part) {
            const std::size_t row = part * part_size + step;
            const Row& values = d_rows[places[number_in_lane(row, Width)]];
            rows[part] = row == 0 ? values : values * within[row];
        }
        if constexpr (parts > 1) {
            Row::transpose_quads(rows);
            SPARSEFFT_UNROLLED
            for (std::size_t part = 1; part < parts; ++part) {
                rows[part] = rows[part] * d_fft.d_of_square[first + part * part_size];
            }
            transform_rows(rows);
        }
        SPARSEFFT_UNROLLED
        for (std::size_t part = 0; part < parts; ++part) {
            square[part][step] = rows[part];
        }
    }

    SPARSEFFT_INLINE void finish_part(Part& part, std::size_t first, std::size_t index)
    {
        if constexpr (parts > 1) {
            Row::transpose_within_quads(part);
        } else {
            Row::transpose(part);
        }
        const Phasor<float>* twiddles =
            d_fft.d_of_square.data() + first + index * part_size;
        Part rows;
        SPARSEFFT_UNROLLED
        for (std::size_t step = 0; step < part_size; ++step) {
            const Row& values = part[number_in_lane(step, Width)];
            rows[step] = step == 0 ? values : values * twiddles[step];
        }
        fetch(part_size / 4);
        transform_rows(rows);

        const std::size_t channel = first + index * d_count;
        SPARSEFFT_UNROLLED
        for (std::size_t step = 0; step < part_size; ++step) {
            if (step == part_size / 2 && d_work.is_real) {
                if (channel == 0) {
                    write_last_real({ rows[step].re[0], rows[step].im[0] });
                }
                break;
            }
            write(rows[step], channel + step * parts * d_count);
        }
    }

    SPARSEFFT_INLINE void write(const Row& values, std::size_t channel) const
    {
        if (d_work.channels != nullptr) {
            values.store_pairs(d_work.channels + channel);
        }
        if (float* sums = d_work.power_sums) {
            const auto powers = Row::reordered(values.power());
            Row::store(d_work.starts_sums ? powers : Row::load(sums + channel) + powers,
                       sums + channel);
        }
    }

    SPARSEFFT_INLINE void write_last_real(Phasor<float> value) const
    {
        const std::size_t channel = d_count * Width / 2;
        if (d_work.channels != nullptr) {
            d_work.channels[channel] = value;
        }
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
    // A square of rows of eight.
    constexpr std::size_t smallest = 64;
    return size >= smallest && (size & (size - 1)) == 0;
}

LaneFft::LaneFft(std::size_t size, std::size_t most_width)
    : d_width(most_width * most_width > size ? most_width / 2 : most_width),
      d_down(size / d_width),
      d_within_square(2 * d_width * d_width),
      d_of_square(d_down.size())
{
    const std::size_t width = d_width;
    const std::size_t part_size = width / parts_across(width);
    for (std::size_t output = 0; output < d_down.size(); ++output) {
        const std::size_t first = output / width * width;
        const std::size_t step = output % width % part_size;
        const std::size_t part = output % width / part_size;
        d_of_square[output] = twiddle(step == 0 ? part * part_size * first
                                                : step * (first + part * d_down.size()),
                                      size);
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
