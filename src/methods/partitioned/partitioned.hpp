#pragma once

// Long open systems, eliminated in parallel parts. One for which that is unsafe goes to natural order. Where a tree of
// reflections would be faster, it first tries natural order without pivots, which keeps the signs of a rate matrix's
// solution as reflections do not, and which gives up early on most others. What the tree doubts goes on to pivots.

#include <array>
#include <memory>
#include <vector>

#include "methods/direct/direct.hpp"
#include "methods/partitioned/attempt.hpp"
#include "methods/partitioned/reflection_tree.hpp"
#include "storage/owned_bands.hpp"

namespace trellis::detail {

template <class T>
class Partitioned final : public Method<T> {
 public:
  Partitioned(const Geometries& geometries, Outcome* outcomes, std::unique_ptr<Attempt<T>> attempt,
              Partitioning partitioning);

  WorkspaceNeeds needs() const override { return attempt_->needs(); }
  bool is_partitioned() const override { return accepted_; }
  std::string describe() const override;

  Report factor_some(const Instance& on, const MatrixAccess<T>& A, const std::string& label,
                     const Active& active) override;
  void solve_some(const Instance& on, bool transposed, const VectorAccess<const T>& b, const VectorAccess<T>& x,
                  std::span<T> scratch, const Active& active) const override;
  void determinants(const Instance& on, Determinant<T>* by_system) const override;
  void invert(const Instance& on, const MatrixAccess<T>& G, const Active& active) const override;

 private:
  enum Route : std::uint8_t { cut, unpivoted, reflected, natural, num_routes };

  /// Natural order for some of the systems, with outcomes of its own.
  struct InOrder {
    Allocation allocation;
    Outcome* outcomes = nullptr;
    std::unique_ptr<Direct<T>> direct;  ///< Null until it is first needed.
  };

  std::int64_t systems() const { return geometries_.here.num_systems; }
  std::int64_t count(Route route) const { return counts_.at(route); }
  const bool* flags_of(Route route) const { return flags_ + route * systems(); }
  /// The active systems that take this route.
  Active on_route(Route route, const Active& active) const;

  void prepare(const Instance& on, InOrder& order, Use use) const;
  /// Gives the kernels a flag for each route and system. Fences the instance.
  void publish(const Instance& on, const std::vector<Route>& routes);
  /// Moves from `natural` those systems that a faster way can take.
  void divert(const Instance& on, const MatrixAccess<T>& A, const Active& active, std::vector<Route>& routes);

  Geometries geometries_;
  Outcome* outcomes_;
  bool always_;
  std::unique_ptr<Attempt<T>> attempt_;
  ReflectionTree<T> tree_;
  std::vector<std::int64_t> candidates_;  // for the tree, since the last factor of the whole batch
  OwnedBands<T> reflected_;               // a copy of those systems, since a tree has no selected inverse
  InOrder unpivoted_;
  InOrder natural_;
  bool accepted_ = false;  // The last factor of the whole batch rejected none.
  std::array<std::int64_t, num_routes> counts_{};
  Allocation for_flags_;
  const bool* flags_ = nullptr;  // by route and system, if there are several routes
};

}  // namespace trellis::detail
