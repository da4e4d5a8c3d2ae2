#pragma once

#include <string>
#include <string_view>

#include "interop/line_reader.hpp"

namespace trellis::detail {

inline constexpr std::string_view example_banner = "'%%MatrixMarket matrix coordinate real general'";

/// Says what a file is whose first line, the reader's current one, is no Matrix Market banner, and what to do with it.
/// Moves the reader on.
std::string describe_other_format(LineReader& reader);

}  // namespace trellis::detail
