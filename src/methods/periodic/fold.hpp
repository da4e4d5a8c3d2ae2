#pragma once

// Periodic systems as open ones, so that partial pivoting stays within a band and its growth does not depend on the
// length.

#include <memory>
#include <vector>

#include "methods/direct/direct.hpp"
#include "methods/periodic/folding.hpp"

namespace trellis::detail {

template <class T>
class Fold {
 public:
  Fold(const Geometries& rings, Pivoting pivoting, Use use = Use::many_solves);

  /// For any choice of systems.
  WorkspaceNeeds needs() const { return needs_; }
  std::string describe() const { return direct_->describe(); }
  std::int64_t num_systems() const { return std::ssize(systems_); }
  const FoldMap& map() const { return map_; }
  const Direct<T>& direct() const { return *direct_; }

  /// Makes room for these systems. Allocates only if they take more bytes than it holds, or if they change and
  /// some are not active: those must have been chosen before, and keep their copy of the matrix.
  void choose(const Instance& on, std::vector<std::int64_t> systems, const Active& active = {});

  /// Copies and factors the chosen systems that are active, and writes the entries of all chosen ones of `outcomes`,
  /// which is on the host. Fences.
  void factor(const Instance& on, const MatrixAccess<T>& A, std::span<Outcome> outcomes, const Active& active = {});

  /// Solves the chosen systems into vectors from the front of `scratch`, which `scatter` then copies to x.
  VectorAccess<T> solve(const Instance& on, bool transposed, const VectorAccess<const T>& b, std::span<T>& scratch,
                        const Active& active = {}) const;
  void scatter(const Instance& on, const VectorAccess<T>& folded, const VectorAccess<T>& x,
               const Active& active = {}) const;

  /// Writes the entries of the chosen systems. Allocates and fences.
  void determinants(const Instance& on, Determinant<T>* by_system) const;

 private:
  struct Memory {
    Allocation systems;
    Allocation rows;
    Allocation sizes;
    Allocation values;
  };

  Geometries lay_out(const Instance& on);
  FoldMap map_of(const Active& active) const {
    FoldMap some = map_;
    some.active = active;
    return some;
  }

  Geometries rings_;
  Pivoting pivoting_;
  Use use_;
  WorkspaceNeeds needs_;
  std::vector<std::int64_t> systems_;
  bool is_laid_out_ = false;
  bool has_factors_ = false;
  Memory memory_;
  FoldMap map_;
  MatrixAccess<T> matrix_;
  std::unique_ptr<Direct<T>> direct_;
};

}  // namespace trellis::detail
