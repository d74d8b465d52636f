// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/sparsefft/afc.h>

#include "blocks/configured.h"
#include "blocks/holding_block.h"
#include "signals/afc.h"

#include <gnuradio/io_signature.h>

namespace gr::sparsefft {
namespace {

class afc_impl : public Configured<afc_c, AfcConfig>, public HoldingBlock
{
public:
    explicit afc_impl(const AfcConfig& config)
        : gr::block("afc_c",
                    gr::io_signature::make(1, 1, sizeof(gr_complex)),
                    gr::io_signature::make(1, 1, sizeof(gr_complex))),
          Configured(config),
          HoldingBlock(sizeof(gr_complex))
    {
    }

private:
    void on_chunk(const ChunkSpectrum& chunk) override
    {
        d_afc.add_chunk(chunk, config().search_ranges);
    }

    std::uint64_t settle(std::uint64_t position, bool is_break) override
    {
        return d_afc.settle(position, is_break);
    }

    void on_release(std::uint64_t position, void* samples, std::size_t count) override
    {
        d_afc.apply(position, static_cast<gr_complex*>(samples), count);
    }

    Afc d_afc;
};

} // namespace

void validate(const AfcConfig& config)
{
    validate(Selection{ config.search_ranges, {}, false, {} });
}

afc_c::sptr afc_c::make(const AfcConfig& config)
{
    // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): GNU Radio takes it over
    return gnuradio::make_block_sptr<afc_impl>(config);
}

} // namespace gr::sparsefft
