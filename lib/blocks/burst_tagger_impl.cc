// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/sparsefft/burst_tagger.h>

#include "blocks/configured.h"
#include "blocks/event_message.h"
#include "blocks/holding_block.h"
#include "signals/burst_marker.h"

#include <gnuradio/io_signature.h>

namespace gr::sparsefft {
namespace {

class burst_tagger_impl : public Configured<burst_tagger_c, TrackerConfig>,
                          public HoldingBlock
{
public:
    explicit burst_tagger_impl(const TrackerConfig& config)
        : gr::block("burst_tagger_c",
                    gr::io_signature::make(1, 1, sizeof(gr_complex)),
                    gr::io_signature::make(1, 1, sizeof(gr_complex))),
          Configured(config),
          HoldingBlock(sizeof(gr_complex))
    {
    }

private:
    void on_chunk(const ChunkSpectrum& chunk) override
    {
        d_marker.add_chunk(chunk, config());
    }

    std::uint64_t settle(std::uint64_t position, bool is_break) override
    {
        for (const BurstMark& mark :
             d_marker.settle(held().samples(), position, is_break)) {
            gr::tag_t tag;
            tag.offset = mark.sample;
            tag.key = mark.event.has_ended ? d_gone_key : d_new_key;
            tag.value = burst_tag_value(mark.event);
            tag.srcid = alias_pmt();
            held().hold_own_tag(tag);
        }
        return d_marker.settled_until();
    }

    const pmt::pmt_t d_new_key = pmt::intern("new_burst");
    const pmt::pmt_t d_gone_key = pmt::intern("gone_burst");
    BurstMarker d_marker;
};

} // namespace

burst_tagger_c::sptr burst_tagger_c::make(const TrackerConfig& config)
{
    // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): GNU Radio takes it over
    return gnuradio::make_block_sptr<burst_tagger_impl>(config);
}

} // namespace gr::sparsefft
