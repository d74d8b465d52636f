// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/log_record.h"

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>

namespace gr::sparsefft {

// The annotations of a SigMF metadata file, in the order that SigMF requires.
class SigmfAnnotations
{
public:
    // The first sample, and then the order of adding.
    using Place = std::pair<std::uint64_t, std::size_t>;

    // A track's label is `track_word` and its id. An empty `generator` is left out.
    explicit SigmfAnnotations(std::string track_word, std::string generator = {});

    Place add(const LogRecord& record);
    // Someone else's. It stays JSON text, so that nothing in it can change.
    Place keep(std::uint64_t sample_start, std::string object);
    void remove(const Place& place);

    std::size_t bytes() const { return d_bytes; }
    // The whole file. `others` is a JSON object that holds at least `global`.
    std::string document(std::string_view others) const;

private:
    std::string d_track_word;
    std::string d_generator;
    std::map<Place, std::string> d_objects;
    std::size_t d_added = 0;
    std::size_t d_bytes = 0;
};

} // namespace gr::sparsefft
