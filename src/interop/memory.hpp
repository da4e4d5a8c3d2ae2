#pragma once

#include <optional>
#include <string>

namespace trellis::detail {

/// Empty if the process can get so many more bytes, and otherwise words such as "9.5 GB of memory, but 2 GB is
/// available". The count is a double because sizes from a file may multiply past 64 bits.
std::optional<std::string> memory_shortfall(double bytes);

}  // namespace trellis::detail
