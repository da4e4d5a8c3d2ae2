#include "methods/narrowed/narrowed.hpp"

#include <limits>

#include "methods/narrowed/narrowing.hpp"
#include "methods/narrowed/underflow.hpp"

namespace trellis::detail {
namespace {

/// An item is a system, or the end of the last.
struct ListFirstUnknowns {
  Geometry geometry;
  std::int64_t* table;

  TRELLIS_INLINE void operator()(std::int64_t s) const { table[s] = first_unknown_of(geometry, s); }
};

template <class T>
class Narrowed final : public Method<T> {
  using N = Narrow<T>;

 public:
  Narrowed(const Instance& on, const Geometries& geometries, Outcome* outcomes, const FactorOptions& options)
      : geometries_(geometries),
        outcomes_(outcomes),
        always_scales_(options.equilibrate),
        are_short_(geometries.longest() * geometries.largest_block() <= 16384),
        inner_(make_method<N>(on, geometries, outcomes, {options.pivoting, false, options.partitioning})),
        bands_(on, geometries) {
    const std::int64_t systems = geometries.here.num_systems;
    std::int64_t* table = nullptr;
    carve(on, "trellis::Factorization::single", allocation_, [&](Carver& carver) {
      scaled_ = carver.take<int>(systems).data();
      doubtful_ = carver.take<int>(systems).data();
      flag_ = carver.take<int>(1).data();
      table = carver.take<std::int64_t>(geometries.is_uniform() ? 0 : systems + 1).data();
    });
    if (table != nullptr) for_each(on, label, systems + 1, ListFirstUnknowns{geometries.here, table});
    const Offsets first_unknown{table, table != nullptr || systems == 0 ? 0 : geometries.here.unknowns(0)};
    const bool fits = geometries.longest() * geometries.largest_block() <= std::numeric_limits<int>::max();
    merged_ =
        fits ? Geometries({systems, {nullptr, 1}, first_unknown}, {systems, geometries.unknowns()}, nullptr, nullptr)
             : geometries;
  }

  WorkspaceNeeds needs() const override {
    WorkspaceNeeds needs = inner_->needs();
    needs.rows =
        padded_rows((needs.rows + padded_rows(geometries_.unknowns()) + tree_values() + shift_values() + 1) / 2);
    return needs;
  }

  std::string describe() const override {
    return section(any_scaled_ ? "in single precision, with equilibration" : "in single precision", inner_->describe());
  }

  bool is_partitioned() const override { return inner_->is_partitioned(); }
  void learn_from(const Instance& on, const Report& last) override { inner_->learn_from(on, last); }

  Report factor_some(const Instance& on, const MatrixAccess<T>& A, const std::string& name,
                     const Active& active) override {
    // Keeping the copy would take all the memory that the factors save.
    Allocation memory;
    MatrixAccess<N> copy;
    carve(on, "trellis::factor::single", memory,
          [&](Carver& carver) { copy = bands_.carve<N>(carver, geometries_.here); });
    for_each(on, label, geometries_.here.num_systems, MarkScaled{scaled_, doubtful_, active, always_scales_ ? 1 : 0});
    if (!always_scales_)
      for_each_stretch(on, label, geometries_, 1, RoundMatrix<T>{A, copy, scaled_, lowered(on, flag_)}, active);
    const bool scales = always_scales_ || read_flag(on, flag_) != 0;
    any_scaled_ = scales || (any_scaled_ && !active.is_all());
    if (scales) scale(on, A, copy, active);
    Report report = inner_->factor_some(on, copy, name, active);
    memory = {};
    if (scales) probe(on, active);
    if (!any_scaled_) return report;
    for_each(on, label, geometries_.here.num_systems, FlagDoubtful{doubtful_, outcomes_});
    return {name, read_back(on, outcomes_, geometries_.here.num_systems)};
  }

  void solve_some(const Instance& on, bool transposed, const VectorAccess<const T>& b, const VectorAccess<T>& x,
                  std::span<T> scratch, const Active& active) const override {
    std::span<N> rest(reinterpret_cast<N*>(scratch.data()), 2 * scratch.size());
    const VectorAccess<N> narrow = take_vectors(rest, geometries_.unknowns(), x.columns);
    auto* const tree = reinterpret_cast<ExponentRange*>(take_vectors(rest, tree_values(), x.columns).values.data);
    auto* const by_system = reinterpret_cast<int*>(take_vectors(rest, shift_values(), x.columns).values.data);
    const VectorShifts in{scaled_, transposed ? column_shifts_ : row_shifts_, by_system};
    const VectorShifts out{scaled_, transposed ? row_shifts_ : column_shifts_, by_system};
    const Geometries& of_b = b.block_row_gap == 0 ? merged_ : geometries_;
    const Geometries& of_x = x.block_row_gap == 0 ? merged_ : geometries_;

    const FindLargest<T> measure{b, in, active};
    const NarrowVectors<T> carry_in{b, in, narrow.values};
    if (!on.is_device() && b.block_row_gap == 0 && are_short_) {
      for_each(on, "trellis::single::b", of_b.here.num_systems * x.columns,
               MeasureAndNarrow<T>{of_b.here, measure, carry_in});
    } else {
      reduce_by_system(on, one_rank<T>(), "trellis::single::range", of_b, x.columns, tree, measure);
      for_each_comb(on, "trellis::single::b", of_b, x.columns, carry_in, active);
    }
    inner_->solve_some(on, transposed, narrow.as_const(), narrow, rest, active);
    for_each_comb(on, "trellis::single::x", of_x, x.columns, WidenVectors<T>{narrow.values, out, x}, active);
  }

  void determinants(const Instance& on, Determinant<T>* by_system) const override {
    constexpr const char* name = "trellis::single::determinants";
    const Buffer<Determinant<N>> narrow(on, name, geometries_.here.num_systems);
    const Buffer<typename UnscaleDeterminants<T>::Value> tree(on, name, tree_size(merged_));
    inner_->determinants(on, narrow.data());
    for_each(on, name, geometries_.here.num_systems, WidenDeterminants<T>{narrow.data(), by_system});
    reduce_by_system(on, one_rank<T>(), name, merged_, 1, tree.data(),
                     UnscaleIfScaled<T>{{row_shifts_, column_shifts_, by_system}, scaled_});
    on.fence();
  }

 private:
  static constexpr const char* label = "trellis::single::matrix";

  /// Narrow values of scratch for each column: the tree of a reduction, and a shift for each system.
  std::int64_t tree_values() const {
    return padded_rows(tree_size(geometries_) * std::int64_t{sizeof(ExponentRange)} / std::int64_t{sizeof(N)});
  }
  std::int64_t shift_values() const { return padded_rows(geometries_.here.num_systems); }

  /// Writes the scaled systems of the copy.
  void scale(const Instance& on, const MatrixAccess<T>& A, const MatrixAccess<N>& copy, const Active& active) {
    carve(on, "trellis::Factorization::shifts", shifts_, [&](Carver& carver) {
      row_shifts_ = carver.take<int>(geometries_.unknowns()).data();
      column_shifts_ = carver.take<int>(geometries_.unknowns()).data();
    });
    const auto run = [&]<class Work>(const Work& work) {
      for_each_stretch(on, label, geometries_, 1, IfScaled<Work>{work, scaled_}, active);
    };
    run(ChooseShifts<T>{A, {}, {}, {}, row_shifts_, false});
    run(ChooseShifts<T>{A, {}, {{row_shifts_, 1, 0}, 1}, {}, column_shifts_, false});
    run(ScaleMatrix<T, N>{A, row_shifts_, column_shifts_, copy});
  }

  /// Marks the scaled systems that are doubtful, and fences the instance.
  void probe(const Instance& on, const Active& active) {
    const Buffer<N> memory(on, "trellis::factor::probe",
                           padded_rows(geometries_.unknowns()) + workspace_values<N>(on, inner_->needs(), 1));
    std::span<N> scratch = memory;
    const VectorAccess<N> x = take_vectors(scratch, geometries_.unknowns(), 1);
    for_each_stretch(on, label, merged_, 1, DrawProbe<N>{x.values.data}, active);
    inner_->solve_some(on, false, x.as_const(), x, scratch, active);
    for_each_stretch(on, label, merged_, 1, IfScaled<JudgeProbe<N>>{{x.values.data, doubtful_}, scaled_}, active);
    on.fence();
  }

  Geometries geometries_;
  Geometries merged_;  // each system as one block row, which makes the loops over a vector without gaps long
  Outcome* outcomes_;
  bool always_scales_;
  bool are_short_;  // a column of any system stays in the first caches
  bool any_scaled_ = false;
  std::unique_ptr<Method<N>> inner_;
  PackedBands bands_;
  Allocation allocation_;
  int* scaled_ = nullptr;    // by system
  int* doubtful_ = nullptr;  // the same: underflow may have spoiled its factors
  int* flag_ = nullptr;
  Allocation shifts_;  // empty until a system is scaled
  int* row_shifts_ = nullptr;
  int* column_shifts_ = nullptr;
};

}  // namespace

template <class T>
std::unique_ptr<Method<T>> make_narrowed([[maybe_unused]] const Instance& on,
                                         [[maybe_unused]] const Geometries& geometries,
                                         [[maybe_unused]] Outcome* outcomes,
                                         [[maybe_unused]] const FactorOptions& options) {
  if constexpr (can_narrow<T>) {
    return std::make_unique<Narrowed<T>>(on, geometries, outcomes, options);
  } else {
    throw_invalid_argument("trellis::factor", "Precision::single needs a build without TRELLIS_DOUBLE_ONLY");
  }
}

TRELLIS_INSTANTIATE_FUNCTION(make_narrowed)

}  // namespace trellis::detail
