#pragma once

#include "interop/files.hpp"
#include "support/messages.hpp"

namespace trellis::test {

using Values = std::vector<std::complex<double>>;

inline const std::string general = "%%MatrixMarket matrix coordinate real general\n";

inline std::string banner(const std::string& words) { return "%%MatrixMarket matrix " + words + "\n"; }

/// Column after column.
inline Values values_of(const std::string& text) { return to_dense(parse(text)).values; }

inline testing::AssertionResult refused(const std::string& text, int line, std::string_view cause,
                                        const ReadOptions& options = {}) {
  return throws<InputError>([&] { parse(text, options); }, {"in.mtx, line " + std::to_string(line) + ":", cause});
}

}  // namespace trellis::test
