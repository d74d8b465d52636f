// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/track.h"

#include "algorithm/line.h"
#include "signals/boxes.h"

namespace gr::sparsefft {
namespace {

// In whole numbers, since a double does not hold every sample of a long stream.
std::uint64_t sample_at(const Stretch& stretch, double time)
{
    constexpr double furthest = 1e18;
    const double offset = std::round(
        std::clamp((time - stretch.seconds) * stretch.sample_rate, -furthest, furthest));
    const auto distance = static_cast<std::uint64_t>(std::abs(offset));
    return offset < 0 ? stretch.first_sample - std::min(distance, stretch.first_sample)
                      : stretch.first_sample + distance;
}

Estimate frequency_of(const Glimpse& glimpse)
{
    return { glimpse.frequency,
             std::hypot(glimpse.frequency_error, centre_scatter * glimpse.bandwidth) };
}

// A band that gains or loses a whole neighbour shifts its centre without moving: to
// anywhere within the width that changed. This is the standard deviation.
double centre_shift(const Glimpse& one, const Glimpse& next)
{
    const auto [narrower, wider] = std::minmax(one.bandwidth, next.bandwidth);
    return narrower > 0 && wider > 2 * narrower ? (wider - narrower) / std::sqrt(12.0)
                                                : 0;
}

bool are_side_by_side(const Glimpse& one, const Glimpse& other)
{
    return !box::is_line(one) && !box::is_line(other) &&
           box::are_simultaneous(one, other) && !box::are_nested(one, other);
}

Glimpse united(const Glimpse& one, const Glimpse& other)
{
    Glimpse whole = one.power_db > other.power_db ? one : other;
    const double low = std::min(box::low(one), box::low(other));
    const double high = std::max(box::high(one), box::high(other));
    whole.start = std::min(one.start, other.start);
    whole.end = std::max(one.end, other.end);
    whole.frequency = (low + high) / 2;
    whole.bandwidth = high - low;
    whole.power_db = to_db(
        (box::power(one) * box::seconds(one) + box::power(other) * box::seconds(other)) /
        box::seconds(whole));
    return whole;
}

} // namespace

Estimate drift_of(const Glimpse& glimpse)
{
    return std::isfinite(glimpse.drift_error)
               ? Estimate{ glimpse.drift, glimpse.drift_error }
               : Estimate{ glimpse.drift,
                           box::width(glimpse) / (3 * box::seconds(glimpse)) };
}

Track::State::State(const Glimpse& first)
    : filter(first.middle(), frequency_of(first), drift_of(first)),
      latest(first),
      recent_energy(box::power(first) * box::seconds(first)),
      recent_seconds(box::seconds(first))
{
}

void Track::State::take(const Piece& piece)
{
    const Glimpse& glimpse = piece.glimpse;
    // A line is precise, whatever else covers its time.
    const bool counts =
        piece.own_seconds > box::seconds(glimpse) / 4 || box::is_line(glimpse);
    if (counts) {
        filter.allow_jump(centre_shift(latest, glimpse));
        filter.update(glimpse.middle(),
                      box::seconds(glimpse),
                      frequency_of(glimpse),
                      { glimpse.drift, glimpse.drift_error });
        latest = glimpse;
        recent_energy = recent_energy / 2 + box::power(glimpse) * box::seconds(glimpse);
        recent_seconds = recent_seconds / 2 + box::seconds(glimpse);
    }
    sums.add(glimpse, piece.own_seconds);
}

Track::Track(const Glimpse& glimpse, const Look& look, std::uint64_t look_number)
    : d_state(glimpse), d_open{ { glimpse, look_number, box::seconds(glimpse) } }
{
    d_state.sums.add(glimpse, box::seconds(glimpse));
    begin_with(glimpse, look);
    coast(glimpse, look);
}

void Track::begin_with(const Glimpse& glimpse, const Look& look)
{
    const Stretch& stretch = look.stretch;
    d_event.start = glimpse.start;
    d_event.sample_start = sample_at(stretch, glimpse.start);
    d_event.utc_seconds = stretch.utc_seconds + (glimpse.start - stretch.seconds);
    d_event.sample_rate = stretch.sample_rate;
    d_event.center_freq = stretch.center_freq;
    d_event.noise_db = look.noise_db;
}

void Track::coast(const Glimpse& glimpse, const Look& look)
{
    if (glimpse.end > d_end) {
        d_end = glimpse.end;
        d_end_margin = time_margin(glimpse, look);
        d_sample_end = std::max(sample_at(look.stretch, d_end), sample_start() + 1);
    }
    d_is_cut = d_end + d_end_margin >= look.end;
}

void Track::add(const Glimpse& glimpse, const Look& look, std::uint64_t look_number)
{
    if (glimpse.start < start()) {
        begin_with(glimpse, look);
    }
    coast(glimpse, look);
    insert({ glimpse, look_number, box::seconds(glimpse) });
}

void Track::insert(Piece piece)
{
    for (Piece& other : d_open) {
        if (other.look_number == piece.look_number &&
            are_side_by_side(other.glimpse, piece.glimpse)) {
            const Glimpse whole = united(other.glimpse, piece.glimpse);
            other.own_seconds += box::seconds(whole) - box::seconds(other.glimpse);
            other.glimpse = whole;
            replay();
            return;
        }
    }
    bool changes_the_past = false;
    for (Piece& other : d_open) {
        const double shared = box::shared_seconds(piece.glimpse, other.glimpse);
        if (shared > 0) {
            const bool is_longer =
                box::seconds(piece.glimpse) > box::seconds(other.glimpse);
            double& seconds = (is_longer ? other : piece).own_seconds;
            seconds = std::max(seconds - shared, 0.0);
            changes_the_past |= is_longer;
        }
    }
    d_open.push_back(piece);
    if (changes_the_past) {
        replay();
    } else {
        d_state.take(piece);
    }
}

double Track::level_db() const
{
    return to_db(d_state.recent_energy / d_state.recent_seconds);
}

void Track::replay()
{
    std::optional<State> state = d_settled;
    for (const Piece& piece : d_open) {
        take_into(state, piece);
    }
    d_state = state.value_or(d_state);
}

void Track::take_into(std::optional<State>& state, const Piece& piece)
{
    if (state) {
        state->take(piece);
    } else if (piece.own_seconds > 0) {
        state.emplace(piece.glimpse).sums.add(piece.glimpse, piece.own_seconds);
    }
}

void Track::settle(double time)
{
    auto piece = d_open.begin();
    for (; piece != d_open.end() && piece->glimpse.end <= time; ++piece) {
        take_into(d_settled, *piece);
        d_settled_curve.add(piece->glimpse, piece->own_seconds);
    }
    d_open.erase(d_open.begin(), piece);
}

void Track::absorb(const Track& other)
{
    if (other.start() < start()) {
        d_event = other.d_event;
    }
    if (other.d_end > d_end) {
        d_end = other.d_end;
        d_end_margin = other.d_end_margin;
        d_is_cut = other.d_is_cut;
        d_sample_end = other.d_sample_end;
    }
    if (d_settled && other.d_settled) {
        d_settled->sums.add(other.d_settled->sums);
    } else if (other.d_settled) {
        d_settled = other.d_settled;
    }
    d_settled_curve.add(other.d_settled_curve);
    for (const Piece& piece : other.d_open) {
        insert(piece);
    }
    std::stable_sort(
        d_open.begin(), d_open.end(), [](const Piece& one, const Piece& next) {
            return one.glimpse.middle() < next.glimpse.middle();
        });
    replay();
}

bool Track::was_seen_during(const Glimpse& glimpse, std::uint64_t look_number) const
{
    return std::any_of(d_open.begin(), d_open.end(), [&](const Piece& piece) {
        const double margin =
            gate_errors * std::hypot(glimpse.time_error, piece.glimpse.time_error);
        return piece.look_number != look_number &&
               (box::are_simultaneous(piece.glimpse, glimpse) ||
                box::shared_seconds(piece.glimpse, glimpse) > margin);
    });
}

const Glimpse* Track::rival_of(const Glimpse& glimpse, std::uint64_t look_number) const
{
    for (auto piece = d_open.rbegin(); piece != d_open.rend(); ++piece) {
        // Lines of successive chunks may overlap.
        const bool is_next_line = box::is_line(glimpse) && box::is_line(piece->glimpse) &&
                                  glimpse.start != piece->glimpse.start;
        if (piece->look_number == look_number && !is_next_line &&
            box::are_simultaneous(piece->glimpse, glimpse)) {
            return &piece->glimpse;
        }
    }
    return nullptr;
}

TrackEvent Track::summary() const
{
    TrackEvent event = d_event;
    event.duration = d_end - event.start;
    event.sample_count =
        std::max(d_sample_end, event.sample_start + 1) - event.sample_start;
    d_state.sums.describe(event);
    TrackCurve curve = d_settled_curve;
    for (const Piece& piece : d_open) {
        curve.add(piece.glimpse, piece.own_seconds);
    }
    event.curve = curve.points();
    return event;
}

} // namespace gr::sparsefft
