// SPDX-License-Identifier: GPL-3.0-or-later
#include "cuda/download_reader.h"

#include "algorithm/findings.h"
#include "algorithm/selection.h"

#include <algorithm>

namespace gr::sparsefft::cuda {
namespace {

// What did not fit in the usual download.
template <class Item>
List<Item> fetch(const Item* on_gpu,
                 std::size_t count,
                 std::vector<Item>& storage,
                 const Stream& stream)
{
    storage.resize(count);
    download(storage.data(), on_gpu, count * sizeof(Item), stream);
    wait_for(stream);
    return { storage.data(), count };
}

} // namespace

template <class Real>
bool DownloadReader<Real>::needs_further_passes(std::size_t slot) const
{
    return answer_in(slot)->lacks_report();
}

template <class Real>
void DownloadReader<Real>::report_to(Task& task, std::size_t slot)
{
    const Plan& plan = d_memory.work.plan;
    Download* answer = answer_in(slot);
    task.report.finite = answer->is_finite != 0;
    if (!task.report.finite) {
        report_unknown(plan, task.pattern, task.report.result);
        return;
    }
    Findings findings;
    findings.lines = { reinterpret_cast<Line*>(answer + 1),
                       std::min<std::size_t>(answer->lines_found,
                                             d_memory.work.reported_lines()) };
    findings.lines_found = answer->lines_found;
    findings.bands = { answer->bands.data(), answer->band_count };
    findings.floor = answer->floor;
    findings.mean_noise = answer->mean_noise;
    findings.strongest = answer->strongest;
    findings.noise_scale = answer->noise_scale;
    const ChunkMemory<Real>& memory = d_memory.chunks[slot].memory;
    if (answer->band_count > Download::usual_bands) {
        findings.bands = fetch(memory.bands, answer->band_count, d_many_bands, d_stream);
    }
    if (task.selection) {
        // Weaker lines move up in place of those that are left out.
        if (findings.lines_found > findings.lines.size) {
            findings.lines =
                fetch(memory.lines, answer->lines_fitted, d_many_lines, d_stream);
            findings.lines.filter(
                [](const Line& line) { return line.amplitude.power() > 0; });
        }
        apply_selection(*task.selection, plan, findings);
    }
    report(plan, task.pattern, findings, task.report.result);
}

template class DownloadReader<float>;
template class DownloadReader<double>;

} // namespace gr::sparsefft::cuda
