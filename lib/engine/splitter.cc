// SPDX-License-Identifier: GPL-3.0-or-later
#include "engine/splitter.h"

#include <algorithm>

namespace gr::sparsefft {
namespace {

// Enough that a device which starts late, or gets the crowded groups, ends near the
// others. More cost more in handing out than they gain.
constexpr std::size_t pieces_per_device = 3;
// A core searches a piece's peaks side by side, and fewer would not fill its vectors.
constexpr std::size_t least_groups_per_piece = 32;

} // namespace

Splitter::Splitter(std::size_t device_count) : d_pieces(pieces_per_device * device_count)
{
}

bool Splitter::run(Scheduler& scheduler, Job& whole)
{
    const Clock::time_point start = Clock::now();
    const Plan& plan = whole.deployment->plan;
    if (!d_split) {
        d_split = make_split_chunk(plan);
    }
    d_split->begin();
    const SearchState& search = d_split->search;

    bool is_sound =
        share(scheduler, whole, Step::frames, plan.runs()) && survey(scheduler, whole);
    while (is_sound && !search.is_over) {
        is_sound = share(scheduler, whole, Step::groups, search.group_count) &&
                   survey(scheduler, whole);
    }
    if (!is_sound) {
        // A late device may still be writing to it.
        forget_plan();
    }
    whole.task->report.result.computation_time = seconds_since(start);
    if (is_sound) {
        scheduler.record_split(*whole.deployment,
                               whole.task->report.result.computation_time);
    }
    return is_sound;
}

void Splitter::forget_plan()
{
    d_split.reset();
    for (Job& piece : d_pieces) {
        piece.deployment.reset();
        piece.task->split.reset();
        piece.task->storage = {};
    }
}

bool Splitter::share(Scheduler& scheduler, const Job& whole, Step step, std::size_t items)
{
    const std::size_t devices = d_pieces.size() / pieces_per_device;
    const std::size_t most =
        step == Step::groups
            ? std::clamp(items / least_groups_per_piece, devices, d_pieces.size())
            : d_pieces.size();
    const std::size_t count = std::min(items, most);
    for (std::size_t index = 0; index < count; ++index) {
        d_pieces[index].deployment = whole.deployment;
        Order& order = *d_pieces[index].task;
        order = static_cast<const Order&>(*whole.task);
        order.step = step;
        order.split = d_split;
        order.first = index * items / count;
        order.end = (index + 1) * items / count;
    }
    scheduler.run(d_pieces.data(), count);
    return std::none_of(d_pieces.data(), d_pieces.data() + count, [](const Job& piece) {
        return piece.error != nullptr;
    });
}

// The chunk's own job takes this step, since the last survey makes its report.
bool Splitter::survey(Scheduler& scheduler, Job& whole)
{
    whole.task->step = Step::survey;
    whole.task->split = d_split;
    scheduler.run(&whole, 1);
    whole.task->step = Step::whole;
    whole.task->split.reset();
    return !whole.error;
}

} // namespace gr::sparsefft
