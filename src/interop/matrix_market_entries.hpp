#pragma once

#include <cstdint>
#include <vector>

#include <trellis/interop/host_matrix.hpp>

#include "interop/line_reader.hpp"
#include "interop/matrix_market_header.hpp"

namespace trellis::detail {

/// An entry and where it came from.
struct FileEntry {
  MatrixEntry entry;
  std::int64_t line = 0;
  bool was_mirrored = false;
};

struct FileEntries {
  std::vector<FileEntry> entries;
  bool is_complex = false;
};

/// Reads the entries that the header promises, as the file lists them. They lie within the extents, counted from zero.
FileEntries read_entries(LineReader& reader, const MatrixMarketHeader& header);

}  // namespace trellis::detail
