// The pivoting path for rings, and for the lines of a grid. Each system that must pivot is collected on one rank, which
// factors it as one node does. A solve sends b there, and fetches x.

#include <algorithm>
#include <vector>

#include "distributed/pivoting_path.hpp"
#include "distributed/routes.hpp"
#include "distributed/shared_outcomes.hpp"
#include "methods/periodic/fold.hpp"
#include "runtime/for_each.hpp"
#include "runtime/for_each_crew.hpp"

namespace trellis::detail::ranks {
namespace {

constexpr const char* collected_label = "trellis::distributed::Factorization::pivoted";

/// Packs the block rows of each parcel as [ lower | diagonal | upper ], column-major, or unpacks them.
template <class T>
struct MoveBlockRows {
  const Parcel* parcels;
  RangeAccess<T> A;
  T* message;
  bool unpacks;

  template <class Crew>
  KOKKOS_FUNCTION void operator()(const Crew& crew, std::int64_t k, std::byte* /*scratch*/) const {
    const Parcel parcel = parcels[k];
    const Geometry& geometry = A.local.geometry;
    T* next = message + parcel.first_value;
    for (std::int64_t i = parcel.first_row; i < parcel.first_row + parcel.rows; ++i) {
      const int n = geometry.size(parcel.system, i);
      for (int side = -1; side <= 1; ++side) {
        const int width = parcel.width(geometry, i, side);
        if (n == 0 || width == 0) continue;
        const Block<T> own = writable(A.beside(parcel.system, i, side, n, width));
        const Block<T> packed{next, 1, n};
        const Block<T> to = unpacks ? own : packed;
        const Block<T> from = unpacks ? packed : own;
        in_kernel::for_each_place(crew, n, width, [&](std::int64_t r, std::int64_t c) { to(r, c) = from(r, c); });
        next += std::int64_t{n} * width;
      }
    }
  }
};

/// The same for vectors, which are read if they are const, and written otherwise.
template <class T, class Value>
struct MoveParcelRows {
  const Parcel* parcels;
  Geometry geometry;
  VectorAccess<Value> v;
  T* message;

  template <class Crew>
  KOKKOS_FUNCTION void operator()(const Crew& crew, std::int64_t k, std::byte* /*scratch*/) const {
    const Parcel parcel = parcels[k];
    Block<T> packed{message + parcel.first_unknown * v.columns, 1, parcel.unknowns};
    for (std::int64_t i = parcel.first_row; i < parcel.first_row + parcel.rows; ++i) {
      const int n = geometry.size(parcel.system, i);
      const Block<Value> own = v.at(geometry, parcel.system, i);
      const Block<T> to = std::is_const_v<Value> ? packed : writable<T>({own.data, own.row_stride, own.column_stride});
      const Block<T> from =
          std::is_const_v<Value> ? writable<T>({own.data, own.row_stride, own.column_stride}) : packed;
      in_kernel::for_each_place(crew, n, v.columns, [&](std::int64_t r, std::int64_t c) { to(r, c) = from(r, c); });
      packed = packed.from(n, 0);
    }
  }
};

template <class T>
struct PlaceDeterminants {
  const std::int64_t* chosen;
  const Determinant<T>* held;
  int rank;
  int ranks;
  Determinant<T>* by_system;

  TRELLIS_INLINE void operator()(std::int64_t item) const {
    by_system[chosen[item] * ranks + rank] = held[chosen[item]];
  }
};

/// Partial pivoting on some of the systems of a batch on one rank.
template <class T>
class ChosenSystems {
 public:
  ChosenSystems(const Instance& on, const Geometries& geometries) : geometries_(geometries), planner_(on, geometries) {
    if (geometries.here.periodic) fold_ = std::make_unique<Fold<T>>(geometries, Pivoting::always);
  }

  /// Returns outcomes for the whole batch, of which only theirs mean anything.
  std::vector<Outcome> factor(const Instance& on, const MatrixAccess<T>& A, const std::vector<std::int64_t>& chosen) {
    std::vector<Outcome> outcomes(static_cast<std::size_t>(geometries_.here.num_systems));
    if (fold_) {
      fold_->choose(on, chosen);
      fold_->factor(on, A, outcomes);
      return outcomes;
    }
    for (const std::int64_t s : chosen) outcomes.begin()[s].pivoted = true;
    Outcome* marks = nullptr;
    carve(on, collected_label, marks_, [&](Carver& carver) { marks = carver.upload(outcomes); });
    stage_.lay_out(on, collected_label, planner_, {geometries_.here, true}, marks, {{}, marks});
    return stage_.factor_with_pivots(on, A);
  }

  std::string describe() const { return fold_ ? fold_->describe() : stage_.choice.describe(); }

  void solve(const Instance& on, bool transposed, const VectorAccess<T>& v, std::span<T> scratch) const {
    if (!fold_) return stage_.solve(on, {transposed, v.as_const(), v}, scratch);
    fold_->scatter(on, fold_->solve(on, transposed, v.as_const(), scratch), v);
  }

  void determinants(const Instance& on, Determinant<T>* by_system) const {
    if (fold_) return fold_->determinants(on, by_system);
    const Buffer<T> pivots(on, "trellis::log_determinant::pivots", stage_.plan.unknowns);
    stage_.choice.kernels->pivots(on, stage_.factors,
                                  fill(on, "trellis::determinants", pivots.data(), std::ssize(pivots), T{}));
    multiply_pivots(on, geometries_.here, pivots.data(), by_system);
    on.fence();
  }

 private:
  Geometries geometries_;
  Planner planner_;
  std::unique_ptr<Fold<T>> fold_;  // or else the stage
  Stage<T> stage_;
  Allocation marks_;
};

template <class T>
class Collector final : public PivotingPath<T> {
 public:
  Collector(Ranges& ranges, const Geometries& local)
      : ranges_(ranges),
        local_(local),
        rank_(ranges.communicator.rank()),
        ranks_(ranges.communicator.size()),
        shared_(local.here.num_systems) {
    for (std::int64_t s = rank_; s < local.here.num_systems; s += ranks_) {
      held_unknowns_ += ranges.own.begin()[s].global_unknowns;
      largest_block_ = std::max(largest_block_, static_cast<int>(ranges.own.begin()[s].global_largest_block));
    }
  }

  /// The two messages, the collected vectors, and those of a folded ring.
  WorkspaceNeeds needs() const override {
    const int folds = ranges_.periodic ? 1 : 0;
    return {(1 + folds) * largest_block_, padded_rows(own_unknowns()) + (2 + folds) * padded_rows(held_unknowns_)};
  }

  void reserve(const Instance& on, std::int64_t columns) const override {
    ranges_.communicator.reserve(&on, static_cast<std::size_t>((own_unknowns() + held_unknowns_) * columns) * sizeof(T),
                                 2 * static_cast<std::size_t>(ranks_));
  }

  std::string describe() const override {
    return section(concatenate("each collected on one rank, ", chosen_.size(), " on this one"),
                   chosen_.empty() ? "" : solver_->describe());
  }

  void factor(const Instance& on, const char* call, const RangeAccess<T>& A, std::span<Outcome> outcomes,
              std::int64_t /*units*/) override {
    Communicator& communicator = ranges_.communicator;
    const Holdings& holdings = holdings_of(ranges_, call, local_.on_host());
    communicator.together(call, {}, [&] {
      if (!solver_) make_room(on, holdings);
      choose(on, holdings, outcomes);
    });
    constexpr const char* label = "trellis::distributed::collect::matrix";
    for_each_crew(on, label, {std::ssize(outgoing_), largest_block_},
                  MoveBlockRows<T>{outgoing_here_, A, sent_, false});
    values_.exchange(communicator, &on, sizeof(T), sent_, received_);
    communicator.together(call, {}, [&] {
      if (chosen_.empty()) return;
      for_each_crew(on, label, {std::ssize(incoming_), largest_block_},
                    MoveBlockRows<T>{incoming_here_, {matrix_}, received_, true});
      const std::vector<Outcome> found = solver_->factor(on, matrix_, chosen_);
      for (const std::int64_t k : chosen_) shared_.offer(k * ranks_ + rank_, found.begin()[k]);
    });
    shared_.share(communicator);
    shared_.copy_to(outcomes);
  }

  void solve(const Instance& on, bool transposed, const VectorAccess<const T>& b, std::span<T> scratch) const override {
    constexpr const char* label = "trellis::distributed::collect::vectors";
    T* const sent = take_vectors(scratch, own_unknowns(), b.columns).values.data;
    T* const received = take_vectors(scratch, held_unknowns_, b.columns).values.data;
    const VectorAccess<T> whole = take_vectors(scratch, held_unknowns_, b.columns);
    const std::size_t unit = static_cast<std::size_t>(b.columns) * sizeof(T);
    for_each_crew(on, label, {std::ssize(outgoing_)}, MoveParcelRows<T, const T>{outgoing_here_, local_.here, b, sent});
    rows_.exchange(ranges_.communicator, &on, unit, sent, received);
    if (!chosen_.empty()) {
      const Crews crews{std::ssize(incoming_)};
      for_each_crew(on, label, crews, MoveParcelRows<T, T>{incoming_here_, matrix_.geometry, whole, received});
      solver_->solve(on, transposed, whole, scratch);
      for_each_crew(on, label, crews,
                    MoveParcelRows<T, const T>{incoming_here_, matrix_.geometry, whole.as_const(), received});
    }
    rows_.exchange(ranges_.communicator, &on, unit, sent, received, Routes::Way::back);
  }

  void store(const Instance& on, std::span<T> scratch, const VectorAccess<T>& x) const override {
    for_each_crew(on, "trellis::distributed::collect::store", {std::ssize(outgoing_)},
                  MoveParcelRows<T, T>{outgoing_here_, local_.here, x, scratch.data()});
  }

  void determinants(const Instance& on, Determinant<T>* by_system) const override {
    if (chosen_.empty()) return;
    const Buffer<Determinant<T>> held(on, "trellis::log_determinant::part", matrix_.geometry.num_systems);
    solver_->determinants(on, held.data());
    for_each(on, "trellis::determinants", std::ssize(chosen_),
             PlaceDeterminants<T>{chosen_here_, held.data(), rank_, ranks_, by_system});
    on.fence();
  }

 private:
  std::int64_t own_unknowns() const { return local_.unknowns(); }

  /// For all the systems that this rank may collect.
  void make_room(const Instance& on, const Holdings& holdings) {
    const Geometry on_host = holdings.tables.on_host();
    const PackedBands bands(on_host);
    carve(on, collected_label, for_matrix_,
          [&](Carver& carver) { matrix_ = bands.carve<T>(carver, holdings.tables.upload(carver)); });
    on.fence();
    solver_ = std::make_unique<ChosenSystems<T>>(on, Geometries{matrix_.geometry, on_host});
  }

  void choose(const Instance& on, const Holdings& holdings, std::span<const Outcome> outcomes) {
    const std::int64_t held = matrix_.geometry.num_systems;
    chosen_.clear();
    for (std::int64_t k = 0; k < held; ++k) {
      if (outcomes.begin()[k * ranks_ + rank_].pivoted) chosen_.push_back(k);
    }
    outgoing_.clear();
    incoming_.clear();
    values_.clear();
    rows_.clear();
    for (int rank = 0; rank < ranks_; ++rank) {
      for (std::int64_t s = rank; s < std::ssize(outcomes); s += ranks_) {
        if (outcomes.begin()[s].pivoted) post(rank, holdings.outgoing.begin()[s], true);
      }
      for (const std::int64_t k : chosen_) post(rank, holdings.incoming.begin()[rank * held + k], false);
    }
    shared_.clear();
    carve(on, collected_label, for_messages_, [&](Carver& carver) {
      outgoing_here_ = carver.upload(outgoing_);
      incoming_here_ = carver.upload(incoming_);
      chosen_here_ = carver.upload(chosen_);
      sent_ = carver.take<T>(values_.sent()).data();
      received_ = carver.take<T>(values_.received()).data();
    });
    on.fence();
    values_.reserve(ranges_.communicator, &on, sizeof(T));
    rows_.reserve(ranges_.communicator, &on, sizeof(T));
  }

  void post(int rank, Parcel parcel, bool goes_out) {
    if (parcel.unknowns == 0) return;
    parcel.first_value = goes_out ? values_.sent() : values_.received();
    parcel.first_unknown = goes_out ? rows_.sent() : rows_.received();
    values_.add(rank, goes_out ? parcel.values : 0, goes_out ? 0 : parcel.values);
    rows_.add(rank, goes_out ? parcel.unknowns : 0, goes_out ? 0 : parcel.unknowns);
    (goes_out ? outgoing_ : incoming_).push_back(parcel);
  }

  Ranges& ranges_;
  Geometries local_;
  int rank_;
  int ranks_;
  std::int64_t held_unknowns_ = 0;
  int largest_block_ = 0;

  Allocation for_matrix_;
  MatrixAccess<T> matrix_;
  std::unique_ptr<ChosenSystems<T>> solver_;

  std::vector<std::int64_t> chosen_;  // of the systems that this rank collects
  std::vector<Parcel> outgoing_;
  std::vector<Parcel> incoming_;
  Routes values_;
  Routes rows_;
  SharedOutcomes shared_;
  Allocation for_messages_;
  const std::int64_t* chosen_here_ = nullptr;
  const Parcel* outgoing_here_ = nullptr;
  const Parcel* incoming_here_ = nullptr;
  T* sent_ = nullptr;
  T* received_ = nullptr;
};

}  // namespace

template <class T>
std::unique_ptr<PivotingPath<T>> make_collector(Ranges& ranges, const Geometries& local) {
  return std::make_unique<Collector<T>>(ranges, local);
}

TRELLIS_INSTANTIATE_FUNCTION(make_collector)

}  // namespace trellis::detail::ranks
