// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/sparsefft/follower.h>

#include "blocks/configured.h"
#include "blocks/retuning_block.h"
#include "signals/follower.h"

#include <gnuradio/io_signature.h>

namespace gr::sparsefft {
namespace {

class follower_impl : public Configured<follower, FollowerConfig>, public RetuningBlock
{
public:
    explicit follower_impl(const FollowerConfig& config)
        : gr::block("follower",
                    gr::io_signature::make(0, 0, 0),
                    gr::io_signature::make(0, 0, 0)),
          Configured(config)
    {
    }

private:
    void on_chunk(const ChunkSpectrum& chunk) override
    {
        const Steering steering = d_follower.update(chunk, config(), is_cmd_connected());
        if (steering.is_unheard) {
            d_logger->warn("the source has retuned and the analyzer does not know, so "
                           "retuning stops: "
                           "connect cmd to the analyzer's freq port too");
        }
        if (steering.baseband) {
            send_freq(*steering.baseband);
        }
        if (steering.center) {
            send_cmd(*steering.center);
        }
    }

    Follower d_follower;
};

} // namespace

follower::sptr follower::make(const FollowerConfig& config)
{
    return gnuradio::make_block_sptr<follower_impl>(config);
}

} // namespace gr::sparsefft
