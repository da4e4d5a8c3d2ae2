#include "distributed/tree.hpp"

#include <algorithm>

#include "distributed/summary_kernels.hpp"
#include "methods/order.hpp"

namespace trellis::detail::ranks {
namespace {

constexpr const char* interfaces_label = "trellis::distributed::Factorization::interfaces";

template <class T>
struct JoinDeterminants {
  const Determinant<T>* more;
  Determinant<T>* by_system;

  TRELLIS_INLINE void operator()(std::int64_t s) const { by_system[s].join(more[s]); }
};

template <class T>
void summarize(const Instance& on, std::int64_t systems, const Cascade<T>& cascade, const Summary<T>& into) {
  if (into.length == 0) return;
  for_each_crew(on, "trellis::distributed::summarize", {systems},
                Summarize<T>{into, cascade.last().complement(), cascade.last().references()});
}

}  // namespace

template <class T>
Tree<T>::Tree(const Instance& on, Ranges& ranges, const Geometries& local, const TreeOptions& options)
    : ranges_(ranges), local_(local), systems_(local.here.num_systems), merges_(ranges.joins.size()) {
  set_up_own(on, options);
  // The outlines of this rank's node after each join, and of its partners'.
  std::vector<std::vector<Outline>> ours{outlines_of(ranges.own)};
  std::vector<std::vector<Outline>> theirs;
  for (const Join& join : ranges.joins) {
    theirs.push_back(outlines_of(join.theirs));
    ours.push_back(outlines_of(ranges.is_last(join) ? Node(join.both.size()) : join.both));
  }
  carve(on, interfaces_label, allocation_, [&](Carver& carver) {
    own_ = Summary<T>::carve(carver, ours.front());
    rejected_ = carver.take<int>(systems_).data();
    for (std::size_t k = 0; k < merges_.size(); ++k) {
      merges_[k].theirs = Summary<T>::carve(carver, theirs[k]);
      merges_[k].both = Summary<T>::carve(carver, ours[k + 1]);
    }
  });
  on.fence();
  const auto make_room_for = [&](const Summary<T>& message) {
    ranges.communicator.reserve(&on, message.message().size_bytes());
    message_rows_ = std::max(message_rows_, message.unknowns);
  };
  make_room_for(summary(merges_.size()));
  for (std::size_t k = 0; k < merges_.size(); ++k) {
    Merge& merge = merges_[k];
    make_room_for(merge.theirs);
    count({0, padded_rows(merge.theirs.unknowns)});
    const bool may_meet = ranges.is_last(ranges.joins[k]) && !ranges.periodic && !options.only_reductions;
    if (const int n = may_meet ? size_of_meeting(ours[k], theirs[k]) : 0; n > 0) {
      merge.meeting = std::make_unique<Meeting<T>>(on, systems_, n, summary(k), merge.theirs);
      count(merge.meeting->direct().needs(), natural_flops(merge.meeting->geometry()));
    } else {
      set_up_stack(on, k, ours[k], theirs[k]);
    }
  }
}

template <class T>
void Tree<T>::set_up_own(const Instance& on, const TreeOptions& options) {
  const int side = side_of_only_border(on, local_.on_host(), ranges_.own);
  if (side != 0 && !options.wants_segments && !options.only_reductions) {
    sweep_ = std::make_unique<EndSweep<T>>(on, local_.on_host(), side);
    return count(sweep_->needs(), natural_flops(local_.on_host()));
  }
  const bool segments = options.wants_segments || (options.allows_segments && local_.longest() > long_segment_length);
  for (Geometries left = local_;; left = cascade_.reduced()) {
    const bool cuts = segments && needs_segments(left.on_host());
    cascade_.add(on, left, choose_separators(left.on_host(), ranges_.own, cuts), cascade_.levels().empty());
    if (!cuts) return count(cascade_);
  }
}

template <class T>
void Tree<T>::set_up_stack(const Instance& on, std::size_t k, const std::vector<Outline>& ours,
                           const std::vector<Outline>& theirs) {
  const Join& join = ranges_.joins[k];
  Merge& merge = merges_[k];
  merge.tables.periodic = ranges_.periodic && ranges_.is_last(join);
  for (std::size_t s = 0; s < join.both.size(); ++s) {
    merge.tables.rows.append(ours[s].rows + theirs[s].rows);
    for (const Outline& half : {ours[s], theirs[s]}) {
      for (int i = 0; i < half.rows; ++i) merge.tables.sizes.append(half.size(i));
    }
  }
  const Geometry on_host = merge.tables.on_host();
  const PackedBands bands(on_host);
  carve(on, interfaces_label, merge.allocation, [&](Carver& carver) {
    merge.joined = bands.carve<T>(carver, merge.tables.upload(carver));
    merge.references = carver.take<RowReference<RealOf<T>>>(merge.tables.sizes.total()).data();
  });
  on.fence();
  const Geometries rows{merge.joined.geometry, on_host};
  merge.cascade.add(on, rows,
                    on_host.periodic ? last_block_rows(on_host) : choose_separators(on_host, join.both, false), false);
  if (on_host.periodic) merge.cascade.add(on, merge.cascade.reduced(), no_separators(systems_), false);
  count(merge.cascade);
  count({0, padded_rows(merge.tables.sizes.total())});
}

template <class T>
void Tree<T>::count(const WorkspaceNeeds& needs, const Flops& flops) {
  needs_ = {std::max(needs_.largest_block, needs.largest_block), needs_.rows + needs.rows};
  flops_ = {flops_.factor + flops.factor, flops_.solve + flops.solve};
}

template <class T>
void Tree<T>::count(const Cascade<T>& cascade) {
  count({}, cascade.flops());
  for (const auto& level : cascade.levels()) count(level->needs());
}

template <class T>
std::string Tree<T>::describe() const {
  if (sweep_)
    return section("across ranks, from the end of each system to this rank's border", sweep_->direct().describe());
  return section("across ranks, each reduced to its ends", cascade_.levels().front()->describe());
}

template <class T>
void Tree<T>::factor(const Instance& on, const RangeAccess<T>& A, std::span<int> rejected, Trouble& trouble) {
  Communicator& communicator = ranges_.communicator;
  trouble.attempt([&] { reduce_own(on, A); });
  for (std::size_t k = 0; k < merges_.size(); ++k) {
    communicator.receive(&on, ranges_.joins[k].partner, merges_[k].theirs.message());
    trouble.attempt([&] { reduce_joined(on, summary(k), merges_[k]); });
  }
  communicator.send(&on, ranges_.parent, summary(merges_.size()).message());
  on.download(rejected, rejected_);
  on.fence();
  communicator.counts().flops += flops_.factor;
}

template <class T>
void Tree<T>::reduce_own(const Instance& on, const RangeAccess<T>& A) {
  if (sweep_) return sweep_->reduce(on, A, own_, rejected_);
  cascade_.reduce(on, A.local, nullptr, fill(on, "trellis::distributed::clear", rejected_, systems_, 0));
  summarize(on, systems_, cascade_, own_);
  for_each_crew(on, "trellis::distributed::add_ends", {systems_}, AddEnds<T>{own_, A});
}

template <class T>
void Tree<T>::reduce_joined(const Instance& on, const Summary<T>& ours, const Merge& merge) {
  if (merge.meeting) return merge.meeting->factor(on, rejected_);
  for_each_crew(on, "trellis::distributed::join", {systems_},
                JoinSummaries<T>{ours, merge.theirs, merge.both, merge.joined, merge.references});
  merge.cascade.reduce(on, merge.joined, merge.references, rejected_);
  summarize(on, systems_, merge.cascade, merge.both);
}

template <class T>
void Tree<T>::solve(const Instance& on, bool transposed, const VectorAccess<const T>& b, const VectorAccess<T>& x,
                    std::span<T> scratch) const {
  const auto rest = [&](const VectorAccess<T>& left, std::span<T> room) { solve_node(on, transposed, 0, left, room); };
  if (sweep_) {
    const VectorAccess<T> at_border = sweep_->forward(on, transposed, b, x, scratch);
    rest(at_border, scratch);
    sweep_->backward(on, transposed, at_border, x, scratch);
  } else {
    cascade_.solve(on, transposed, b, x, scratch, rest);
  }
  ranges_.communicator.counts().flops += flops_.solve * b.columns;
}

/// Replaces the dense right-hand sides of this rank's summary after k joins by the solution.
template <class T>
void Tree<T>::solve_node(const Instance& on, bool transposed, std::size_t k, const VectorAccess<T>& ours,
                         std::span<T> scratch) const {
  Communicator& communicator = ranges_.communicator;
  const auto message_of = [](const VectorAccess<T>& v) {
    return std::span<T>(v.values.data, static_cast<std::size_t>(v.values.column_stride * v.columns));
  };
  if (k == merges_.size()) {
    communicator.send(&on, ranges_.parent, message_of(ours));
    return communicator.receive(&on, ranges_.parent, message_of(ours));
  }
  const Merge& merge = merges_[k];
  const VectorAccess<T> theirs = take_dense_vectors(scratch, merge.theirs.unknowns, ours.columns);
  communicator.receive(&on, ranges_.joins[k].partner, message_of(theirs));
  if (merge.meeting) {
    merge.meeting->solve(on, transposed, ours, theirs.values.data, scratch);
  } else {
    const VectorAccess<T> joined = take_vectors(scratch, merge.tables.sizes.total(), ours.columns);
    const auto move = [&](bool apart) {
      for_each_crew(
          on, "trellis::distributed::join_vectors", {systems_},
          JoinVectors<T>{summary(k).outlines, merge.theirs.outlines, ours.values, theirs.values, joined, apart});
    };
    move(false);
    merge.cascade.solve(
        on, transposed, joined.as_const(), joined, scratch,
        [&](const VectorAccess<T>& left, std::span<T> room) { solve_node(on, transposed, k + 1, left, room); });
    move(true);
  }
  communicator.send(&on, ranges_.joins[k].partner, message_of(theirs));
}

template <class T>
void Tree<T>::multiply_determinants(const Instance& on, Determinant<T>* by_system) const {
  const auto by_direct = [&](const Direct<T>& direct) {
    const Buffer<Determinant<T>> more(on, "trellis::log_determinant::part", systems_);
    direct.determinants(on, more.data());
    for_each(on, "trellis::determinants", systems_, JoinDeterminants<T>{more.data(), by_system});
    on.fence();
  };
  if (sweep_) by_direct(sweep_->direct());
  for (const auto& level : cascade_.levels()) level->multiply_determinants(on, by_system);
  for (const Merge& merge : merges_) {
    if (merge.meeting) by_direct(merge.meeting->direct());
    for (const auto& level : merge.cascade.levels()) level->multiply_determinants(on, by_system);
  }
}

template <class T>
std::vector<LineLevel<T>> Tree<T>::line_levels() const {
  std::vector<LineLevel<T>> levels;
  const auto add = [&](const Cascade<T>& cascade, LineLevel<T> next) {
    for (std::size_t k = 0; k < cascade.levels().size(); ++k) {
      next.separators = cascade.separators(k).rows;
      levels.push_back(next);
      next = {cascade.levels()[k]->complement(), cascade.separators(k).reduced.on_host()};
    }
  };
  add(cascade_, {{}, local_.on_host()});
  for (std::size_t k = 0; k < merges_.size(); ++k) {
    const Merge& merge = merges_[k];
    add(merge.cascade, {merge.joined, merge.tables.on_host(), ranges_.joins[k].partner, merge.theirs.unknowns});
  }
  return levels;
}

TRELLIS_INSTANTIATE(class Tree)

}  // namespace trellis::detail::ranks
