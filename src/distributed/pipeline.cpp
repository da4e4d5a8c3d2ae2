// The pivoting path for open systems that are few or unlike. The systems pass from rank to rank in waves, so that
// neighbouring ranks work on neighbouring waves at once. A rank with an empty range passes on what it gets.

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "distributed/chain.hpp"
#include "distributed/chain_growth.hpp"
#include "distributed/chain_sweeps.hpp"
#include "distributed/pivoting_path.hpp"
#include "numerics/pivot_product.hpp"
#include "runtime/for_each.hpp"
#include "runtime/for_each_crew.hpp"
#include "runtime/locate.hpp"
#include "runtime/memory.hpp"

namespace trellis::detail::ranks {
namespace {

Cut cut_between(const Edge& before, const Edge& after) {
  return before.size > 0 && after.size > 0 ? Cut{before.size, after.size} : Cut{};
}
Cut first_cut(const Stretch& own) { return cut_between(own.before, own.rows > 0 ? own.first : own.after); }
Cut last_cut(const Stretch& own) { return cut_between(own.rows > 0 ? own.last : own.before, own.after); }

/// The pieces of the systems that pivot, and what follows from their sizes.
struct PiecePlan {
  std::vector<Piece> pieces = std::vector<Piece>(1);  ///< Ends with one that only holds the totals.
  int largest_block = 0;
  std::int64_t factor_flops = 0;
  std::int64_t solve_flops = 0;

  std::int64_t count() const { return std::ssize(pieces) - 1; }
  const Piece& operator[](std::int64_t k) const { return pieces[static_cast<std::size_t>(k)]; }

  void add(const Geometry& local, std::int64_t s, const Stretch& own) {
    Piece piece = pieces.back();
    Piece next = piece;
    piece.system = s;
    piece.first_row = own.first_row;
    piece.global_unknowns = own.global_unknowns;
    const auto place = [](Cut& cut, const Cut& sizes, Cut& following) {
      cut.before = sizes.before;
      cut.after = sizes.after;
      for (int kind = 0; kind < kinds_of_cargo; ++kind) following.offsets[kind] += cut.length(static_cast<Cargo>(kind));
    };
    place(piece.in, first_cut(own), next.in);
    place(piece.out, last_cut(own), next.out);

    std::int64_t two_blocks = 0;
    std::int64_t three_blocks = 0;
    for (std::int64_t j = 0; j <= own.rows; ++j) {
      const std::int64_t n = piece.size(local, j);
      const std::int64_t m = piece.size(local, j + 1);
      const std::int64_t right = m + piece.size(local, j + 2);
      next.value += piece.row_values(local, j);
      next.unknown += n;
      if (j == piece.steps(local)) break;
      next.pivot += n;
      two_blocks = std::max(two_blocks, n + m);
      three_blocks = std::max(three_blocks, n + right);
      largest_block = std::max(largest_block, static_cast<int>(n));
      factor_flops += 2 * n * n * n / 3 + n * n * (m + right) + 2 * n * m * right;
      solve_flops += 2 * n * (n + m + right);
    }
    next.unknown += piece.out.after;
    piece.pivot_rows = piece.strip + two_blocks * in_kernel::strip_width;
    next.strip = piece.pivot_rows + three_blocks * in_kernel::strip_width;
    pieces.back() = piece;
    pieces.push_back(next);
  }
};

/// An item is a piece.
template <class T>
struct MultiplyPiecePivots {
  Chain<T> chain;
  const Outcome* outcomes;
  Determinant<T>* by_system;

  TRELLIS_INLINE void operator()(std::int64_t k) const {
    const Piece& piece = chain.pieces[k];
    if (outcomes[piece.system].status != Status::ok) return;
    PivotProduct<T> product;
    for (PieceColumn<T> column(chain, piece); column.is_eliminated(); column.advance()) {
      const in_kernel::Front<T> front = column.front();
      for (int r = 0; r < front.n; ++r)
        product.multiply(front.pivots[r] != r ? -front.left.top(r, r) : front.left.top(r, r));
    }
    by_system[piece.system] = product.value();
  }
};

template <class T>
class Pipeline final : public PivotingPath<T> {
 public:
  Pipeline(Ranges& ranges, const Geometries& local, const Outcome* outcomes)
      : ranges_(ranges), local_(local), outcomes_(outcomes) {
    work_rows_ = local.unknowns();
    for (const Stretch& own : ranges.own) {
      work_rows_ += std::int64_t{first_cut(own).before} + last_cut(own).after;
      in_rows_ += first_cut(own).length(Cargo::two_blocks);
      out_rows_ += last_cut(own).length(Cargo::two_blocks);
    }
  }

  WorkspaceNeeds needs() const override {
    return {0, padded_rows(work_rows_) + padded_rows(in_rows_) + padded_rows(out_rows_)};
  }

  void reserve(const Instance& on, std::int64_t columns) const override {
    ranges_.communicator.reserve(&on, static_cast<std::size_t>(std::max(in_rows_, out_rows_) * columns) * sizeof(T));
  }

  std::string describe() const override { return "from rank to rank, by the portable steps\n"; }

  void factor(const Instance& on, const char* call, const RangeAccess<T>& A, std::span<Outcome> outcomes,
              std::int64_t units) override {
    smallest_wave_ = systems_per_unit * units;
    ranges_.communicator.together(call, {}, [&] { prepare(on, outcomes); });
    std::int64_t* const failures = findings_.from(Findings::failure, Findings::tallest).data();
    run(on, "trellis::distributed::pivoting::load", 0, plan_.count(), LoadPieces<T>{chain_, A, failures});
    pass(on, Way::down, "trellis::distributed::pivoting::factor", Cargo::carry, 1, incoming_.data(), outgoing_.data(),
         EliminatePieces<T>{chain_, incoming_.data(), outgoing_.data(), notes_, strips_, failures});
    run(on, "trellis::distributed::pivoting::bound", 0, plan_.count(), BoundPieces<T>{chain_, A, findings_});
    const Findings found = share(on, Findings::failure, Findings::judged);
    bool is_settled = true;
    for (std::int64_t k = 0; k < plan_.count(); ++k) is_settled &= found.are_enough<R>(k, plan_[k].global_unknowns);
    if (!is_settled) {
      on.upload(findings_.values, found_);
      pass(on, Way::down, "trellis::distributed::pivoting::judge", Cargo::ledger, 1, ledger_in_.data(),
           ledger_out_.data(), JudgePieces<T>{chain_, A, findings_, ledger_in_.data(), ledger_out_.data()});
      share(on, Findings::judged, Findings::kinds);
    }
    for (std::int64_t k = 0; k < plan_.count(); ++k) {
      outcomes[static_cast<std::size_t>(plan_[k].system)] = found.outcome<R>(k);
    }
    ranges_.communicator.counts().flops += plan_.factor_flops;
  }

  void solve(const Instance& on, bool transposed, const VectorAccess<const T>& b, std::span<T> scratch) const override {
    const ChainVectors<T> v = vectors_in(scratch, b.columns, transposed);
    pass(on, Way::down, "trellis::distributed::pivoting::forward", v.downward(), b.columns, v.at_in, v.at_out,
         SweepDown<T>{v, b});
    pass(on, Way::up, "trellis::distributed::pivoting::backward", v.upward(), b.columns, v.at_in, v.at_out,
         SweepUp<T>{v});
    ranges_.communicator.counts().flops += plan_.solve_flops * b.columns;
  }

  void store(const Instance& on, std::span<T> scratch, const VectorAccess<T>& x) const override {
    run(on, "trellis::distributed::pivoting::store", 0, plan_.count(),
        StorePieces<T>{vectors_in(scratch, x.columns, false), x});
  }

  void determinants(const Instance& on, Determinant<T>* by_system) const override {
    for_each(on, "trellis::determinants", plan_.count(), MultiplyPiecePivots<T>{chain_, outcomes_, by_system});
  }

 private:
  using R = RealOf<T>;
  using Notes = typename EliminatePieces<T>::Notes;
  enum class Way : std::uint8_t { down, up };

  /// With so many for each rank, the ranks are idle for a fifth of the time.
  static constexpr std::int64_t waves_per_rank = 4;
  /// So many in a wave keep a thread or multiprocessor busy.
  static constexpr std::int64_t systems_per_unit = 4;

  void prepare(const Instance& on, std::span<const Outcome> outcomes) {
    plan_ = {};
    for (std::size_t s = 0; s < outcomes.size(); ++s) {
      if (outcomes[s].pivoted) plan_.add(local_.on_host(), static_cast<std::int64_t>(s), ranges_.own[s]);
    }
    found_.assign(static_cast<std::size_t>(plan_.count() * Findings::kinds), 0);
    std::fill_n(found_.begin(), plan_.count(), Failure::none);
    const Piece& totals = plan_.pieces.back();
    carve(on, "trellis::distributed::Factorization::pivoted", allocation_, [&](Carver& carver) {
      chain_ = {local_.here, carver.upload(plan_.pieces), carver.take<T>(totals.value).data(),
                carver.take<int>(totals.pivot).data()};
      incoming_ = carver.take<T>(totals.in.offset(Cargo::carry));
      outgoing_ = carver.take<T>(totals.out.offset(Cargo::carry));
      notes_ = carver.take<Notes>(plan_.count()).data();
      strips_ = carver.take<T>(totals.strip).data();
      ledger_in_ = carver.take<R>(totals.in.offset(Cargo::ledger));
      ledger_out_ = carver.take<R>(totals.out.offset(Cargo::ledger));
      findings_ = {carver.upload(found_), plan_.count()};
    });
    ranges_.communicator.reserve(&on, std::max({incoming_.size_bytes(), outgoing_.size_bytes(), ledger_in_.size_bytes(),
                                                ledger_out_.size_bytes()}));
    on.fence();
  }

  ChainVectors<T> vectors_in(std::span<T> scratch, std::int64_t columns, bool transposed) const {
    const Block<T> work = take_vectors(scratch, work_rows_, columns).values;
    T* const at_in = take_vectors(scratch, in_rows_, columns).values.data;
    return {chain_, outcomes_, work, columns, transposed, at_in, take_vectors(scratch, out_rows_, columns).values.data};
  }

  template <class Kernel>
  void run(const Instance& on, const char* label, std::int64_t first, std::int64_t end, const Kernel& kernel) const {
    for_each_crew(on, label, {end - first, plan_.largest_block, 0, first}, kernel);
  }

  /// Collective. Combines these kinds of all ranks' findings, on the host.
  Findings share(const Instance& on, Findings::Kind first, Findings::Kind end) {
    const Findings found{found_.data(), plan_.count()};
    on.download(found_, findings_.values);
    on.fence();
    ranges_.communicator.minimize(found.from(first, end));
    return found;
  }

  /// For each wave: receives across one cut, runs the kernel, and sends across the other.
  template <class Value, class Kernel>
  void pass(const Instance& on, Way way, const char* label, Cargo cargo, std::int64_t columns, Value* at_in,
            Value* at_out, const Kernel& kernel) const {
    Communicator& communicator = ranges_.communicator;
    const std::int64_t waves =
        std::clamp<std::int64_t>(plan_.count() / smallest_wave_, 1, waves_per_rank * (communicator.size() - 1) + 1);
    for (std::int64_t wave = 0; wave < waves; ++wave) {
      const std::int64_t first = plan_.count() * wave / waves;
      const std::int64_t end = plan_.count() * (wave + 1) / waves;
      const auto part = [&](Value* message, const Cut& from, const Cut& to) {
        return std::span<Value>(message + from.offset(cargo) * columns, message + to.offset(cargo) * columns);
      };
      const std::span<Value> in = part(at_in, plan_[first].in, plan_[end].in);
      const std::span<Value> out = part(at_out, plan_[first].out, plan_[end].out);
      const int step = way == Way::down ? 1 : -1;
      communicator.receive(&on, communicator.rank() - step, way == Way::down ? in : out);
      run(on, label, first, end, kernel);
      communicator.send(&on, communicator.rank() + step, way == Way::down ? out : in);
    }
  }

  Ranges& ranges_;
  Geometries local_;
  const Outcome* outcomes_;
  std::int64_t work_rows_ = 0;
  std::int64_t in_rows_ = 0;
  std::int64_t out_rows_ = 0;

  PiecePlan plan_;
  std::int64_t smallest_wave_ = 1;
  std::vector<std::int64_t> found_;
  Allocation allocation_;
  Chain<T> chain_;
  std::span<T> incoming_;
  std::span<T> outgoing_;
  Notes* notes_ = nullptr;
  T* strips_ = nullptr;
  std::span<R> ledger_in_;
  std::span<R> ledger_out_;
  Findings findings_{};
};

}  // namespace

template <class T>
std::unique_ptr<PivotingPath<T>> make_pipeline(Ranges& ranges, const Geometries& local, const Outcome* outcomes) {
  return std::make_unique<Pipeline<T>>(ranges, local, outcomes);
}

TRELLIS_INSTANTIATE_FUNCTION(make_pipeline)

}  // namespace trellis::detail::ranks
