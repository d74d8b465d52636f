// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/sparsefft/sweeper.h>

#include "blocks/configured.h"
#include "blocks/message_block.h"
#include "blocks/neighbours.h"
#include "blocks/spectrum_reader.h"
#include "signals/sweeper.h"

#include <gnuradio/io_signature.h>

#include <atomic>
#include <utility>

namespace gr::sparsefft {
namespace {

class sweeper_impl : public Configured<sweeper, SweeperConfig>, public MessageBlock
{
public:
    explicit sweeper_impl(const SweeperConfig& config)
        : gr::block("sweeper",
                    gr::io_signature::make(0, 0, 0),
                    gr::io_signature::make(0, 0, 0)),
          Configured(config)
    {
        message_port_register_out(d_freq);
        message_port_register_out(d_cmd_port);
        add_input("spectrum",
                  [this](const pmt::pmt_t& message) { sweep(read_spectrum(message)); });
        on_upstream_end([this] {
            wait_for_delivery(*this, d_freq);
            wait_for_delivery(*this, d_cmd_port);
        });
    }

    std::uint64_t sweeps() const override { return d_sweeps; }

private:
    void sweep(const ChunkSpectrum& chunk)
    {
        const SweeperConfig options = config();
        const SweepStep step = d_sweeper.update(chunk, options);
        d_sweeps = d_sweeper.sweeps();
        if (step.missed && !std::exchange(d_has_warned, true)) {
            d_logger->warn("no spectrum has come from {:.9g} Hz, so the sweep goes on "
                           "without it: connect freq to the detector's freq port",
                           *step.missed);
        }
        if (!step.center) {
            return;
        }
        const pmt::pmt_t command =
            pmt::dict_add(pmt::make_dict(), d_freq, pmt::from_double(*step.center));
        // The detector hears first, so that it takes no new sample for an old one.
        message_port_pub(d_freq,
                         pmt::dict_add(command,
                                       d_settle_key,
                                       pmt::from_double(options.settle_seconds)));
        message_port_pub(d_cmd_port, command);
    }

    // Both a port and a key.
    const pmt::pmt_t d_freq = pmt::intern("freq");
    const pmt::pmt_t d_cmd_port = pmt::intern("cmd");
    const pmt::pmt_t d_settle_key = pmt::intern("settle_seconds");
    Sweeper d_sweeper;
    std::atomic<std::uint64_t> d_sweeps{ 0 };
    bool d_has_warned = false;
};

} // namespace

sweeper::sptr sweeper::make(const SweeperConfig& config)
{
    return gnuradio::make_block_sptr<sweeper_impl>(config);
}

} // namespace gr::sparsefft
