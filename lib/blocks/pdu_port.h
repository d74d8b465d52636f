// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>

#include <cstddef>
#include <deque>

namespace gr::sparsefft {

// An output port for large messages. GNU Radio's queues have no back pressure, so this
// keeps count of what waits in them.
class PduPort
{
public:
    static constexpr std::size_t most_waiting_bytes = std::size_t{ 64 } << 20U;

    PduPort(gr::block& block, const char* name);

    bool is_connected() const;
    // Whether its slowest receiver has `most_waiting_bytes` still to take.
    bool is_full();
    void send(const pmt::pmt_t& pdu);
    // Waits for as long as the receivers go on taking PDUs. Returns how many are left.
    std::size_t flush();

private:
    std::size_t waiting() const;

    gr::block& d_block;
    const pmt::pmt_t d_name;
    // Of the PDUs that may still wait, oldest first, and their sum.
    std::deque<std::size_t> d_sizes;
    std::size_t d_bytes = 0;
};

} // namespace gr::sparsefft
