// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/sparsefft/engine/config.h>
#include <gnuradio/sparsefft/engine/device_info.h>
#include <gnuradio/sparsefft/engine/result.h>
#include <gnuradio/sparsefft/engine/selection.h>
#include <gnuradio/sparsefft/signals/config.h>

#include <cstdint>
#include <memory>
#include <vector>

namespace gr::sparsefft {

inline constexpr double default_sample_rate = 1.0;
inline constexpr double default_center_freq = 0.0;

/*!
 * \brief Cuts a stream into chunks, and reports the lines and bands of each.
 * \ingroup sparsefft
 *
 * Each whole chunk gives one dictionary: on the message port `spectrum`, and as the tag
 * `sparse_fft` on its first sample if the optional output is connected. The port `end`
 * follows the last one of a stream that ends. No chunk spans a retune or a gap. The
 * port `stats` tells how the devices are doing, about once a second.
 *
 * The output holds a chunk back until its result is in. Where it meets the input again in
 * one block, the input's source needs a minimum output buffer larger than `fft_size`.
 *
 * A bad argument to make() or to a setter throws std::invalid_argument.
 */
template <class Sample>
class analyzer : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<analyzer<Sample>>;

    static sptr make(std::int64_t fft_size,
                     const MultiGPUConfig& config = {},
                     double sample_rate = default_sample_rate,
                     double center_freq = default_center_freq);

    virtual std::int64_t fft_size() const = 0;
    virtual MultiGPUConfig config() const = 0;
    virtual PlanSummary plan() const = 0;

    //! These two apply from the next chunk that is begun, and none is lost.
    virtual void set_sparsity(std::int64_t sparsity) = 0;
    virtual void set_min_snr_db(double min_snr_db) = 0;
    virtual std::int64_t sparsity() const = 0;
    virtual double min_snr_db() const = 0;

    //! In Hz, the centre frequency included. It applies from the next chunk that ends.
    virtual void set_selection(const Selection& selection) = 0;
    virtual Selection selection() const = 0;

    //! A change of `ppm` starts the chunks anew. Results then hold the true frequencies
    //! and rate, while the four functions below keep to the stated ones.
    virtual void set_receiver(const ReceiverConfig& receiver) = 0;
    virtual ReceiverConfig receiver() const = 0;

    //! A change of either starts the chunks anew.
    virtual void set_sample_rate(double sample_rate) = 0;
    virtual void set_center_freq(double center_freq) = 0;
    virtual double sample_rate() const = 0;
    virtual double center_freq() const = 0;

    virtual std::vector<GPUDeviceInfo> get_devices() const = 0;
    virtual std::vector<GPUDeviceInfo> get_selected_devices() const = 0;
    virtual PerformanceStats get_performance_stats() const = 0;
    virtual void reset_performance_history() = 0;
    //! What the port `stats` sends.
    virtual StreamStats stats() const = 0;
};

using analyzer_c = analyzer<gr_complex>;
using analyzer_f = analyzer<float>;

} // namespace gr::sparsefft
