// An edge of a graph joins the same or neighbouring levels of a breadth-first search, so the levels are the block rows
// of a block-tridiagonal matrix. They are smallest when there are many, so the search starts far from the middle.

#include <algorithm>
#include <numeric>
#include <span>
#include <string>
#include <utility>

#include <trellis/interop/ordering.hpp>

namespace trellis {
namespace {

/// The non-zeros of a matrix and of its transpose, without the diagonal.
class Graph {
 public:
  explicit Graph(const SparseMatrix& A) : first_(static_cast<std::size_t>(A.rows) + 1) {
    std::vector<std::pair<std::size_t, std::size_t>> edges;
    for (const MatrixEntry& entry : A.entries) {
      if (entry.row == entry.column || entry.value == 0.0) continue;
      edges.emplace_back(entry.row, entry.column);
      edges.emplace_back(entry.column, entry.row);
    }
    std::ranges::sort(edges);
    edges.erase(std::unique(edges.begin(), edges.end()), edges.end());

    neighbours_.reserve(edges.size());
    for (const auto& [from, to] : edges) {
      ++first_[from + 1];
      neighbours_.push_back(to);
    }
    std::partial_sum(first_.begin(), first_.end(), first_.begin());
  }

  std::size_t size() const { return first_.size() - 1; }
  std::size_t degree(std::size_t vertex) const { return first_[vertex + 1] - first_[vertex]; }
  std::span<const std::size_t> neighbours(std::size_t vertex) const {
    return std::span(neighbours_).subspan(first_[vertex], degree(vertex));
  }

 private:
  std::vector<std::size_t> first_;
  std::vector<std::size_t> neighbours_;
};

/// One connected component, level after level.
struct Levels {
  std::vector<std::size_t> vertices;
  std::vector<int> sizes;

  std::span<const std::size_t> last() const { return std::span(vertices).last(static_cast<std::size_t>(sizes.back())); }

  /// Proportional to the work of factoring, roughly.
  double cost() const {
    return std::accumulate(sizes.begin(), sizes.end(), 0.0, [](double sum, double n) { return sum + n * n * n; });
  }
};

class LevelSearch {
 public:
  explicit LevelSearch(const Graph& graph) : graph_(graph), last_search_(graph.size()) {}

  bool has_reached(std::size_t vertex) const { return last_search_[vertex] != 0; }

  /// George and Liu's method: restart from the far end while that gives more levels. Keeps the cheapest it has seen.
  Levels from_periphery(std::size_t start) {
    Levels current = from(start);
    Levels best = current;
    for (std::size_t depth = 0; current.sizes.size() > depth;) {
      depth = current.sizes.size();
      current = from(std::ranges::min(current.last(), {}, [this](std::size_t v) { return graph_.degree(v); }));
      if (current.cost() < best.cost()) best = current;
    }
    return best;
  }

 private:
  Levels from(std::size_t root) {
    last_search_[root] = ++searches_;
    Levels levels{{root}, {}};
    for (std::size_t next = 0; next < levels.vertices.size();) {
      const std::size_t end = levels.vertices.size();
      if (!std::in_range<int>(end - next)) throw InputError("a level set has " + std::to_string(end - next) + " rows");
      levels.sizes.push_back(static_cast<int>(end - next));
      for (; next < end; ++next) {
        for (const std::size_t neighbour : graph_.neighbours(levels.vertices[next])) {
          if (std::exchange(last_search_[neighbour], searches_) != searches_) levels.vertices.push_back(neighbour);
        }
      }
    }
    return levels;
  }

  const Graph& graph_;
  std::vector<std::size_t> last_search_;
  std::size_t searches_ = 0;
};

}  // namespace

BlockOrdering order_by_level_sets(const SparseMatrix& A) {
  if (A.rows != A.columns) {
    throw std::invalid_argument("trellis::order_by_level_sets: A has " + std::to_string(A.rows) + " rows, but " +
                                std::to_string(A.columns) + " columns");
  }
  const Graph graph(A);
  LevelSearch search(graph);
  BlockOrdering ordering;
  ordering.original.reserve(graph.size());
  for (std::size_t vertex = 0; vertex < graph.size(); ++vertex) {
    if (search.has_reached(vertex)) continue;
    Levels levels = search.from_periphery(vertex);
    for (const std::size_t member : levels.vertices) ordering.original.push_back(static_cast<std::int64_t>(member));
    ordering.sizes.push_back(std::move(levels.sizes));
  }
  return ordering;
}

}  // namespace trellis
