// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/findings.h"
#include "algorithm/sampling.h"
#include "core/buffer.h"
#include "schedule/scheduler.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>

namespace gr::sparsefft {

// A job that picks its plan's samples out of a stream as they go by.
class GatheringJob : public Job
{
public:
    // Makes room for a plan's samples and results.
    void reserve(const Plan& plan);

    void begin(std::shared_ptr<const Deployment> planned,
               std::uint64_t start,
               std::uint64_t its_pattern);

    // The stream position after the chunk's last sample.
    std::uint64_t end() const { return report.start + deployment->plan.fft_size; }

    // Copies what the plan reads of the stream's samples from `first` up to `last`,
    // through read(position, count, destination). Calls must cover the chunk in order.
    template <class Read>
    void gather(std::uint64_t first, std::uint64_t last, Read read);

private:
    Buffer<std::byte> d_storage;
    // The first extent that is not yet complete.
    std::size_t d_next_extent = 0;
};

inline void GatheringJob::reserve(const Plan& plan)
{
    if (d_storage.size() != plan.gathered_bytes()) {
        d_storage = Buffer<std::byte>(plan.gathered_bytes());
    }
    reserve_for(plan, report.result);
}

inline void GatheringJob::begin(std::shared_ptr<const Deployment> planned,
                                std::uint64_t start,
                                std::uint64_t its_pattern)
{
    reserve(planned->plan);
    deployment = std::move(planned);
    samples = d_storage.data();
    gathered = true;
    pattern = its_pattern;
    report.start = start;
    d_next_extent = 0;
}

template <class Read>
void GatheringJob::gather(std::uint64_t first, std::uint64_t last, Read read)
{
    const Plan& plan = deployment->plan;
    for (std::size_t index = d_next_extent; index < extent_count(plan); ++index) {
        const Extent wanted = extent(plan, pattern, index);
        const std::uint64_t wanted_first = report.start + wanted.first;
        if (wanted_first >= last) {
            break;
        }
        const std::uint64_t from = std::max(first, wanted_first);
        const std::uint64_t to = std::min(last, wanted_first + wanted.count);
        if (from < to) {
            const std::size_t place = wanted.gathered_at + (from - wanted_first);
            read(from, to - from, &d_storage[place * sample_bytes(plan.sample_type)]);
        }
        if (to == wanted_first + wanted.count) {
            d_next_extent = index + 1;
        }
    }
}

} // namespace gr::sparsefft
