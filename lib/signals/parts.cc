// SPDX-License-Identifier: GPL-3.0-or-later
#include "signals/parts.h"

#include "signals/growth.h"
#include "signals/seeds.h"
#include "signals/standing.h"

#include <numeric>
#include <optional>

namespace gr::sparsefft {
namespace {

// These bound the work on a spectrogram that is nothing but signals.
constexpr int most_rounds = 16;
constexpr std::size_t most_parts = 1024;

} // namespace

std::vector<Part> find_parts(const Cells& cells, Boxes taken)
{
    const Box all{ cells.frames(), cells.channels() };
    taken.erase(std::remove_if(taken.begin(),
                               taken.end(),
                               [&](const Box& box) { return !box.meets(all); }),
                taken.end());
    SeedFinder finder(cells);
    for (const Box& box : taken) {
        finder.remove(box);
    }
    std::vector<Part> parts;
    // Seeds that were used, or came to nothing.
    Boxes spent = taken;
    Boxes shaded;

    const auto grow_all = [&](const Boxes& seeds) {
        const auto known = static_cast<std::ptrdiff_t>(spent.size());
        shaded.clear();
        for (const Box& seed : seeds) {
            const auto meets_seed = [&](const Box& box) { return box.meets(seed); };
            if (parts.size() == most_parts ||
                std::any_of(spent.begin() + known, spent.end(), meets_seed) ||
                std::any_of(shaded.begin(), shaded.end(), meets_seed)) {
                continue;
            }
            const std::optional<Growth> growth = grow(cells, seed, taken);
            const Standing standing =
                growth ? standing_of(cells, *growth, taken) : Standing::noise;
            const Box claim =
                growth && standing != Standing::noise ? claim_of(growth->part) : seed;
            if (growth &&
                (standing == Standing::sure || standing == Standing::marginal)) {
                Part& part = parts.emplace_back(growth->part);
                part.is_marginal = standing == Standing::marginal;
                finder.shade(shaded.emplace_back(Box{ part.box.frames, part.skirts }),
                             growth->spectrum);
                taken.push_back(claim);
            }
            spent.push_back(claim);
            finder.remove(spent.back());
        }
        return spent.begin() + known != spent.end();
    };
    for (int round = 0; round < most_rounds && grow_all(finder.strong_seeds()); ++round) {
    }
    for (int round = 0; round < most_rounds && grow_all(finder.seeds()); ++round) {
    }
    for (const Part& part : parts) {
        spent.push_back({ part.box.frames, part.skirts });
    }
    grow_all(finder.brief_seeds(spent));
    return parts;
}

std::vector<std::size_t> most_energetic_first(const std::vector<Part>& parts)
{
    std::vector<std::size_t> order(parts.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](std::size_t one, std::size_t other) {
        return energy_of(parts[one]) > energy_of(parts[other]);
    });
    return order;
}

} // namespace gr::sparsefft
