// SPDX-License-Identifier: GPL-3.0-or-later
#include "cuda/split_copier.h"

#include <algorithm>

namespace gr::sparsefft::cuda {

template <class Real>
SplitCopier<Real>::SplitCopier(const Plan& plan,
                               SplitChunk& split,
                               const Chunk<Real>& chunk,
                               const Stream& stream)
    : d_plan(plan),
      d_search(split.search),
      d_host(static_cast<SplitChunkOf<Real>&>(split).memory),
      d_chunk(chunk),
      d_stream(stream)
{
}

template <class Real>
template <class Item>
void SplitCopier<Real>::copy(Way way, Item* host, Item* gpu, std::size_t count) const
{
    if (count == 0) {
        return;
    }
    if (way == Way::up) {
        upload(gpu, host, count * sizeof(Item), d_stream);
    } else {
        download(host, gpu, count * sizeof(Item), d_stream);
    }
    wait_for(d_stream);
}

template <class Real>
void SplitCopier<Real>::send_frames() const
{
    constexpr std::size_t width = sizeof(Phasor<Real>);
    const Frames<Real>& gpu = d_chunk.memory.frames;
    copy_rows({ gpu.values, gpu.stride * width },
              { d_host.frames.values, d_host.frames.stride * width },
              gpu.columns * width,
              gpu.count,
              cudaMemcpyHostToDevice,
              d_stream);
    wait_for(d_stream);
}

template <class Real>
void SplitCopier<Real>::fetch_frames(std::size_t first, std::size_t end) const
{
    constexpr std::size_t width = sizeof(Phasor<Real>);
    const Frames<Real>& gpu = d_chunk.memory.frames;
    copy_rows({ d_host.frames.row(first), d_host.frames.stride * width },
              { gpu.row(first), gpu.stride * width },
              gpu.columns * width,
              end - first,
              cudaMemcpyDeviceToHost,
              d_stream);
    wait_for(d_stream);
}

template <class Real>
void SplitCopier<Real>::send_search() const
{
    for_each_surveyed_array(d_plan, [&](auto array_of, std::size_t count) {
        copy(Way::up, array_of(d_host), array_of(d_chunk.memory), count);
    });
    copy(Way::up, d_host.lines, d_chunk.memory.lines, d_search.line_count);

    Progress progress{};
    progress.line_count = static_cast<unsigned>(d_search.line_count);
    progress.fits_spent = static_cast<unsigned>(d_search.fits_spent);
    progress.is_searching = true;
    copy(Way::up, &progress, d_chunk.progress, 1);
    Download answer{};
    answer.is_finite = 1;
    answer.strongest = d_search.strongest;
    answer.floor = d_search.floor;
    copy(Way::up, &answer, d_chunk.download, 1);
}

template <class Real>
Progress SplitCopier<Real>::fetch_progress() const
{
    Progress progress{};
    copy(Way::down, &progress, d_chunk.progress, 1);
    return progress;
}

template <class Real>
bool SplitCopier<Real>::fetch_search() const
{
    const Progress progress = fetch_progress();
    if (!progress.is_searching) {
        return false;
    }
    for_each_surveyed_array(d_plan, [&](auto array_of, std::size_t count) {
        copy(Way::down, array_of(d_host), array_of(d_chunk.memory), count);
    });
    if (d_search.passes == 0 && d_host.frames.weights->are_uneven) {
        fetch_frames(0, d_plan.frame_count);
    }
    copy(Way::down, d_host.groups, d_chunk.memory.groups, progress.group_count);
    copy(Way::down, &d_search.floor, &d_chunk.download->floor, 1);
    copy(Way::down, &d_search.strongest, &d_chunk.download->strongest, 1);
    d_search.group_count = progress.group_count;
    d_search.line_count = 0;
    d_search.fits_per_channel = progress.fits_per_channel;
    d_search.fits_spent = progress.fits_spent;
    ++d_search.passes;
    return true;
}

template <class Real>
void SplitCopier<Real>::copy_power(Way way,
                                   std::size_t first_group,
                                   std::size_t end_group,
                                   Channel margin) const
{
    const std::size_t size = d_plan.frame_size;
    const ChannelRange span{ d_host.groups[first_group].first - margin,
                             d_host.groups[end_group - 1].last + margin };
    const std::size_t first = wrapped(span.first, size);
    const std::size_t count = std::min(span.count(), size);
    const std::size_t before_seam = std::min(count, size - first);
    Real* gpu = d_chunk.memory.spectrum.power;
    copy(way, d_host.spectrum.power + first, gpu + first, before_seam);
    copy(way, d_host.spectrum.power, gpu, count - before_seam);
}

template <class Real>
void SplitCopier<Real>::send_groups(std::size_t first, std::size_t end) const
{
    for_each_surveyed_array(d_plan, [&](auto array_of, std::size_t count) {
        if (static_cast<void*>(array_of(d_host)) != d_host.spectrum.power) {
            copy(Way::up, array_of(d_host), array_of(d_chunk.memory), count);
        }
    });
    // As far as a fit reads, which stops short of where a neighbour's writes.
    copy_power(Way::up, first, end, group_gap(d_plan) - group_margin);
    copy(Way::up, d_host.groups + first, d_chunk.memory.groups, end - first);

    Progress progress{};
    progress.group_count = static_cast<unsigned>(end - first);
    progress.fits_per_channel = d_search.fits_per_channel;
    progress.is_searching = true;
    copy(Way::up, &progress, d_chunk.progress, 1);
}

template <class Real>
void SplitCopier<Real>::fetch_lines(std::size_t first, std::size_t end) const
{
    const Progress progress = fetch_progress();
    const std::size_t count = progress.line_count;
    d_search.fits_spent += progress.fits_spent;
    copy(Way::down,
         d_host.lines + d_search.line_count.fetch_add(count),
         d_chunk.memory.lines,
         count);
    copy_power(Way::down, first, end, group_margin);
}

template class SplitCopier<float>;
template class SplitCopier<double>;

} // namespace gr::sparsefft::cuda
