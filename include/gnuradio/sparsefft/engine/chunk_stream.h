// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/sparsefft/engine/multi_gpu_sparse_fft.h>
#include <gnuradio/sparsefft/engine/selection.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

namespace gr::sparsefft {

/*!
 * \brief Cuts a stream into overlapping chunks and reports on each, in order.
 *
 * It runs on the devices of the engine that it is made from, with that engine's options
 * and seed, and counts its own chunks from 0. It copies only the samples that the plan
 * reads. One thread drives it; retarget(), plan() and stats() may be called from any.
 */
class ChunkStream
{
public:
    //! `on_report` is called, on any thread, when the next report becomes ready. It
    //! must not call the stream.
    ChunkStream(const MultiGPUSparseFFT& engine,
                std::int64_t fft_size,
                SampleType type,
                std::function<void()> on_report = {});
    ~ChunkStream();

    //! Takes samples from the front, and returns how many. It stops short, and never
    //! waits, when the most chunks are in flight: pop a report, then offer the rest.
    std::size_t feed(SampleView samples);
    //! The same for a reader's samples [first, first + count), of which it asks only for
    //! those that the plan reads. If the reader throws, restart() before feeding again.
    std::size_t feed(SampleReader& reader, std::size_t first, std::size_t count);

    //! Marks a gap: unfinished chunks are given up, and the next starts at position().
    void restart();

    //! Plans for other targets, from the next chunk that is begun. Throws on a bad one.
    void retarget(const SparseFFTConfig& targets);

    //! Applies from the next chunk that is completed. Throws on a bad one.
    void select(const Selection& selection);

    //! Turns a result into the caller's own form, such as a message.
    using Formatter = std::function<std::shared_ptr<void>(const SparseFFTResult&)>;
    //! Applies from the next chunk that is completed. Cores call it as they finish their
    //! chunks, so it must be thread-safe, and own all that it uses: a late core may call
    //! it after the stream is gone. Throws on an empty one.
    void format_with(Formatter formatter);

    //! The oldest report, valid until pop(), or null if it is not ready in `timeout`.
    //! Throws std::runtime_error if no device is left to make it.
    const ChunkReport* front(std::chrono::microseconds timeout = {});
    //! What the formatter has made of that report, or null if its chunk had none. Throws
    //! what the formatter throws.
    std::shared_ptr<void> formatted();
    void pop();

    //! Whole chunks that have not been popped, and the most there can be.
    std::size_t in_flight() const;
    std::size_t max_in_flight() const;

    //! How many samples have been taken.
    std::uint64_t position() const;
    //! No report still to come starts before this sample.
    std::uint64_t reported_until() const;
    //! A caller that holds samples until they are reported needs room for this many to
    //! keep the devices busy. It is at least one chunk.
    std::size_t useful_lead() const;

    PlanSummary plan() const;
    StreamStats stats() const;

private:
    class Impl;
    std::unique_ptr<Impl> d_impl;
};

} // namespace gr::sparsefft
