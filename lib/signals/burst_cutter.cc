// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/burst_cutter.h"

#include "signals/ring_cutout.h"

#include <algorithm>
#include <utility>

namespace gr::sparsefft {
namespace {

constexpr std::size_t first_capacity = 1U << 16U;
// Room for what is fed between two calls of due().
constexpr std::uint64_t spare_samples = BurstCutter::most_held_samples / 16;

std::uint64_t back_from(std::uint64_t position, std::uint64_t samples)
{
    return position - std::min(position, samples);
}

} // namespace

BurstCutter::BurstCutter(SampleType type)
    : d_type(type), d_samples(first_capacity, sample_bytes(type))
{
}

void BurstCutter::begin(const Stretch& stretch)
{
    if (d_runs.empty()) {
        d_first = stretch.first_sample;
    }
    d_runs.push_back({ stretch, stretch.first_sample });
}

void BurstCutter::feed(SampleView samples)
{
    std::uint64_t& end = d_runs.back().end;
    forget_before(back_from(end + samples.size, most_held_samples));
    while (end + samples.size - d_first > d_samples.capacity()) {
        // What a retune has left out before `end` was never written.
        d_samples.grow(
            d_first,
            std::min<std::uint64_t>(back_from(end, d_first), d_samples.capacity()));
    }
    d_samples.write(end, samples.data, samples.size);
    end += samples.size;
}

void BurstCutter::forget_before(std::uint64_t position)
{
    d_first = std::max(d_first, position);
    while (d_runs.size() > 1 && d_runs.front().end <= d_first) {
        d_runs.pop_front();
        d_first = std::max(d_first, d_runs.front().stretch.first_sample);
    }
}

void BurstCutter::take(const TrackEvent& event)
{
    if (!event.has_ended && !event.is_withdrawn) {
        d_open[event.id] = event;
    } else if (d_open.erase(event.id) > 0 && event.has_ended &&
               event.artefact == Artefact::none) {
        d_ended.push_back(event);
    }
}

std::vector<TrackEvent> BurstCutter::due(const std::vector<TrackEvent>& tracked,
                                         std::uint64_t settled_until)
{
    std::vector<TrackEvent> events = std::exchange(d_ended, {});
    if (d_runs.empty()) {
        return events;
    }
    forget_before(d_needed_from);
    const auto give_up_waiting = [&](std::map<std::uint64_t, TrackEvent>::iterator open) {
        if (open->second.artefact == Artefact::none) {
            events.push_back(std::move(open->second));
        }
        return d_open.erase(open);
    };
    for (const TrackEvent& event : tracked) {
        if (const auto open = d_open.find(event.id); open != d_open.end()) {
            open->second = event;
            if (event.sample_count > d_rules.longest) {
                give_up_waiting(open);
            }
        }
    }

    const std::uint64_t end = d_runs.back().end;
    const std::uint64_t overdue_before =
        back_from(end, most_held_samples - 2 * spare_samples);
    std::uint64_t first_start = settled_until;
    for (auto open = d_open.begin(); open != d_open.end();) {
        TrackEvent& event = open->second;
        first_start = std::min(first_start, event.sample_start);
        if (event.sample_start < overdue_before) {
            event.sample_count = end - event.sample_start;
            open = give_up_waiting(open);
        } else {
            ++open;
        }
    }
    // A cutout has a margin before it, and so has its filter.
    d_needed_from = back_from(std::min(first_start, end),
                              std::min(d_rules.longest / 2, spare_samples));
    return events;
}

std::optional<Burst> BurstCutter::cut(TrackEvent event) const
{
    const std::uint64_t signal_end = event.sample_start + event.sample_count;
    // No cut spans a retune or a gap.
    const auto run = std::find_if(d_runs.begin(), d_runs.end(), [&](const Run& one) {
        return one.end > std::max(event.sample_start, d_first);
    });
    if (run == d_runs.end()) {
        return std::nullopt;
    }
    const std::uint64_t first = std::max(d_first, run->stretch.first_sample);
    if (first >= signal_end) {
        return std::nullopt;
    }
    const std::uint64_t limit = std::max(first, event.sample_start) + d_rules.longest;
    const bool is_too_long = !event.has_ended || signal_end > limit;
    // The margin is in proportion to what is kept.
    event.sample_count = std::min(signal_end, limit) - event.sample_start;
    CutOptions options;
    options.bandwidth = d_rules.bandwidth;
    options.max_samples = most_held_samples;
    Cutout cutout = cut_from_ring({ event,
                                    run->stretch,
                                    is_real(d_type),
                                    first,
                                    is_too_long ? std::min(limit, run->end) : run->end,
                                    options },
                                  d_samples,
                                  d_type);
    cutout.is_cut_short |= is_too_long;
    return Burst{ std::move(event), std::move(cutout) };
}

} // namespace gr::sparsefft
