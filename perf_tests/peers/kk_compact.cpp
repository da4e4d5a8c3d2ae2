// Kokkos Kernels on a uniform batch, in its compact layout: (pack, block row, band, row, column, system in the pack).
// On the host a thread takes a pack as SIMD vectors. On a GPU a team does, each vector lane taking 16 bytes of it.

#include "peers/kk_steps.hpp"
#include "peers/peers.hpp"

namespace trellis::bench {
namespace {

template <class T>
struct CompactLayout {
  static constexpr int width = KokkosBatched::DefaultVectorLength<T, Memory>::value;
  static constexpr int lane_width = KokkosBatched::DefaultInternalVectorLength<T, Memory>::value;
  static constexpr int lanes = width / lane_width;
  using Lane = std::conditional_t<lane_width == 1, T, KokkosBatched::Vector<KokkosBatched::SIMD<T>, lane_width>>;

  T* matrix;
  T* rhs;
  std::int64_t rows;
  std::int64_t n;

  KOKKOS_FUNCTION T* block_at(std::int64_t pack, std::int64_t i, Band band) const {
    return matrix + ((pack * rows + i) * 3 + static_cast<int>(band)) * n * n * width;
  }
  KOKKOS_FUNCTION T* vector_at(std::int64_t pack, std::int64_t i) const { return rhs + (pack * rows + i) * n * width; }

  KOKKOS_FUNCTION Strided<T> block(const BlockRow& row, Band band) const {
    return {block_at(row.system / width, row.index, band) + row.system % width, n * width, width};
  }
  KOKKOS_FUNCTION Strided<T> vector(const BlockRow& row) const {
    return {vector_at(row.system / width, row.index) + row.system % width, width, 0};
  }
};

// The lanes past the last system stay zero, or become NaN, which costs nothing and reaches no other lane.
template <class T>
class CompactStorage {
 public:
  explicit CompactStorage(const Problem& problem)
      : packs_((problem.systems() + CompactLayout<T>::width - 1) / CompactLayout<T>::width),
        rows_(problem.batch().rows.most),
        n_(problem.batch().size.most),
        rhs_("bench::compact_rhs", static_cast<std::size_t>(packs_ * rows_ * n_ * CompactLayout<T>::width)),
        matrix_("bench::compact_matrix", rhs_.size() * static_cast<std::size_t>(3 * n_)) {}

  std::int64_t packs() const { return packs_; }
  CompactLayout<T> layout() const { return {matrix_.data(), rhs_.data(), rows_, n_}; }

 private:
  std::int64_t packs_;
  std::int64_t rows_;
  std::int64_t n_;
  Kokkos::View<T*> rhs_;
  Kokkos::View<T*> matrix_;
};

// One vector lane's share of a pack.
template <class T>
struct CompactSystem {
  using Layout = CompactLayout<T>;
  using Lane = typename Layout::Lane;
  using Order = std::conditional_t<Layout::lanes == 1, Kokkos::LayoutRight, Kokkos::LayoutStride>;
  using Block = Kokkos::View<Lane**, Order, Memory, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;
  using Vector = Kokkos::View<Lane*, Order, Memory, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;

  Layout layout;
  std::int64_t pack;
  int lane;

  KOKKOS_FUNCTION std::int64_t rows() const { return layout.rows; }

  KOKKOS_FUNCTION Block block(std::int64_t i, Band band) const {
    Lane* const data = reinterpret_cast<Lane*>(layout.block_at(pack, i, band)) + lane;
    const auto n = static_cast<std::size_t>(layout.n);
    if constexpr (Layout::lanes == 1) {
      return Block(data, n, n);
    } else {
      return Block(data, Kokkos::LayoutStride(n, n * Layout::lanes, n, Layout::lanes));
    }
  }

  KOKKOS_FUNCTION Vector vector(std::int64_t i) const {
    Lane* const data = reinterpret_cast<Lane*>(layout.vector_at(pack, i)) + lane;
    const auto n = static_cast<std::size_t>(layout.n);
    if constexpr (Layout::lanes == 1) {
      return Vector(data, n);
    } else {
      return Vector(data, Kokkos::LayoutStride(n, Layout::lanes));
    }
  }
};

template <class T, class Operation>
struct CompactKernel {
  CompactLayout<T> layout;

  KOKKOS_FUNCTION void operator()(std::int64_t pack) const {
    Operation::run(kk::SerialSteps<kk::RealOf<T>>(), CompactSystem<T>{layout, pack, 0});
  }

  KOKKOS_FUNCTION void operator()(const kk::Teams::member_type& team) const {
    Kokkos::parallel_for(Kokkos::ThreadVectorRange(team, int{CompactLayout<T>::lanes}), [&](int lane) {
      Operation::run(kk::TeamSteps<kk::RealOf<T>>{team}, CompactSystem<T>{layout, team.league_rank(), lane});
    });
  }
};

template <class T>
class CompactSolver final : public InPlaceSolver<T, CompactStorage<T>> {
 public:
  explicit CompactSolver(const Problem& problem) : InPlaceSolver<T, CompactStorage<T>>(problem, problem.values()) {}

  void factor() override { launch<kk::Factor>(); }
  void solve() override { launch<kk::Solve>(); }

 private:
  template <class Operation>
  void launch() const {
    const CompactKernel<T, Operation> kernel{this->storage().layout()};
    const std::int64_t packs = this->storage().packs();
    if constexpr (on_gpu) {
      constexpr int lanes = CompactLayout<T>::lanes;
      const int threads = kernel.layout.n < 8 ? 32 : kernel.layout.n < 12 ? 64 : 128;
      Kokkos::parallel_for(Operation::label, kk::Teams(static_cast<int>(packs), threads / lanes, lanes), kernel);
    } else {
      Kokkos::parallel_for(Operation::label, Indices(0, packs), kernel);
    }
  }
};

}  // namespace

std::unique_ptr<Solver> make_kk_compact(const Problem& problem) { return make_for_scalar<CompactSolver>(problem); }

}  // namespace trellis::bench
