// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/sparsefft/burst_tagger.h>

#include "blocks/configured.h"
#include "blocks/event_message.h"
#include "blocks/holding_block.h"
#include "signals/chunk_tracker.h"

#include <gnuradio/io_signature.h>

#include <algorithm>

namespace gr::sparsefft {
namespace {

// 256 MiB. A tag that would need more comes late.
constexpr std::uint64_t most_held_samples = 1U << 25U;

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
        tag(d_tracker.update(chunk, config()), chunk.start + chunk.fft_size - 1);
    }

    std::uint64_t settle(std::uint64_t position, bool is_break) override
    {
        if (is_break) {
            tag(d_tracker.finish(), position - 1);
        }
        // The latest sample stays, for the tags of a stream that ends on it.
        const std::optional<std::uint64_t> undecided = d_tracker.undecided_from();
        return undecided
                   ? std::clamp(*undecided,
                                position - std::min(position, most_held_samples - 1),
                                position - 1)
                   : position;
    }

    void tag(const std::vector<TrackEvent>& events, std::uint64_t latest)
    {
        for (const TrackEvent& event : events) {
            gr::tag_t tag;
            tag.offset = std::min(latest,
                                  event.sample_start +
                                      (event.has_ended ? event.sample_count - 1 : 0));
            tag.key = event.has_ended ? d_gone_key : d_new_key;
            tag.value = burst_tag_value(event);
            tag.srcid = alias_pmt();
            held().hold_own_tag(tag);
        }
    }

    const pmt::pmt_t d_new_key = pmt::intern("new_burst");
    const pmt::pmt_t d_gone_key = pmt::intern("gone_burst");
    ChunkTracker d_tracker;
};

} // namespace

burst_tagger_c::sptr burst_tagger_c::make(const TrackerConfig& config)
{
    // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): GNU Radio takes it over
    return gnuradio::make_block_sptr<burst_tagger_impl>(config);
}

} // namespace gr::sparsefft
