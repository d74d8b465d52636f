// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/sparsefft/sweeper.h>

#include "blocks/configured.h"
#include "blocks/retuning_block.h"
#include "signals/sweeper.h"

#include <gnuradio/io_signature.h>

#include <atomic>
#include <utility>

namespace gr::sparsefft {
namespace {

class sweeper_impl : public Configured<sweeper, SweeperConfig>, public RetuningBlock
{
public:
    explicit sweeper_impl(const SweeperConfig& config)
        : gr::block("sweeper",
                    gr::io_signature::make(0, 0, 0),
                    gr::io_signature::make(0, 0, 0)),
          Configured(config)
    {
    }

    std::uint64_t sweeps() const override { return d_sweeps; }

private:
    void on_chunk(const ChunkSpectrum& chunk) override
    {
        const SweeperConfig options = config();
        const SweepStep step = d_sweeper.update(chunk, options);
        d_sweeps = d_sweeper.sweeps();
        if (step.missed && !std::exchange(d_has_warned, true)) {
            d_logger->warn("no spectrum has come from {:.9g} Hz, so the sweep goes on "
                           "without it: connect freq to the detector's freq port",
                           *step.missed);
        }
        if (step.center) {
            // The detector hears first, so that it takes no new sample for an old one.
            send_freq(*step.center, options.settle_seconds);
            send_cmd(*step.center);
        }
    }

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
