// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>

#include <chrono>
#include <cstddef>

// What a block has to know of the blocks around it, beyond what work() is told.
namespace gr::sparsefft {

// A held chunk leaves all at once. Through GNU Radio's usual 8,191 items, the threads on
// both sides would spend half their time waking each other. A user's own limit wins.
inline constexpr long roomy_buffer_items = 1L << 17U;

// For check_topology(). GNU Radio notes each buffer's size as the block's limit. At a
// restart it would then pass over the minimum, go back to its usual size, and warn.
void keep_roomy_buffers(gr::block& block);

struct InputState {
    std::size_t available = 0;
    // No more will come.
    bool done = false;
    // The source has filled its buffer up to another reader.
    bool source_blocked = false;
};

// Of the first input, read in one step under the buffer's lock.
InputState input_state(gr::block& block);

// The `srcid` of the tags of the first analyzer up the stream, or null if there is none.
pmt::pmt_t nearest_analyzer(gr::block& block);

// Whether a block that `port` sends to has messages that it has not yet taken.
bool has_undelivered_messages(gr::block& block, const pmt::pmt_t& port);

// How long the end of a stream waits for receivers that are slow, or have already ended.
inline constexpr std::chrono::milliseconds delivery_patience{ 250 };
// Waits that long at most. A block that ends loses the messages that are still queued.
void wait_for_delivery(gr::block& block, const pmt::pmt_t& port);

} // namespace gr::sparsefft
