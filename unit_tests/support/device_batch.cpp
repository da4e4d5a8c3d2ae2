#include "support/device_batch.hpp"

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <string_view>

#include "support/device_arguments.hpp"
#include "support/device_vectors.hpp"
#include "support/transfer.hpp"

namespace trellis::test {
namespace {

using Exec = Kokkos::DefaultExecutionSpace;

template <class T, class Layout>
class TypedBatch final : public DeviceBatch {
 public:
  TypedBatch(const BlockTridiagonal<T, Layout>& A, const Batch& batch) : A_(A), grid_(grid_of(A.structure())) {
    test::assign(A_, batch);
  }

  void assign(const Batch& batch) override { test::assign(A_, batch); }

  bool holds(const Batch& batch) const override {
    bool same = true;
    for_each_pair(trellis::create_mirror_view_and_copy(Kokkos::HostSpace(), A_), batch, [&](T element, Number a) {
      const Number held = to_number(element);
      const Number given = to_number(from_number<T>(a));
      same = same && (held == given || same_bits({&held, 1}, {&given, 1}));
    });
    return same;
  }

  Solution solve_once(const Vectors& b, const VectorForm& form, const FactorOptions& options) const override {
    Report report;
    Vectors x = apply<T, own_types>(b, nullptr, form, grid_, [&](const auto& in, const auto& out) {
      report = trellis::solve(exec_, A_, in, out, options);
    });
    return {checked_outcomes(report), std::move(x)};
  }

  Outcomes factor(const FactorOptions& options) override {
    lu_ = trellis::factor(exec_, A_, options);
    workspace_columns_ = -1;
    return checked_outcomes(lu_.report());
  }

  Outcomes refactor() override { return checked_outcomes(lu_.refactor(exec_, A_)); }
  Outcomes rebuild() override { return checked_outcomes(lu_.rebuild(exec_, A_)); }

  Outcomes refactor(const std::vector<int>& active) override {
    return checked_outcomes(lu_.refactor(exec_, A_, subset_of(active)));
  }

  Vectors solve(const Vectors& b, const Vectors& x, const std::vector<int>& active, Transpose transpose) override {
    return apply<T, false>(b, &x, {}, grid_, [&](const auto& in, const auto& out) {
      lu_.solve(exec_, in, out, subset_of(active), {transpose});
    });
  }

  bool is_partitioned() const override { return lu_.is_partitioned(); }
  std::string describe() const override { return lu_.describe(); }

  Vectors solve(const Vectors& b, const VectorForm& form, Transpose transpose) override {
    if (form.with_workspace && workspace_columns_ != b.columns) {
      workspace_ = lu_.make_workspace(exec_, b.columns);
      workspace_columns_ = b.columns;
    }
    return apply<T, own_types>(b, nullptr, form, grid_, [&](const auto& in, const auto& out) {
      if (form.with_workspace) {
        lu_.solve(exec_, in, out, workspace_, {transpose});
      } else {
        lu_.solve(exec_, in, out, {transpose});
      }
    });
  }

  Vectors multiply(const Vectors& x, const VectorForm& form) const override {
    return apply<T, own_types>(x, nullptr, form, grid_,
                               [&](const auto& in, const auto& out) { trellis::multiply(exec_, A_, in, out); });
  }

  Refined refine(const Vectors& b, const Vectors& x, const VectorForm& form, Transpose transpose) const override {
    Errors errors;
    Vectors refined = apply<T, false>(b, &x, form, grid_, [&](const auto& in, const auto& out) {
      errors = to_errors(lu_.refine(exec_, A_, in, out, {transpose}));
    });
    return {errors, std::move(refined)};
  }

  Errors backward_errors(const Vectors& b, const Vectors& x, const VectorForm& form,
                         Transpose transpose) const override {
    Errors errors;
    apply<T, false>(b, &x, form, grid_, [&](const auto& in, const auto& out) {
      errors = to_errors(trellis::backward_error(exec_, A_, in, out, {transpose}));
    });
    return errors;
  }

  std::vector<double> reciprocal_conditions() const override {
    const auto estimates = to_list(lu_.reciprocal_condition(exec_, A_));
    return {estimates.begin(), estimates.end()};
  }

  std::vector<LogDeterminant<Number>> log_determinants() const override {
    std::vector<LogDeterminant<Number>> all;
    for (const auto& one : to_list(lu_.log_determinant(exec_))) all.push_back({to_number(one.sign), one.log_abs});
    return all;
  }

 private:
  static constexpr bool own_types = !std::is_same_v<Layout, LayoutWrapped>;

  Exec exec_;
  BlockTridiagonal<T, Layout> A_;
  Grid grid_;
  Factorization<T> lu_;
  Workspace<T> workspace_;
  std::int64_t workspace_columns_ = -1;
};

template <class T, class Layout>
std::unique_ptr<DeviceBatch> fill_with(const BlockTridiagonal<T, Layout>& A, const Batch& batch) {
  return std::make_unique<TypedBatch<T, Layout>>(A, batch);
}

template <class T>
std::unique_ptr<DeviceBatch> upload_as(const Batch& batch, BlockLayout layout) {
  const Structure<> structure = structure_of(batch);
  if (layout == BlockLayout::left) return fill_with(BlockTridiagonal<T>("A", structure), batch);
  if (layout == BlockLayout::wrapped_arrays) return fill_with(wrap_arrays<T>(structure, batch), batch);
  const BlockTridiagonal<T, Kokkos::LayoutRight> A("A", structure);
  if (layout == BlockLayout::right) return fill_with(A, batch);
  return fill_with(wrap_matrix(structure, A.lower_blocks(), A.diagonal_blocks(), A.upper_blocks()), batch);
}

std::uint64_t poisoned_bytes = 0;

void poison(Kokkos::Tools::SpaceHandle space, const char* label, const void* memory, std::uint64_t bytes) {
  if (!std::string_view(label).starts_with("trellis::") || std::string_view(space.name) != Exec::memory_space::name()) {
    return;
  }
  constexpr unsigned char all_ones = 0xff;  // A NaN in every floating-point type.
  Kokkos::deep_copy(Kokkos::View<unsigned char*>(static_cast<unsigned char*>(const_cast<void*>(memory)), bytes),
                    all_ones);
  poisoned_bytes += bytes;
}

}  // namespace

std::unique_ptr<DeviceBatch> upload(Scalar scalar, const Batch& batch, BlockLayout layout) {
  if (!scalar.is_complex) return scalar.is_single ? upload_as<float>(batch, layout) : upload_as<double>(batch, layout);
  return scalar.is_single ? upload_as<Kokkos::complex<float>>(batch, layout)
                          : upload_as<Kokkos::complex<double>>(batch, layout);
}

PoisonedAllocations::PoisonedAllocations() : bytes_before_(poisoned_bytes) {
  Kokkos::Tools::Experimental::set_allocate_data_callback(poison);
}

PoisonedAllocations::~PoisonedAllocations() { Kokkos::Tools::Experimental::set_allocate_data_callback(nullptr); }

std::uint64_t PoisonedAllocations::bytes() const { return poisoned_bytes - bytes_before_; }

}  // namespace trellis::test
