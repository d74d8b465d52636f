// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/frequency_filter.h"
#include "signals/look.h"
#include "signals/track_curve.h"
#include "signals/track_event.h"
#include "signals/track_sums.h"

#include <optional>
#include <vector>

namespace gr::sparsefft {

// Without a measurement, all that is known is that it stayed within its own width.
Estimate drift_of(const Glimpse& glimpse);

// The glimpses of one transmission so far, and where they lead. Time that two glimpses
// share counts once, for the longer: the other is what a look's edge left of it.
class Track
{
public:
    // Looks are numbered in their order.
    Track(const Glimpse& glimpse, const Look& look, std::uint64_t look_number);

    void add(const Glimpse& glimpse, const Look& look, std::uint64_t look_number);
    // It lasted as long as this glimpse, which does not measure it.
    void coast(const Glimpse& glimpse, const Look& look);
    // The other turned out to be a part of this.
    void absorb(const Track& other);
    // Frees the glimpses that end by this time, which no later one may overlap.
    void settle(double time);

    double start() const { return d_event.start; }
    double end() const { return d_end; }
    // How far a measured time may lie from end(), and still be the same.
    double end_margin() const { return d_end_margin; }
    // Whether a look's edge, and not the signal, made its end.
    bool is_cut() const { return d_is_cut; }
    std::uint64_t sample_start() const { return d_event.sample_start; }
    std::uint64_t sample_end() const { return d_sample_end; }

    // The latest glimpse that is more than a scrap.
    const Glimpse& latest() const { return d_state.latest; }
    // Its power over the last few glimpses, which one brief tail does not change.
    double level_db() const;
    const FrequencyFilter& filter() const { return d_state.filter; }
    // Whether an earlier look saw it during this glimpse.
    bool was_seen_during(const Glimpse& glimpse, std::uint64_t look_number) const;
    // What it already has from the same look for the same time, if anything.
    const Glimpse* rival_of(const Glimpse& glimpse, std::uint64_t look_number) const;

    TrackEvent summary() const;

private:
    struct Piece {
        Glimpse glimpse;
        std::uint64_t look_number;
        double own_seconds;
    };

    struct State {
        explicit State(const Glimpse& first);
        void take(const Piece& piece);

        FrequencyFilter filter;
        Glimpse latest;
        // Sums that halve with each glimpse.
        double recent_energy;
        double recent_seconds;
        TrackSums sums;
    };

    static void take_into(std::optional<State>& state, const Piece& piece);
    void begin_with(const Glimpse& glimpse, const Look& look);
    void insert(Piece piece);
    void replay();

    TrackEvent d_event;
    double d_end = -Glimpse::unknown;
    double d_end_margin = 0;
    bool d_is_cut = false;
    std::uint64_t d_sample_end = 0;

    // Of the settled glimpses, and of those and the open ones.
    std::optional<State> d_settled;
    State d_state;
    std::vector<Piece> d_open;
    TrackCurve d_settled_curve;
};

// How far a measured time may lie from this glimpse's start or end, and still be the
// same.
inline double time_margin(const Glimpse& glimpse, const Look& look)
{
    return gate_errors * glimpse.time_error + 0.25 / look.stretch.sample_rate;
}

} // namespace gr::sparsefft
