// cuDSS, a general sparse direct solver, with its analysis outside the timer. The batch is one block-diagonal matrix,
// which it factors faster than a uniform batch of its own, and has fewer than 2^31 entries. Pivoting stays inside its
// supernodes, which does not make a general matrix safe, so the matrix is always the dominant one of the case's shape.

#include "peers/cudss_session.hpp"
#include "peers/packed.hpp"
#include "peers/peers.hpp"

namespace trellis::bench {
namespace {

// A block row takes the same range as in `packed`, but row after row across its three blocks.
template <class T>
struct CompressedRows {
  PackedLayout<T, Kokkos::LayoutRight> packed;

  KOKKOS_FUNCTION Strided<T> block(const BlockRow& row, Band band) const {
    return {packed.matrix + packed.first_entry[row.number] + row.first_column(band), row.before + row.size + row.after,
            1};
  }
  KOKKOS_FUNCTION Strided<T> vector(const BlockRow& row) const { return packed.vector(row); }
};

struct WritePattern {
  Geometry geometry;
  const std::int64_t* first_of_block_row;
  int lanes;
  int* first_entry;
  int* columns;

  KOKKOS_FUNCTION void operator()(std::int64_t thread) const {
    const BlockRow row = geometry.row(thread / lanes);
    const int width = row.before + row.size + row.after;
    for (int r = static_cast<int>(thread % lanes); r < row.size; r += lanes) {
      const int first = static_cast<int>(first_of_block_row[row.number]) + r * width;
      first_entry[row.first_unknown + r + 1] = first + width;
      for (int c = 0; c < width; ++c) columns[first + c] = static_cast<int>(row.first_unknown) - row.before + c;
    }
  }
};

template <class T>
class CudssSolver final : public Solver {
 public:
  explicit CudssSolver(const Problem& problem)
      : problem_(&problem),
        storage_(problem),
        x_(uninitialized<T>("bench::cudss_x", problem.unknowns())),
        session_(write_system(), !problem.batch().dominant, Exec().cuda_stream()) {}

  void load_matrix() override {}

  void load_rhs() override {
    write_rhs<T>(*problem_, storage_.layout());
    Kokkos::deep_copy(x_, T{0});
  }

  void factor() override { session_.factor(); }
  void solve() override { session_.solve(); }

  double backward_error() override {
    auto solution = storage_.layout();
    solution.rhs = x_.data();
    return backward_error_of<T>(*problem_, problem_->dominant_values(), solution);
  }

 private:
  SparseSystem write_system() {
    const std::int64_t order = problem_->unknowns();
    const std::int64_t entries = storage_.entries();
    const auto at = storage_.layout();
    first_entry_ = Kokkos::View<int*>("bench::cudss_rows", static_cast<std::size_t>(order + 1));
    columns_ = uninitialized<int>("bench::cudss_columns", entries);
    const int lanes = problem_->lanes();
    Kokkos::parallel_for("bench::cudss_pattern", Indices(0, problem_->block_rows() * lanes),
                         WritePattern{problem_->device(), at.first_entry, lanes, first_entry_.data(), columns_.data()});
    write_matrix<T>(*problem_, problem_->dominant_values(), CompressedRows<T>{at});
    Kokkos::fence("bench::cudss_pattern");
    return {problem_->batch().scalar, order,     entries, first_entry_.data(),
            columns_.data(),          at.matrix, at.rhs,  x_.data()};
  }

  const Problem* problem_;
  PackedStorage<T, Kokkos::LayoutRight> storage_;
  Kokkos::View<T*> x_;
  Kokkos::View<int*> first_entry_;
  Kokkos::View<int*> columns_;
  CudssSession session_;
};

}  // namespace

std::unique_ptr<Solver> make_cudss(const Problem& problem) { return make_for_scalar<CudssSolver>(problem); }

}  // namespace trellis::bench
