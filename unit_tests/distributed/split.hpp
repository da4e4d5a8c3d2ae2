#pragma once

// Every rank builds the whole of each test's batch, keeps its own part, and gathers the whole answer. All ranks then
// check the same values, so a failed assertion ends a test on all of them.

#include <cstdint>
#include <vector>

#include "support/batch.hpp"
#include "support/generators.hpp"

namespace trellis::test {

int my_rank();
int num_ranks();

/// By system: the first block row of each rank, and then the number of block rows.
using Split = std::vector<std::vector<int>>;

Split even_split(const Batch& batch);
/// Ranges of any length, many of them empty or of one block row, and different for each system.
Split random_split(Generator& generate, const Batch& batch);

std::vector<Sizes> my_sizes(const Batch& batch, const Split& split);
/// For each of this rank's unknowns, its number in the whole batch.
std::vector<std::int64_t> my_unknowns(const Batch& batch, const Split& split);

Vectors my_part(const Vectors& whole, const std::vector<std::int64_t>& unknowns);
/// Collective.
Vectors gathered(const Vectors& part, const std::vector<std::int64_t>& unknowns, std::int64_t rows);
/// Collective.
bool same_on_all_ranks(const std::vector<std::int64_t>& values);

}  // namespace trellis::test
