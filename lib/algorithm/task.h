// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/sampling.h"

#include <gnuradio/sparsefft/engine/result.h>
#include <gnuradio/sparsefft/engine/selection.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <shared_mutex>

namespace gr::sparsefft {

class SplitChunk;

// A caller's samples, lent to the devices for one call. A device that is late must not
// read them after the call has returned.
class Loan
{
public:
    // Only for the lender.
    std::uint64_t round() const { return d_round; }

    // Waits for those who are reading, and turns later ones away.
    void recall()
    {
        const std::unique_lock lock(d_mutex);
        ++d_round;
    }

    template <class Read>
    bool read_during(std::uint64_t round, Read read)
    {
        const std::shared_lock lock(d_mutex);
        if (round == d_round) {
            read();
        }
        return round == d_round;
    }

private:
    std::shared_mutex d_mutex;
    std::uint64_t d_round = 0;
};

// A chunk runs whole, or split: its frames in pieces, then a survey, then its groups in
// pieces, and the last two again until a survey makes the report.
enum class Step { whole, frames, survey, groups };

// Room for a chunk's gathered samples.
struct Storage {
    std::shared_ptr<std::byte> bytes;
    // A GPU can upload from it directly.
    bool is_pinned = false;
};

// As ChunkStream::Formatter.
using Formatter = std::function<std::shared_ptr<void>(const SparseFFTResult&)>;

// What a device is asked to do. It keeps all that the device touches alive.
struct Order {
    // The whole chunk, or if `gathered`, only the plan's extents, back to back. They lie
    // in `storage`, or are on `loan`.
    const void* samples = nullptr;
    bool gathered = false;
    // They are in the memory of the one GPU that is given the task.
    bool is_on_gpu = false;
    Storage storage;
    std::shared_ptr<Loan> loan;
    std::uint64_t loan_round = 0;
    std::uint64_t pattern = 0;
    // Null for everything.
    std::shared_ptr<const Selection> selection;
    // A device may call it on the result, or leave that to the task's owner.
    std::shared_ptr<const Formatter> formatter;

    Step step = Step::whole;
    std::shared_ptr<SplitChunk> split;
    // A piece's runs of frames, or its groups.
    std::size_t first = 0;
    std::size_t end = 0;

    // Calls read(), which alone may touch the samples. False if they are gone.
    template <class Read>
    bool with_samples(Read read) const
    {
        if (loan) {
            return loan->read_during(loan_round, read);
        }
        read();
        return true;
    }

    // Where a frame starts in `samples`.
    std::size_t start_of(const Plan& plan, std::size_t frame) const
    {
        return frame_offset(plan, pattern, gathered, frame);
    }
};

struct Task : Order {
    // The device fills in all but `start`, for a whole chunk or in its last survey.
    ChunkReport report;
    // Null until `formatter` has been called.
    std::shared_ptr<void> formatted;
};

} // namespace gr::sparsefft
