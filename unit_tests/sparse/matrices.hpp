#pragma once

// Sparse matrices as lists of scalar entries on the host, and their copies in Kokkos Kernels' types.

#include <algorithm>
#include <map>
#include <numeric>
#include <trellis/interop/kokkos_kernels.hpp>
#include <utility>
#include <vector>

#include "support/generators.hpp"
#include "support/transfer.hpp"

namespace trellis::test {

using Exec = Kokkos::DefaultExecutionSpace;
using Device = Kokkos::Device<Exec, Exec::memory_space>;
template <class T>
using Crs = KokkosSparse::CrsMatrix<T, int, Device, void, std::size_t>;
template <class T>
using Bsr = KokkosSparse::Experimental::BsrMatrix<T, int, Device, void, std::size_t>;

using Entries = std::map<std::pair<int, int>, Number>;

template <class View, class T>
View view_of(const std::string& label, const std::vector<T>& values) {
  const View view(label, values.size());
  const auto host = Kokkos::create_mirror_view(view);
  std::copy(values.begin(), values.end(), host.data());
  Kokkos::deep_copy(view, host);
  return view;
}

/// A matrix "M" of `rows` by `columns` blocks of size `dim`.
template <class Sparse>
Sparse raw_sparse(int rows, int columns, int dim, const std::vector<int>& offsets, const std::vector<int>& entries,
                  const std::vector<typename Sparse::value_type>& values) {
  const auto v = view_of<typename Sparse::values_type>("M", values);
  const auto o = view_of<typename Sparse::row_map_type::non_const_type>("offsets", offsets);
  const auto e = view_of<typename Sparse::index_type>("entries", entries);
  if constexpr (KernelsBsrMatrix<Sparse>) {
    return Sparse("M", rows, columns, entries.size(), v, o, e, dim);
  } else {
    return Sparse("M", rows, columns, entries.size(), v, o, e);
  }
}

/// A square matrix of `size` scalar rows, each with its columns in falling order.
template <class Sparse>
Sparse sparse_from(const Entries& entries, int size, int dim = 1) {
  using T = typename Sparse::value_type;
  std::vector<std::map<int, std::vector<T>, std::greater<>>> rows(size / dim);
  for (const auto& [place, value] : entries) {
    std::vector<T>& block = rows[place.first / dim][place.second / dim];
    block.resize(static_cast<std::size_t>(dim) * dim, T(0));
    block[place.first % dim * dim + place.second % dim] = from_number<T>(value);
  }
  std::vector<int> offsets{0};
  std::vector<int> columns;
  std::vector<T> values;
  for (const auto& row : rows) {
    for (const auto& [column, block] : row) {
      columns.push_back(column);
      values.insert(values.end(), block.begin(), block.end());
    }
    offsets.push_back(static_cast<int>(columns.size()));
  }
  return raw_sparse<Sparse>(size / dim, size / dim, dim, offsets, columns, values);
}

/// The entries that are not zero. It is empty unless the columns of every row rise.
template <class Sparse>
Entries entries_of(const Sparse& M, int dim = 1) {
  const auto offsets = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), M.graph.row_map);
  const auto columns = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), M.graph.entries);
  const auto values = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), M.values);
  Entries entries;
  for (int row = 0; row < M.numRows(); ++row) {
    for (auto e = offsets(row); e < offsets(row + 1); ++e) {
      if (e > offsets(row) && columns(e) <= columns(e - 1)) return {};
      for (int k = 0; k < dim * dim; ++k) {
        const Number value = to_number(values(e * dim * dim + k));
        if (value != 0.0) entries[{row * dim + k / dim, columns(e) * dim + k % dim}] = value;
      }
    }
  }
  return entries;
}

/// The entries of the batch that are not zero, with unknown k in row and column `rows[k]`.
inline Entries entries_of(Batch batch, const std::vector<int>& rows) {
  Entries entries;
  int first = 0;
  for (System& A : batch) {
    A.for_each([&](int r, int c, Number& a) {
      if (a != 0.0) entries[{rows[first + r], rows[first + A.wrapped(c)]}] += a;
    });
    first += A.unknowns();
  }
  return entries;
}

inline std::vector<int> in_order(std::int64_t count) {
  std::vector<int> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

inline std::vector<int> shuffled(Generator& random, std::int64_t count) {
  std::vector<int> rows = in_order(count);
  for (int k = 1; k < count; ++k) std::swap(rows[k], rows[random.integer(0, k)]);
  return rows;
}

template <class Matrix>
bool holds(const Matrix& A, const Batch& batch) {
  bool same = true;
  for_each_pair(trellis::create_mirror_view_and_copy(Kokkos::HostSpace(), A), batch,
                [&](const auto& element, Number a) { same = same && to_number(element) == a; });
  return same;
}

}  // namespace trellis::test
