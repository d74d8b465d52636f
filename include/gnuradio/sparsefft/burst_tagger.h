// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/sparsefft/signals/config.h>

#include <memory>

namespace gr::sparsefft {

/*!
 * \brief Adds `new_burst` and `gone_burst` tags to an analyzer's stream.
 * \ingroup sparsefft
 *
 * They mark the first and the last sample of what a tracker with the same options
 * reports, as found in the samples themselves.
 */
class burst_tagger_c : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<burst_tagger_c>;
    static sptr make(const TrackerConfig& config = {});

    virtual TrackerConfig config() const = 0;
    virtual void set_config(const TrackerConfig& config) = 0;
};

} // namespace gr::sparsefft
