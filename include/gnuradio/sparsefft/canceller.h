// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/sparsefft/signals/config.h>

#include <memory>

namespace gr::sparsefft {

/*!
 * \brief Removes the tagged lines from an analyzer's stream, or outputs them alone.
 * \ingroup sparsefft
 *
 * The lines may drift, and one that the wanted signal hides for a while is still removed.
 * It holds a chunk back. An optional second output is the original, aligned.
 */
template <class Sample>
class canceller : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<canceller<Sample>>;
    static sptr make(const CancellerConfig& config = {});

    virtual CancellerConfig config() const = 0;
    virtual void set_config(const CancellerConfig& config) = 0;
};

using canceller_c = canceller<gr_complex>;
using canceller_f = canceller<float>;

} // namespace gr::sparsefft
