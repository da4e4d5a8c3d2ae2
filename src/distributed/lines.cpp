#include "distributed/lines.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "distributed/level_steps.hpp"
#include "methods/shared/entries.hpp"
#include "operations/solve_each.hpp"
#include "runtime/this_thread.hpp"
#include "storage/copy.hpp"

namespace trellis::detail::ranks {
namespace {

constexpr const char* lines_label = "trellis::distributed::solve_each";

template <class T>
LineVectors<const T> as_input(const LineVectors<T>& v) {
  return {v.data, v.lines, v.unknowns};
}

/// Copies between some unknowns of some lines, and all those of `packed`. An item is a line.
template <class T, class Value>
struct MoveUnknowns {
  LineVectors<Value> lines;  ///< They are read if they are const, and written otherwise.
  Spacing order;
  std::int64_t first_line;
  const int* unknowns;  ///< Null for the first so many.
  std::int64_t count;
  LineVectors<T> packed;

  TRELLIS_INLINE void operator()(std::int64_t item) const {
    Value* const own = lines.line(first_line + order[item]);
    T* const other = packed.line(order[item]);
    for (std::int64_t k = 0; k < count; ++k) {
      Value& entry = own[lines.unknowns[unknowns != nullptr ? unknowns[k] : k]];
      if constexpr (std::is_const_v<Value>) {
        other[packed.unknowns[k]] = entry;
      } else {
        entry = other[packed.unknowns[k]];
      }
    }
  }
};

/// The ranks cut the lines into the same groups, whatever their own strides and lengths.
template <class T>
void solve_in_groups(const Factored<T>& lu, const Ranges& ranges, Transpose transpose, const LineJob<T>& job) {
  const std::int64_t unknowns = lu.geometries.unknowns();
  const std::int64_t most =
      lines_in_a_solve(ranges.own.front().global_unknowns / ranges.communicator.size() + 1, job.lines);
  Allocation allocation;
  LineVectors<T> packed{nullptr, {unknowns}, {1}};
  std::span<T> scratch;
  const auto prepare = [&] {
    carve(lu.on, "trellis::distributed::Workspace", allocation, [&](Carver& carver) {
      packed.data = carver.take<T>(unknowns * most).data();
      scratch = carver.take<T>(workspace_values<T>(lu.on, lu.method.needs(), most));
    });
    lu.method.reserve(lu.on, most);
  };
  lu.ranks.together(std::cref(prepare));
  for (std::int64_t first = 0; first < job.lines; first += most) {
    const VectorAccess<T> columns{{packed.data, 1, unknowns}, std::min(most, job.lines - first)};
    const std::int64_t items = unknowns > 0 ? columns.columns : 0;
    for_each(lu.on, lines_label, items, MoveUnknowns<T, const T>{job.b, {1}, first, nullptr, unknowns, packed});
    solve_with(lu, transpose, columns.as_const(), columns, scratch);
    for_each(lu.on, lines_label, items, MoveUnknowns<T, T>{job.x, {1}, first, nullptr, unknowns, packed});
  }
  lu.on.fence();
}

/// The matrix of a level, in `memory` of the host.
template <class T>
MatrixAccess<T> download(const Instance& on, const LineLevel<T>& level, const PackedBands& bands, Allocation& memory) {
  Allocation there;
  MatrixAccess<T> copy;
  carve(on, lines_label, there, [&](Carver& carver) { copy = bands.carve<T>(carver, level.matrix.geometry); });
  copy_blocks<T>(on, lines_label, {level.matrix.geometry, level.on_host}, {copy, level.matrix, false, T{}});
  carve(ThisThread(), "", memory, [&](Carver& carver) { copy = bands.carve<T>(carver, level.on_host); });
  if (memory.size > 0)
    on.download(std::span(memory.data.get(), memory.size), there.data.get());  // They are laid out alike.
  on.fence();
  return copy;
}

}  // namespace

/// One call's memory, and its way up and down the levels.
template <class T>
class SharedLines<T>::Solve {
 public:
  Solve(const Instance& on, const SharedLines& shared, const std::vector<Listed>& listed, std::int64_t lines)
      : on_(on), shared_(shared), listed_(listed), lines_(lines), above_(listed.size()) {
    std::int64_t most_scratch = 0;
    for (const Listed& level : listed)
      most_scratch = std::max(
          most_scratch, line_kernels<T>(on, level.forward, lines).lines_scratch(on, level.forward.unknowns, lines));
    carve(on, "trellis::distributed::Workspace", allocation_, [&](Carver& carver) {
      scratch_ = carver.take<T>(most_scratch);
      for (std::size_t k = 0; k < listed.size(); ++k) {
        const std::int64_t rows = k + 1 < listed.size() ? listed[k + 1].forward.unknowns : listed[k].count;
        above_[k] = carver.take<T>(rows * lines);
        shared.ranges_.communicator.reserve(&on, above_[k].size_bytes());
      }
    });
  }

  void run(std::size_t k, const LineJob<T>& job) const {
    Communicator& communicator = shared_.ranges_.communicator;
    const Listed& level = listed_[k];
    const LineVectors<T> next{above_[k].data(), {1}, {lines_}};
    const std::int64_t items = level.count > 0 ? lines_ : 0;
    take(level.forward, job);
    for_each(on_, lines_label, items,
             MoveUnknowns<T, const T>{as_input(job.x), job.order, 0, level.separators, level.count, next});
    if (k + 1 < listed_.size()) {
      const LineLevel<T>& join = shared_.levels_[k + 1];
      const std::span<T> theirs = above_[k].last(static_cast<std::size_t>(join.their_rows * lines_));
      communicator.receive(&on_, join.partner, theirs);
      run(k + 1, {lines_, {1}, as_input(next), next});
      communicator.send(&on_, join.partner, theirs);
    } else {
      communicator.send(&on_, shared_.ranges_.parent, above_[k]);
      communicator.receive(&on_, shared_.ranges_.parent, above_[k]);
    }
    for_each(on_, lines_label, items, MoveUnknowns<T, T>{job.x, job.order, 0, level.separators, level.count, next});
    take(level.backward, {lines_, job.order, as_input(job.x), job.x});
  }

 private:
  void take(const LineSteps<T>& steps, const LineJob<T>& job) const {
    if (steps.unknowns == 0 || (steps.count == 0 && job.b.data == job.x.data)) return;
    line_kernels<T>(on_, steps, lines_).solve_lines(on_, steps, job, scratch_);
  }

  const Instance& on_;
  const SharedLines& shared_;
  const std::vector<Listed>& listed_;
  std::int64_t lines_;
  Allocation allocation_;
  std::span<T> scratch_;
  std::vector<std::span<T>> above_;  // What each level leaves, and the rows that a partner adds to that.
};

template <class T>
SharedLines<T>::SharedLines(const Instance& on, Ranges& ranges, const Geometry& local, std::vector<LineLevel<T>> levels)
    : ranges_(ranges), levels_(std::move(levels)), bands_(levels_.front().on_host) {
  carve(on, "trellis::Factorization::shared", allocation_,
        [&](Carver& carver) { levels_.front().matrix = bands_.carve<T>(carver, local); });
}

template <class T>
void SharedLines<T>::keep(const Instance& on, const MatrixAccess<T>& A) {
  for (Lists& lists : lists_) lists.is_current = false;
  copy_blocks<T>(on, "trellis::factor::keep_matrix", {A.geometry, levels_.front().on_host},
                 {levels_.front().matrix, A, false, T{}});
}

template <class T>
bool SharedLines<T>::prepare(const Instance& on, Transpose transpose) {
  Lists& lists = lists_.at(static_cast<std::size_t>(transpose));
  if (lists.is_current) return !lists.by_level.empty();
  std::vector<LevelSteps<T>> tables;
  for (const LineLevel<T>& level : levels_) {
    const PackedBands bands(level.on_host);
    Allocation memory;
    auto steps = list_level_steps(download(on, level, bands, memory), level.separators, transpose);
    if (steps) tables.push_back(std::move(*steps));
  }
  lists.by_level.resize(tables.size() == levels_.size() ? tables.size() : 0);
  carve(on, "trellis::Factorization::steps", lists.allocation, [&](Carver& carver) {
    for (std::size_t k = 0; k < lists.by_level.size(); ++k) {
      const auto unknowns = static_cast<int>(count_unknowns(levels_[k].on_host));
      lists.by_level[k] = {upload_steps(carver, tables[k].forward, unknowns),
                           upload_steps(carver, tables[k].backward, unknowns), carver.upload(tables[k].separators),
                           static_cast<int>(tables[k].separators.size())};
    }
  });
  on.fence();
  lists.is_current = true;
  return !lists.by_level.empty();
}

template <class T>
void SharedLines<T>::solve(const Instance& on, const Peers& peers, Transpose transpose, const LineJob<T>& job) const {
  std::unique_ptr<Solve> solve;
  const auto prepare = [&] {
    solve = std::make_unique<Solve>(on, *this, lists_.at(static_cast<std::size_t>(transpose)).by_level, job.lines);
  };
  peers.together(std::cref(prepare));
  solve->run(0, job);
  on.fence();
}

template <class T>
void solve_spread_lines(const Factored<T>& lu, Ranges& ranges, const char* call, SharedLines<T>* shared,
                        Transpose transpose, std::int64_t lines, const VectorAccess<const T>& b,
                        const VectorAccess<T>& x) {
  const Geometry& one = lu.geometries.on_host();
  bool has_steps = false;
  const auto prepare = [&] { has_steps = shared != nullptr && shared->prepare(lu.on, transpose); };
  lu.ranks.together(std::cref(prepare));

  constexpr std::int64_t any = std::numeric_limits<std::int64_t>::max();
  const bool has_unknowns = count_unknowns(one) > 0;
  std::array<std::int64_t, 3> least{has_unknowns ? lines : any, has_unknowns ? -lines : any, has_steps ? 1 : 0};
  ranges.communicator.minimize(least);
  if (least[0] == any) return;
  if (least[0] != -least[1]) throw_disagreement(call, "the number of lines", least[0], -least[1]);

  for (std::int64_t column = 0; column < b.columns && least[0] > 0; ++column) {
    const LineJob<T> job = has_unknowns ? line_job(one, least[0], b, x, column) : LineJob<T>{least[0], {1}, {}, {}};
    if (least[2] != 0) {
      shared->solve(lu.on, lu.ranks, transpose, job);
    } else {
      solve_in_groups(lu, ranges, transpose, job);
    }
  }
}

TRELLIS_INSTANTIATE(class SharedLines)
TRELLIS_INSTANTIATE_FUNCTION(solve_spread_lines)

}  // namespace trellis::detail::ranks
