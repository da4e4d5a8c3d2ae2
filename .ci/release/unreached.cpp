// The names of release 0.1.0 that none of its public programs uses. Like those programs, this file is not to be edited.

#include <gtest/gtest.h>

#include <trellis/distributed/options.hpp>
#include <trellis/interop/host_matrix.hpp>
#include <trellis/interop/sparse/concepts.hpp>
#include <trellis/ragged.hpp>
#include <trellis/tridiagonal.hpp>
#include <type_traits>
#include <vector>

namespace trellis::unreached {
namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using Ragged = RaggedView<double*>;
using Lists = NestedVectors<Ragged>;
using Vector = Kokkos::View<double*>;
using Crs = KokkosSparse::CrsMatrix<double, int, Exec>;

static_assert(AnyRaggedView<Ragged> && !StructOfArrays<Ragged>);
static_assert(std::is_same_v<Shape<1>, BasicShape<1, 1, Exec::memory_space>>);
static_assert(SolverScalar<double> && MatrixLayout<LayoutInterleaved>);
static_assert(InputVector<Vector, double> && OutputVector<Vector, double> && PopulationVector<Vector, double>);
static_assert(std::is_same_v<RealType<Kokkos::complex<float>>, float>);
static_assert(std::is_same_v<decltype(BlockTridiagonal<double>().system(0)), StoredSystem<BlockTridiagonal<double>>>);
static_assert(std::is_same_v<decltype(Factorization(Exec(), BlockTridiagonal<float>())), Factorization<float>>);
static_assert(KernelsMatrix<Crs> && KernelsCrsMatrix<Crs>);
static_assert(TeamOptions{2, 4, 8}.scratch_bytes == 8);
static_assert(WrapOptions{Boundary::periodic, IndexOrder::system_first}.boundary == Boundary::periodic);
static_assert(distributed::MessageOptions{distributed::Staging::always, 8}.staging != distributed::Staging::never);

Ragged sample() { return from_vectors<Ragged>("sample", {{2, -4, 1}, {}, {2}}); }

std::vector<double> on_host(const Vector& vector) {
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), vector);
  return {host.data(), host.data() + host.size()};
}

struct Twice {
  Ragged a;
  KOKKOS_FUNCTION double operator()(std::int64_t b, int i) const { return 2 * a(b, i); }
};

TEST(Unreached, Reductions) {
  const Ragged a = sample();
  EXPECT_EQ(dot(Exec(), a, a), 25);
  EXPECT_DOUBLE_EQ(norm2(Exec(), a), 5);
  EXPECT_EQ(norm_inf(Exec(), a), 4);
  EXPECT_EQ(transform_reduce<Kokkos::Min<double>>("least", Exec(), a, Twice{a}), -8);
  const Comparison<double, 1, 1> comparison = compare(Exec(), a, a, Tolerance{.absolute = 0, .relative = 0});
  EXPECT_TRUE(comparison.ok());

  const Vector sums("sums", 3);
  reduce_blocks(Exec(), a, sums);
  EXPECT_EQ(on_host(sums), (std::vector<double>{-1, 0, 2}));
  transform_reduce_blocks("sums", Exec(), a, sums, Twice{a});
  EXPECT_EQ(on_host(sums), (std::vector<double>{-2, 0, 4}));
}

TEST(Unreached, Lists) {
  const Ragged a = sample();
  const Ragged sums("sums", a.shape());
  inclusive_scan_blocks(Exec(), a, sums);
  EXPECT_EQ(to_vectors(sums), (Lists{{2, -2, -1}, {}, {2}}));
  exclusive_scan_blocks(Exec(), a, sums);
  EXPECT_EQ(to_vectors(sums), (Lists{{0, 2, -2}, {}, {0}}));
  sort_blocks(Exec(), a, Ascending());
  EXPECT_EQ(to_vectors(a), (Lists{{-4, 1, 2}, {}, {2}}));
}

TEST(Unreached, PaddedViewsAndShapes) {
  Ragged a = sample();
  const auto padded = to_padded(Exec(), a, 9.0);
  trellis::realloc(a, std::vector<int>{1, 2, 2});
  copy_from_padded(Exec(), a, padded);
  EXPECT_EQ(to_vectors(a), (Lists{{2}, {9, 9}, {2, 9}}));
  copy_to_padded(Exec(), padded, from_vectors<Ragged>("one", {{}, {7}, {}}));
  copy_from_padded(Exec(), a, padded);
  EXPECT_EQ(to_vectors(a), (Lists{{2}, {7, 9}, {2, 9}}));

  EXPECT_EQ(a.shape().offset(2), 3);
  EXPECT_EQ(a.shape().outer_extent(0), 3);
  EXPECT_EQ(a.shape().outer_extents()[0], 3);
  EXPECT_EQ(make_uniform_structure(2, 3, 4).block_row_index(1, 2), 5);
}

TEST(Unreached, AnOutcomeHasFourBindings) {
  Outcome outcome{Status::singular, true, 2, 3};
  const auto [status, pivoted, row, block_row] = outcome;
  EXPECT_EQ(std::tuple(status, pivoted, row, block_row), std::tuple(Status::singular, true, 2, 3));
  auto& [own_status, own_pivoted, own_row, own_block_row] = outcome;
  own_row = 7;
  EXPECT_EQ(outcome.row, 7);
}

TEST(Unreached, HostData) {
  double value = 0;
  const std::vector<double*> table{&value, nullptr};
  EXPECT_EQ(fetch_pointers<Kokkos::HostSpace>(Kokkos::DefaultHostExecutionSpace(), table.data(), 2), table);
  EXPECT_TRUE(is_finite(make_dense(1, 1, 1.0)));
}

}  // namespace
}  // namespace trellis::unreached
