// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "blocks/message_block.h"
#include "blocks/neighbours.h"
#include "blocks/spectrum_reader.h"

namespace gr::sparsefft {

// A block that reads `spectrum` messages, and retunes others through `freq` and `cmd`.
class RetuningBlock : public MessageBlock
{
protected:
    RetuningBlock()
    {
        message_port_register_out(d_freq);
        message_port_register_out(d_cmd);
        add_input("spectrum", [this](const pmt::pmt_t& message) {
            on_chunk(read_spectrum(message));
        });
        on_upstream_end([this] {
            wait_for_delivery(*this, d_freq);
            wait_for_delivery(*this, d_cmd);
        });
    }

    virtual void on_chunk(const ChunkSpectrum& chunk) = 0;

    // As a pair, which translating filters and analyzers take.
    void send_freq(double freq_hz)
    {
        message_port_pub(d_freq, pmt::cons(d_freq, pmt::from_double(freq_hz)));
    }
    // As a dictionary, which also tells an analyzer how much of the stream to leave out.
    void send_freq(double freq_hz, double settle_seconds)
    {
        message_port_pub(d_freq,
                         pmt::dict_add(command(freq_hz),
                                       d_settle_key,
                                       pmt::from_double(settle_seconds)));
    }
    // As a radio source takes it.
    void send_cmd(double freq_hz) { message_port_pub(d_cmd, command(freq_hz)); }
    bool is_cmd_connected() { return !pmt::is_null(message_subscribers(d_cmd)); }

private:
    pmt::pmt_t command(double freq_hz) const
    {
        return pmt::dict_add(pmt::make_dict(), d_freq, pmt::from_double(freq_hz));
    }

    // Both a port and a key.
    const pmt::pmt_t d_freq = pmt::intern("freq");
    const pmt::pmt_t d_cmd = pmt::intern("cmd");
    const pmt::pmt_t d_settle_key = pmt::intern("settle_seconds");
};

} // namespace gr::sparsefft
