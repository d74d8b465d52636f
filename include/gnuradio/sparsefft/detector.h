// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/sparsefft/analyzer.h>
#include <gnuradio/sparsefft/signals/config.h>

#include <cstdint>
#include <memory>
#include <optional>

namespace gr::sparsefft {

//! How the port `bursts` cuts transmissions out.
struct BurstConfig {
    //! A longer one is cut short, and marked so.
    double max_burst_seconds = 1;
    //! The width in Hz to keep, which gives all PDUs one rate. Without it, each signal's
    //! own.
    std::optional<double> burst_bandwidth;
};

//! Throws std::invalid_argument, which names the option and what is allowed.
void validate(const BurstConfig& config);

/*!
 * \brief Lists each transmission in a stream: carriers, modulated signals and packets.
 * \ingroup sparsefft
 *
 * The port `events` sends a dictionary soon after a signal has appeared, and another when
 * it has ended, or is withdrawn as a part of another. All are sent before `end`, or when
 * the flowgraph stops. The port `bursts` sends each transmission's samples as a PDU.
 *
 * It is also an analyzer, whose chunks measure the lines that last. A new `min_snr_db`
 * ends the present signals.
 */
template <class Sample>
class detector : virtual public analyzer<Sample>
{
public:
    using sptr = std::shared_ptr<detector<Sample>>;

    //! The `min_burst` and `chunk_overlap` of `config` must be 0. Without `fft_size`, a
    //! chunk lasts about 0.1 s at this rate.
    static sptr make(double sample_rate,
                     double center_freq = default_center_freq,
                     const DetectorConfig& detection = {},
                     const MultiGPUConfig& config = {},
                     std::optional<std::int64_t> fft_size = {});

    virtual void set_detection(const DetectorConfig& detection) = 0;
    virtual DetectorConfig detection() const = 0;

    //! The weakest lasting line that is sure to have been found so far, over the noise.
    //! It falls towards `min_snr_db` while chunks are summed.
    virtual double reached_snr_db() const = 0;

    virtual void set_bursts(const BurstConfig& bursts) = 0;
    virtual BurstConfig bursts() const = 0;
    //! How many transmissions got no PDU, mostly because a receiver was too slow.
    virtual std::uint64_t lost_bursts() const = 0;
};

using detector_c = detector<gr_complex>;
using detector_f = detector<float>;

} // namespace gr::sparsefft
