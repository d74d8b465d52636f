// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/sparsefft/signals/sweeper_config.h>

#include <cstdint>
#include <memory>

namespace gr::sparsefft {

/*!
 * \brief Steps a source over some ranges, again and again.
 * \ingroup sparsefft
 *
 * It takes `spectrum` from a detector or an analyzer. The port `cmd` is for a Soapy or
 * UHD source. The port `freq` goes back to that detector, which then leaves out the
 * samples that are still settling.
 */
class sweeper : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<sweeper>;
    static sptr make(const SweeperConfig& config);

    virtual SweeperConfig config() const = 0;
    virtual void set_config(const SweeperConfig& config) = 0;

    //! How many times it has been through all the ranges.
    virtual std::uint64_t sweeps() const = 0;
};

} // namespace gr::sparsefft
