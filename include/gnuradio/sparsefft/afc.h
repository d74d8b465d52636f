// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/sparsefft/engine/selection.h>

#include <memory>

namespace gr::sparsefft {

struct AfcConfig {
    //! In Hz, the centre frequency included. Empty: everywhere.
    FrequencyRanges search_ranges;
};

//! Throws std::invalid_argument, which names the option and what is allowed.
void validate(const AfcConfig& config);

/*!
 * \brief Turns an analyzer's stream so that its strongest signal stays at 0 Hz.
 * \ingroup sparsefft
 *
 * Each sample is turned by what was measured around that same sample, and the phase is
 * continuous.
 */
class afc_c : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<afc_c>;
    static sptr make(const AfcConfig& config = {});

    virtual AfcConfig config() const = 0;
    virtual void set_config(const AfcConfig& config) = 0;
};

} // namespace gr::sparsefft
