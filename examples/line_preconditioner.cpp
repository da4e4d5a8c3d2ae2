// A line preconditioner built from a BsrMatrix. Three species diffuse and react on a grid whose cells are much thinner
// in y than in x, so each node is coupled far more strongly to those above and below it. Solving whole vertical lines
// at once makes the iteration x += P^-1 (b - M x) converge in a few sweeps; solving node by node does not.

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <vector>

#include <trellis/interop/kokkos_kernels.hpp>

namespace thin_cells {

using Exec = Kokkos::DefaultExecutionSpace;
using Bsr = KokkosSparse::Experimental::BsrMatrix<double, int, Kokkos::Device<Exec, Exec::memory_space>, void, int>;
using Vector = Kokkos::View<double*>;
using Lines = std::vector<std::vector<int>>;

constexpr int nx = 48;
constexpr int ny = 32;
constexpr int nodes = nx * ny;  // Node x + nx y, so a vertical line is not contiguous.
constexpr int species = 3;
constexpr int unknowns = nodes * species;
constexpr int most_sweeps = 40;

/// The five-point stencil, with values still to be set.
Bsr make_matrix() {
  constexpr int blocks = 5 * nodes - 2 * nx - 2 * ny;
  const Bsr::row_map_type::non_const_type offsets("offsets", nodes + 1);
  const Bsr::index_type columns("columns", blocks);
  const auto host_offsets = Kokkos::create_mirror_view(offsets);
  const auto host_columns = Kokkos::create_mirror_view(columns);
  int count = 0;
  for (int node = 0; node < nodes; ++node) {
    for (const int other : {node - nx, node - 1, node, node + 1, node + nx}) {
      const bool in_line = other % nx == node % nx || other / nx == node / nx;
      if (other >= 0 && other < nodes && in_line) host_columns(count++) = other;
    }
    host_offsets(node + 1) = count;
  }
  Kokkos::deep_copy(offsets, host_offsets);
  Kokkos::deep_copy(columns, host_columns);
  const Bsr::values_type values("M", std::size_t{blocks} * species * species);
  return {"M", nodes, nodes, blocks, values, offsets, columns, species};
}

/// Diffusion is `stretch` times stronger in y than in x, and each species turns into the next.
void set_values(const Exec& exec, const Bsr& M, double stretch) {
  Kokkos::parallel_for(
      "set values", Kokkos::RangePolicy(exec, 0, nodes), KOKKOS_LAMBDA(int node) {
        for (int e = M.graph.row_map(node); e < M.graph.row_map(node + 1); ++e) {
          const int other = M.graph.entries(e);
          const auto block = M.unmanaged_block(e);
          for (int k = 0; k < species; ++k) {
            block(k, k) = other == node ? 3 + 2 * stretch : other % nx == node % nx ? -stretch : -1;
            if (other == node) block((k + 1) % species, k) = -1;
          }
        }
      });
}

/// r = b - M x, for the b that makes `exact` the solution. Returns the largest error in x.
double residual(const Exec& exec, const Bsr& M, const Vector& x, const Vector& r) {
  double error = 0;
  Kokkos::parallel_reduce(
      "residual", Kokkos::RangePolicy(exec, 0, unknowns),
      KOKKOS_LAMBDA(int row, double& worst) {
        const auto missing = [&](int k) {
          const double exact = 1 + k % 7;
          return exact - x(k);
        };
        r(row) = 0;
        for (int e = M.graph.row_map(row / species); e < M.graph.row_map(row / species + 1); ++e) {
          for (int c = 0; c < species; ++c) {
            r(row) += M.unmanaged_block(e)(row % species, c) * missing(M.graph.entries(e) * species + c);
          }
        }
        worst = Kokkos::max(worst, Kokkos::isnan(x(row)) ? 1.0 : Kokkos::abs(missing(row)));
      },
      Kokkos::Max<double>(error));
  return error;
}

/// The part of M that couples neighbours within a line.
class Preconditioner {
 public:
  Preconditioner(const Exec& exec, const Bsr& M, const Lines& lines)
      : map_(trellis::make_sparse_map(exec, M, lines, {.outside = trellis::Outside::drop})),
        P_("P", map_.structure()),
        in_lines_("in lines", unknowns) {
    trellis::copy_from_sparse(exec, P_, M, map_);
    lu_ = trellis::factor(exec, P_);
    lu_.report().throw_if_failed();
    work_ = lu_.make_workspace(exec);
  }

  /// For new values in the same pattern.
  void refresh(const Exec& exec, const Bsr& M) {
    trellis::copy_from_sparse(exec, P_, M, map_);
    lu_.refactor(exec, P_).throw_if_failed();
  }

  /// r = P^-1 r
  void apply(const Exec& exec, const Vector& r) const {
    trellis::gather(exec, map_, r, in_lines_);
    lu_.solve(exec, in_lines_, in_lines_, work_);
    trellis::scatter(exec, map_, in_lines_, r);
  }

 private:
  trellis::SparseMap<> map_;
  trellis::BlockTridiagonal<double> P_;
  Vector in_lines_;
  trellis::Factorization<double> lu_;
  trellis::Workspace<double> work_;
};

bool converges(const Exec& exec, const char* name, const Bsr& M, const Preconditioner& preconditioner) {
  constexpr double tolerance = 1e-10;
  const Vector x("x", unknowns), r("r", unknowns);
  int sweeps = 0;
  double error = residual(exec, M, x, r);
  for (; error > tolerance && sweeps < most_sweeps; ++sweeps) {
    preconditioner.apply(exec, r);
    Kokkos::parallel_for("correct", Kokkos::RangePolicy(exec, 0, unknowns), KOKKOS_LAMBDA(int k) { x(k) += r(k); });
    error = residual(exec, M, x, r);
  }
  std::printf("%-24s error %.1e after %d sweeps\n", name, error, sweeps);
  return error <= tolerance;
}

bool run() {
  const Exec exec;
  const Bsr M = make_matrix();
  Lines vertical(nx);
  Lines single_nodes(nodes);
  for (int node = 0; node < nodes; ++node) {
    vertical[static_cast<std::size_t>(node % nx)].push_back(node);
    single_nodes[static_cast<std::size_t>(node)].push_back(node);
  }

  set_values(exec, M, 1e3);
  Preconditioner by_lines(exec, M, vertical);
  const bool nodes_converge = converges(exec, "node by node", M, Preconditioner(exec, M, single_nodes));
  const bool lines_converge = converges(exec, "by lines", M, by_lines);

  set_values(exec, M, 1e5);
  by_lines.refresh(exec, M);
  return converges(exec, "by lines, thinner cells", M, by_lines) && lines_converge && !nodes_converge;
}

}  // namespace thin_cells

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  return thin_cells::run() ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "trellis-line-preconditioner: %s\n", error.what());
  return 1;
}
