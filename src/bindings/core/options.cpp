// Reads the structs of <trellis.h>. Each starts with its size, so a program and the library may differ in their
// release.

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "bindings/core/entry.hpp"

namespace trellis::detail::bindings {
namespace {

/// `least` is the struct's size in the first release that had it. What this release does not know must be zero.
template <class Struct>
void check_size(const Struct& given, std::size_t least, const char* name, const char* initializer) {
  constexpr std::size_t most = 4096;
  if (given.size < least || given.size > most)
    refuse("the size in ", name, " is ", given.size, ", not ", sizeof(Struct), "; start from ", initializer);
  const auto* const bytes = reinterpret_cast<const unsigned char*>(&given);
  if (std::any_of(bytes + std::min(sizeof(Struct), given.size), bytes + given.size, [](int byte) { return byte != 0; }))
    refuse(name, " sets members that this release of Trellis does not have");
}

int at_most(int last, int value, const char* name) {
  if (value < 0 || value > last) refuse(name, " is ", value, "; it runs from 0 to ", last);
  return value;
}

}  // namespace

trellis_options read_options(const trellis_options* options) {
  trellis_options known = TRELLIS_OPTIONS_INIT;
  if (options == nullptr) return known;
  check_size(*options, sizeof options->size, "options", "TRELLIS_OPTIONS_INIT");
  std::memcpy(&known, options, std::min(sizeof known, options->size));
  return known;
}

void check_outcomes(const trellis_outcomes* outcomes) {
  constexpr std::size_t first_size = offsetof(trellis_outcomes, nearly_singular) + sizeof(int*);
  if (outcomes != nullptr) check_size(*outcomes, first_size, "outcomes", "TRELLIS_OUTCOMES_INIT");
}

void write_lengths(const trellis_lengths& values, trellis_lengths* lengths) {
  if (lengths == nullptr) refuse("lengths is null");
  check_size(*lengths, offsetof(trellis_lengths, right), "lengths", "TRELLIS_LENGTHS_INIT");
  const std::size_t size = lengths->size;
  std::memcpy(lengths, &values, std::min(sizeof values, size));
  lengths->size = size;
}

void take_options(Call& call, const trellis_options& options) {
  call.factor.pivoting = static_cast<Pivoting>(at_most(TRELLIS_PIVOT_ALWAYS, options.pivoting, "pivoting"));
  call.factor.equilibrate = options.equilibrate != 0;
  call.factor.partitioning =
      static_cast<Partitioning>(at_most(TRELLIS_PARTITION_NEVER, options.partitioning, "partitioning"));
  call.factor.precision = static_cast<Precision>(at_most(TRELLIS_SINGLE_PRECISION, options.precision, "precision"));
  call.solve.transpose = static_cast<Transpose>(at_most(TRELLIS_CONJUGATE_TRANSPOSE, options.transpose, "transpose"));
  call.on_device = at_most(TRELLIS_DEVICE, options.memory, "memory") == TRELLIS_DEVICE;
  call.stream = options.stream;
  at_most(TRELLIS_ROW_MAJOR, options.block_order, "block_order");
  at_most(TRELLIS_BLOCK_ROW_FIRST, options.batch_order, "batch_order");
}

Boundary read_boundary(int boundary) { return static_cast<Boundary>(at_most(TRELLIS_PERIODIC, boundary, "boundary")); }

void check_factors(const Call& call, const Factors& factors) {
  if (call.scalar != factors.scalar)
    refuse("the factors are of ", factors.scalar.name(), ", but the arrays of ", call.scalar.name());
  const auto place = [](bool on_device) { return on_device ? "device" : "host"; };
  if (call.on_device != factors.on_device)
    refuse("the factors are on the ", place(factors.on_device), ", but the arrays on the ", place(call.on_device));
}

}  // namespace trellis::detail::bindings
