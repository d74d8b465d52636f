// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace gr::sparsefft::python {

// How many distinct samples were read, by readers that go through them at different
// paces.
class ReadCount
{
public:
    void add(std::uint64_t first, std::uint64_t count)
    {
        d_spans.emplace_back(first, first + count);
    }

    // No read still to come starts before this sample, so earlier ones need no memory.
    void settle_before(std::uint64_t sample)
    {
        std::sort(d_spans.begin(), d_spans.end());
        std::vector<Span> open;
        d_open_samples = 0;
        std::uint64_t counted_until = 0;
        for (const auto& [first, end] : d_spans) {
            const std::uint64_t from = std::max(first, counted_until);
            if (from >= end) {
                continue;
            }
            counted_until = end;
            if (end <= sample) {
                d_settled_samples += end - from;
            } else {
                d_open_samples += end - from;
                open.emplace_back(from, end);
            }
        }
        d_spans = std::move(open);
    }

    // As of the last settle_before().
    std::uint64_t samples() const { return d_settled_samples + d_open_samples; }

private:
    // The first sample, and the one after the last.
    using Span = std::pair<std::uint64_t, std::uint64_t>;

    std::vector<Span> d_spans;
    std::uint64_t d_settled_samples = 0;
    std::uint64_t d_open_samples = 0;
};

} // namespace gr::sparsefft::python
