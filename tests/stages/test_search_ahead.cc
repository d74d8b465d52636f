// SPDX-License-Identifier: GPL-3.0-or-later
#include "cpu/cfar.h"
#include "cpu/search_ahead.h"
#include "stages/planted_channels.h"
#include "support/testing.h"

#include <vector>

namespace gr::sparsefft::test {
namespace {

// More than a vector holds, with levels that need grids of several sizes.
std::vector<double> plant_lines(PlantedChannels& chunk)
{
    std::vector<double> positions;
    for (int index = 0; index < 19; ++index) {
        positions.push_back(0.2 + 13.37 * index);
        chunk.line({ positions.back(), 0 }, index % 7 == 0 ? 8 : 3000);
    }
    chunk.finish();
    return positions;
}

List<ChannelRange> groups_of(const PlantedChannels& chunk)
{
    return cpu::find_groups(
        chunk.plan, chunk.thresholds, chunk.memory.spectrum, chunk.memory.groups);
}

const SearchResult*
result_near(const cpu::SearchAhead& ahead, const PlantedChannels& chunk, double position)
{
    const auto below = static_cast<Channel>(position);
    const SearchResult* result = ahead.result_at(chunk.memory.spectrum, below);
    return result != nullptr ? result : ahead.result_at(chunk.memory.spectrum, below + 1);
}

TEST(a_search_ahead_finds_each_line_whatever_shares_its_vector)
{
    for (const Algorithm algorithm : { Algorithm::sublinear, Algorithm::pruned }) {
        PlantedChannels chunk(algorithm);
        const std::vector<double> positions = plant_lines(chunk);
        const List<ChannelRange> groups = groups_of(chunk);
        cpu::SearchAhead together(chunk.plan, chunk.thresholds);
        cpu::SearchAhead alone(chunk.plan, chunk.thresholds);
        together.run(chunk.memory.frames, chunk.memory.spectrum, groups);

        std::size_t found = 0;
        for (ChannelRange& group : groups) {
            alone.run(chunk.memory.frames, chunk.memory.spectrum, { &group, 1 });
            for (const double position : positions) {
                if (const SearchResult* result = result_near(alone, chunk, position)) {
                    const SearchResult* shared = result_near(together, chunk, position);
                    CHECK(shared != nullptr && shared->position == result->position);
                    CHECK_NEAR((result->position - position) *
                                   chunk.plan.bins_per_channel(),
                               0,
                               0.15);
                    ++found;
                }
            }
        }
        CHECK(found == positions.size());
    }
}

TEST(a_search_ahead_is_void_once_a_line_beside_it_is_subtracted)
{
    PlantedChannels chunk;
    plant_lines(chunk);
    const Spectrum<float>& spectrum = chunk.memory.spectrum;
    cpu::SearchAhead ahead(chunk.plan, chunk.thresholds);
    ahead.run(chunk.memory.frames, spectrum, groups_of(chunk));
    CHECK(ahead.result_at(spectrum, 27) != nullptr);
    spectrum.power[28] *= 0.999F;
    CHECK(ahead.result_at(spectrum, 27) == nullptr);
    CHECK(ahead.result_at(spectrum, 40) != nullptr);
}

} // namespace
} // namespace gr::sparsefft::test
