// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/pdu_port.h"

#include "core/clock.h"

#include <gnuradio/block_registry.h>

#include <algorithm>
#include <chrono>
#include <thread>

namespace gr::sparsefft {

PduPort::PduPort(gr::block& block, const char* name)
    : d_block(block), d_name(pmt::intern(name))
{
    d_block.message_port_register_out(d_name);
}

bool PduPort::is_connected() const
{
    return !pmt::is_null(d_block.message_subscribers(d_name));
}

std::size_t PduPort::waiting() const
{
    std::size_t most = 0;
    for (pmt::pmt_t rest = d_block.message_subscribers(d_name); pmt::is_pair(rest);
         rest = pmt::cdr(rest)) {
        most = std::max(
            most,
            global_block_registry.block_lookup(pmt::caar(rest))->nmsgs(pmt::cdar(rest)));
    }
    return most;
}

bool PduPort::is_full()
{
    for (const std::size_t count = waiting(); d_sizes.size() > count;
         d_sizes.pop_front()) {
        d_bytes -= d_sizes.front();
    }
    return d_bytes >= most_waiting_bytes;
}

void PduPort::send(const pmt::pmt_t& pdu)
{
    // Keeps the count under the 8,192 at which GNU Radio itself drops messages.
    constexpr std::size_t least_bytes = most_waiting_bytes / 4096;
    d_sizes.push_back(std::max(pmt::blob_length(pmt::cdr(pdu)), least_bytes));
    d_bytes += d_sizes.back();
    d_block.message_port_pub(d_name, pdu);
}

std::size_t PduPort::flush()
{
    // For one PDU. A receiver that takes longer may never take another.
    constexpr std::chrono::seconds patience{ 1 };
    std::size_t left = waiting();
    for (Clock::time_point since = Clock::now();
         left > 0 && Clock::now() < since + patience;) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
        if (const std::size_t now = waiting(); now < left) {
            left = now;
            since = Clock::now();
        }
    }
    return left;
}

} // namespace gr::sparsefft
