#include "operations/arrow.hpp"

#include <utility>

namespace trellis::test {

Arrow::Arrow(System core, Width width)
    : core_(std::move(core)),
      has_border_(width.has_value()),
      width_(width.value_or(0)),
      right_(core_.unknowns(), width_),
      bottom_(width_, unknowns()) {}

bool Arrow::stores(int r, int c) const {
  const int n = core_.unknowns();
  return r >= n || c >= n || (c >= core_.first_column(r) && c < core_.end_column(r));
}

const Number& Arrow::operator()(int r, int c) const {
  const int n = core_.unknowns();
  return r >= n ? bottom_(r - n, c) : c >= n ? right_(r, c - n) : core_(r, c);
}

Number& Arrow::operator()(int r, int c) { return const_cast<Number&>(std::as_const(*this)(r, c)); }

void Arrow::for_each(const std::function<void(int, int)>& visit) const {
  const int n = core_.unknowns();
  for (int r = 0; r < unknowns(); ++r) {
    for (int c = r < n ? core_.first_column(r) : 0; c < (r < n ? core_.end_column(r) : n); ++c) visit(r, c);
    for (int c = n; c < unknowns(); ++c) visit(r, c);
  }
}

std::int64_t count_unknowns(const Arrows& A) {
  std::int64_t count = 0;
  for (const Arrow& system : A) count += system.unknowns();
  return count;
}

bool same_bits(const Arrows& A, const Arrows& B) {
  bool same = true;
  for (std::size_t s = 0; s < A.size(); ++s) {
    A[s].for_each([&](int r, int c) { same = same && same_bits({&A[s](r, c), 1}, {&B[s](r, c), 1}); });
  }
  return same;
}

}  // namespace trellis::test
