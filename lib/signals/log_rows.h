// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signals/log_record.h"

#include <string>

// Records as lines of text, each with its newline. What is not known is empty, or null.
namespace gr::sparsefft {

// The logger block's, or those of the command line's list of ended signals.
enum class Columns { log, list };

std::string csv_header(Columns columns);
std::string csv_row(const LogRecord& record, Columns columns);
std::string json_row(const LogRecord& record);

} // namespace gr::sparsefft
