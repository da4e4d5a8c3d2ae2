#include "distributed/level_steps.hpp"

#include <algorithm>
#include <utility>

#include "backends/backend.hpp"
#include "runtime/this_thread.hpp"
#include "storage/couplings.hpp"
#include "storage/offset_table.hpp"

namespace trellis::detail::ranks {
namespace {

/// An entry of B or of V, by the unknowns that it couples.
template <class T>
struct Link {
  int separator;
  int interior;
  T value;
};

enum class Towards : bool { separators, interior };

/// Steps that subtract the links' products from one of their two sides. Those that underflow are left out.
template <class T>
void append_links(StepTables<T>& tables, std::vector<Link<T>> links, Towards towards, Transpose transpose) {
  const auto target_of = [&](const Link<T>& link) {
    return towards == Towards::interior ? link.interior : link.separator;
  };
  std::erase_if(links, [](const Link<T>& link) { return magnitude(link.value) < smallest_normal<RealOf<T>>; });
  std::ranges::stable_sort(links, {}, target_of);
  for (std::size_t k = 0; k < links.size(); ++k) {
    const Link<T>& link = links[k];
    if (k == 0 || target_of(links[k - 1]) != target_of(link))
      tables.steps.push_back({from_real<T>(1), target_of(link)});
    ++tables.steps.back().terms;
    tables.terms.push_back({transpose == Transpose::conjugate ? conjugate(link.value) : link.value,
                            towards == Towards::interior ? link.separator : link.interior});
  }
}

template <class T>
void append_shifted(StepTables<T>& tables, const StepTables<T>& more, int origin) {
  for (const LineStep<T>& step : more.steps) {
    tables.steps.push_back(
        {step.scale, origin + step.target, step.terms, step.partner < 0 ? -1 : origin + step.partner});
  }
  for (const LineTerm<T>& term : more.terms) tables.terms.push_back({term.factor, origin + term.source});
}

template <class T>
class SegmentSteps {
 public:
  SegmentSteps(const MatrixAccess<T>& A, std::int64_t first_row, std::int64_t rows)
      : A_(A),
        first_row_(first_row),
        last_row_(first_row + rows - 1),
        origin_(unknown(first_row)),
        unknowns_(unknown(first_row + rows) - origin_) {}

  bool append_to(LevelSteps<T>& level, Transpose transpose) {
    if (unknowns_ == 0) return true;
    const std::optional<StepTables<T>> plain = list(Transpose::none);
    const std::optional<StepTables<T>> asked = transpose == Transpose::none ? plain : list(transpose);
    if (!plain || !asked) return false;
    find_links(*plain);
    if (transpose == Transpose::none) {
      append_shifted(level.forward, *asked, origin_);
      append_links(level.forward, B_, Towards::separators, transpose);
      append_links(level.backward, V_, Towards::interior, transpose);
    } else {
      append_links(level.forward, V_, Towards::separators, transpose);
      append_links(level.backward, B_, Towards::interior, transpose);
      append_shifted(level.backward, *asked, origin_);
    }
    return true;
  }

 private:
  int unknown(std::int64_t i) const { return static_cast<int>(A_.geometry.first_unknown[i]); }

  std::optional<StepTables<T>> list(Transpose transpose) const {
    GeometryTables tables;
    if (!A_.geometry.has_common_size()) tables.sizes.tabulate();
    tables.rows.append(last_row_ + 1 - first_row_);
    for (std::int64_t i = first_row_; i <= last_row_; ++i) tables.sizes.append(A_.geometry.size(0, i));
    MatrixAccess<T> segment = A_;
    segment.geometry = tables.on_host();
    for (Band<T>* band : {&segment.below, &segment.on, &segment.above}) band->first_block = {&first_row_, 0};
    return list_steps(segment, Pivoting::when_needed, transpose);
  }

  void find_links(const StepTables<T>& plain) {
    const LineSteps<T> steps{plain.steps.data(), plain.terms.data(), std::ssize(plain.steps), unknowns_};
    for (const int side : {-1, 1}) {
      const std::int64_t i = side < 0 ? first_row_ : last_row_;
      const Coupling<T> C = coupling(A_, false, 0, i, side);
      const Coupling<T> transposed_B = coupling(A_, true, 0, i, side);
      for (int c = 0; c < C.width; ++c) {
        const int separator = unknown(C.neighbour) + c;
        std::vector<T> spike(static_cast<std::size_t>(unknowns_));
        for (int r = 0; r < A_.geometry.size(0, i); ++r) {
          spike.begin()[unknown(i) - origin_ + r] = C.block(r, c);
          B_.push_back({separator, unknown(i) + r, transposed_B.block(r, c)});
        }
        solve_line_by_line<T>(ThisThread(), steps, {1, {}, {spike.data(), {}, {1}}, {spike.data(), {}, {1}}});
        for (int u = 0; u < unknowns_; ++u) V_.push_back({separator, origin_ + u, spike.begin()[u]});
      }
    }
  }

  const MatrixAccess<T>& A_;
  std::int64_t first_row_;
  std::int64_t last_row_;
  int origin_;
  int unknowns_;
  std::vector<Link<T>> B_;
  std::vector<Link<T>> V_;
};

}  // namespace

template <class T>
std::optional<LevelSteps<T>> list_level_steps(const MatrixAccess<T>& A, std::span<const std::int64_t> separators,
                                              Transpose transpose) {
  LevelSteps<T> level;
  std::int64_t first = 0;
  for (const std::int64_t row : separators) {
    if (!SegmentSteps<T>(A, first, row - first).append_to(level, transpose)) return {};
    for (int r = 0; r < A.geometry.size(0, row); ++r)
      level.separators.push_back(static_cast<int>(A.geometry.first_unknown[row]) + r);
    first = row + 1;
  }
  if (!SegmentSteps<T>(A, first, A.geometry.rows(0) - first).append_to(level, transpose)) return {};
  return level;
}

TRELLIS_INSTANTIATE_FUNCTION(list_level_steps)

}  // namespace trellis::detail::ranks
