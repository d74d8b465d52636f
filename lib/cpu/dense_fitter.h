// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/plan.h"
#include "algorithm/thresholds.h"
#include "cpu/line_fitter.h"

#include <complex>
#include <vector>

namespace gr::sparsefft::cpu {

// Fits lines between the bins of a chunk's one frame, by the shape of the window's lobe.
// They are subtracted from the frame in place.
template <class Real>
class DenseFitter : public LineFitter
{
public:
    DenseFitter(const Plan& plan,
                const Thresholds& thresholds,
                const Frames<Real>& frames,
                Spectrum<Real>& spectrum);

    void begin_chunk(std::uint64_t pattern) override;
    void fit(const std::vector<ChannelRange>& groups, std::vector<Line>& lines) override;
    void undo() override;

private:
    struct Fit {
        double position = 0;
        // With the phase at the chunk's middle, where it does not depend on the position.
        std::complex<double> amplitude;
        bool unsettled = true;
        bool removed = false;
    };

    bool is_candidate(Channel bin) const;
    bool add_candidates(const std::vector<ChannelRange>& groups);
    void estimate_and_subtract(Fit& fit);
    void add(const Fit& fit, double sign);
    template <class Visit>
    void for_each_neighbour(std::size_t index, double bins, Visit visit);
    void settle();
    bool is_crowded(std::size_t index);
    bool is_sound(std::size_t index);
    template <class Predicate>
    bool remove_if(Predicate is_bad);

    bool d_real_input;
    double d_active_level;
    std::complex<Real>* d_bins;
    Spectrum<Real>& d_spectrum;
    // By position.
    std::vector<Fit> d_fits;
};

} // namespace gr::sparsefft::cpu
