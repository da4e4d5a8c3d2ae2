#include "support/device_batch.hpp"

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <string_view>

#include "support/transfer.hpp"

namespace trellis::test {
namespace {

using Exec = Kokkos::DefaultExecutionSpace;

void require(bool condition, const char* otherwise) {
  if (!condition) throw std::logic_error(otherwise);
}

/// Vectors in device memory. Strided ones have NaN between their elements.
template <class T>
class DeviceVectors {
 public:
  DeviceVectors(const Vectors& vectors, VectorLayout layout) : rows_(vectors.rows), columns_(vectors.columns) {
    row_stride_ = layout == VectorLayout::left ? 1 : layout == VectorLayout::right ? columns_ : 2 * columns_ + 1;
    column_stride_ = layout == VectorLayout::left ? rows_ : layout == VectorLayout::right ? 1 : 2;
    uploaded_ = Vectors(rows_ * std::max(row_stride_, columns_), 1, std::numeric_limits<double>::quiet_NaN());
    for (std::int64_t c = 0; c < columns_; ++c) {
      for (std::int64_t r = 0; r < rows_; ++r) uploaded_(index(r, c), 0) = to_number(from_number<T>(vectors(r, c)));
    }
    storage_ = to_view<T>("vectors", uploaded_);
  }

  bool unchanged() const { return same_bits(to_vectors(storage_).values, uploaded_.values); }

  Vectors download() const {
    Vectors stored = to_vectors(storage_);
    Vectors result(rows_, columns_);
    for (std::int64_t c = 0; c < columns_; ++c) {
      for (std::int64_t r = 0; r < rows_; ++r) {
        result(r, c) = std::exchange(stored(index(r, c), 0), uploaded_(index(r, c), 0));
      }
    }
    require(same_bits(stored.values, uploaded_.values), "the gaps of a strided View were written to");
    return result;
  }

  Kokkos::View<T*> column() const { return storage_; }
  Kokkos::View<T*, Kokkos::LayoutStride> strided_column() const {
    return Kokkos::View<T*, Kokkos::LayoutStride>(storage_.data(), Kokkos::LayoutStride(rows_, row_stride_));
  }
  template <class Layout>
  Kokkos::View<T**, Layout> packed() const {
    return Kokkos::View<T**, Layout>(storage_.data(), rows_, columns_);
  }
  Kokkos::View<T**, Kokkos::LayoutStride> strided() const {
    const Kokkos::LayoutStride layout(rows_, row_stride_, columns_, column_stride_);
    return Kokkos::View<T**, Kokkos::LayoutStride>(storage_.data(), layout);
  }

 private:
  std::int64_t index(std::int64_t r, std::int64_t c) const { return r * row_stride_ + c * column_stride_; }

  std::int64_t rows_;
  std::int64_t columns_;
  std::int64_t row_stride_;
  std::int64_t column_stride_;
  Vectors uploaded_;
  Kokkos::View<T*> storage_;
};

/// Uploads the input, calls operation(in, out) on Views of the given form, and downloads the output.
template <class T, class Operation>
Vectors apply(const Vectors& input, const VectorForm& form, Operation operation) {
  constexpr double leftover = 12345;  // Not NaN, which is how a failed system must be marked.
  const DeviceVectors<T> in(input, form.input);
  const DeviceVectors<T> out =
      form.in_place ? in : DeviceVectors<T>({input.rows, input.columns, leftover}, form.output);
  const bool one_layout = form.in_place || form.input == form.output;

  if (input.columns == 1 && form.rank_one) {
    if (one_layout && form.input != VectorLayout::strided) {
      operation(in.column(), out.column());
    } else {
      operation(in.strided_column(), out.strided_column());
    }
  } else if (one_layout && form.input == VectorLayout::left) {
    operation(in.template packed<Kokkos::LayoutLeft>(), out.template packed<Kokkos::LayoutLeft>());
  } else if (one_layout && form.input == VectorLayout::right) {
    operation(in.template packed<Kokkos::LayoutRight>(), out.template packed<Kokkos::LayoutRight>());
  } else {
    operation(in.strided(), out.strided());
  }
  require(form.in_place || in.unchanged(), "the input vectors were changed");
  return out.download();
}

Outcomes checked_outcomes(const Report& report) {
  Outcomes outcomes = to_outcomes(report);
  std::int64_t failed = 0;
  std::int64_t pivoted = 0;
  for (const Outcome& outcome : outcomes) {
    failed += outcome.status != Status::ok ? 1 : 0;
    pivoted += outcome.pivoted ? 1 : 0;
  }
  require(report.num_failed() == failed && report.num_pivoted() == pivoted && report.ok() == (failed == 0),
          "a report's counts disagree with its outcomes");
  return outcomes;
}

Structure<> structure_of(const Batch& batch) {
  const std::vector<Sizes> sizes = sizes_of(batch);
  if (!sizes.empty() && !sizes[0].empty()) {
    const Sizes line(sizes[0].size(), sizes[0][0]);
    if (std::count(sizes.begin(), sizes.end(), line) == std::ssize(sizes)) {
      return make_uniform_structure(Exec(), std::ssize(sizes), std::ssize(line), line[0], boundary_of(batch));
    }
  }
  return make_structure(Exec(), sizes, boundary_of(batch));
}

template <class T, class Layout>
class TypedBatch final : public DeviceBatch {
 public:
  explicit TypedBatch(const Batch& batch) : A_("A", structure_of(batch)) { test::assign(A_, batch); }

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
    Vectors x = apply<T>(
        b, form, [&](const auto& in, const auto& out) { report = trellis::solve(exec_, A_, in, out, options); });
    return {checked_outcomes(report), std::move(x)};
  }

  Outcomes factor(const FactorOptions& options) override {
    lu_ = trellis::factor(exec_, A_, options);
    workspace_columns_ = -1;
    return checked_outcomes(lu_.report());
  }

  Outcomes refactor() override { return checked_outcomes(lu_.refactor(exec_, A_)); }

  bool is_partitioned() const override { return lu_.is_partitioned(); }

  Vectors solve(const Vectors& b, const VectorForm& form) override {
    if (form.with_workspace && workspace_columns_ != b.columns) {
      workspace_ = lu_.make_workspace(exec_, b.columns);
      workspace_columns_ = b.columns;
    }
    return apply<T>(b, form, [&](const auto& in, const auto& out) {
      if (form.with_workspace) {
        lu_.solve(exec_, in, out, workspace_);
      } else {
        lu_.solve(exec_, in, out);
      }
    });
  }

  Vectors multiply(const Vectors& x, const VectorForm& form) const override {
    return apply<T>(x, form, [&](const auto& in, const auto& out) { trellis::multiply(exec_, A_, in, out); });
  }

 private:
  Exec exec_;
  BlockTridiagonal<T, Layout> A_;
  Factorization<T> lu_;
  Workspace<T> workspace_;
  std::int64_t workspace_columns_ = -1;
};

template <class T>
std::unique_ptr<DeviceBatch> upload_as(const Batch& batch, BlockLayout layout) {
  if (layout == BlockLayout::left) return std::make_unique<TypedBatch<T, Kokkos::LayoutLeft>>(batch);
  return std::make_unique<TypedBatch<T, Kokkos::LayoutRight>>(batch);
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
