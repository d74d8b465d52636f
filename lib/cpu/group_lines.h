// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/findings.h"
#include "algorithm/plan.h"
#include "cpu/group_residual.h"
#include "cpu/spectrum.h"

#include <cstdint>
#include <vector>

namespace gr::sparsefft::cpu {

// The lines fitted so far in one group. Each is subtracted from the residual while it is
// in the set. A line is known by its index, which counts in the order of adding.
template <class Real>
class GroupLines
{
public:
    GroupLines(const Plan& plan,
               GroupResidual<Real>& residual,
               const Spectrum<Real>& spectrum);

    void clear();
    std::size_t size() const { return d_entries.size(); }

    // Also refits the lines around it.
    void add(const Line& line);
    // Removes the lines from index `count` on, and refits those around them.
    void truncate(std::size_t count);

    // Refits the lines that touch a channel, in turn, until they stop moving.
    void settle(Channel channel);

    // Whether another line is too close for both to be real.
    bool is_crowded(std::size_t index) const;
    bool has_line_near(double position, double bins) const;
    // Whether a line passes every gate against what is now left around it.
    bool is_sound(std::size_t index);

    // Removes unsound lines, weakest first, and appends the others to `lines`.
    void harvest(std::vector<Line>& lines);

private:
    struct Entry {
        Line line;
        // The channel that it is listed under, and the entry listed there before it.
        Channel anchor = 0;
        std::uint32_t previous = 0;
        bool removed = false;
    };

    template <class Visit>
    void for_each_near(Channel channel, Channel reach, Visit visit) const;
    int count_near(double position, double bins) const;
    double bins_between(double position, double other) const;
    // Returns the mean power of the change.
    double refit(Line& line);
    void remove(std::size_t index);

    std::size_t d_channels;
    std::size_t d_frames;
    double d_bins_per_channel;
    GroupResidual<Real>& d_residual;
    const Spectrum<Real>& d_spectrum;
    std::vector<Entry> d_entries;
    // For each channel the last entry listed under it, from 1, or 0 for none.
    std::vector<std::uint32_t> d_last_at;
    std::vector<std::size_t> d_by_strength;
};

} // namespace gr::sparsefft::cpu
