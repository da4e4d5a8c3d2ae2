// Finds where each rank's range lies: the lengths and end blocks go up the tree, and the places come down.

#include "distributed/ranges.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <span>
#include <trellis/detail/error.hpp>

#include "runtime/locate.hpp"

namespace trellis::detail::ranks {
namespace {

constexpr const char* structure_call = "trellis::distributed::make_structure";
constexpr std::int64_t largest_int = std::numeric_limits<int>::max();

void lay_out_tree(Ranges& ranges, const Geometry& local) {
  const int rank = ranges.communicator.rank();
  const auto systems = static_cast<std::size_t>(local.num_systems);
  ranges.periodic = local.periodic;
  ranges.own.reserve(systems);
  for (std::int64_t s = 0; s < local.num_systems; ++s) {
    Stretch& own = ranges.own.emplace_back();
    own.rows = local.rows(s);
    if (own.rows == 0) continue;
    own.unknowns = local.unknowns(s);
    for (std::int64_t i = 0; i < (local.has_common_size() ? 1 : own.rows); ++i)
      own.largest_block = std::max<std::int64_t>(own.largest_block, local.size(s, i));
    own.first = {local.size(s, 0), rank};
    own.last = {local.size(s, own.rows - 1), rank};
  }
  for (std::int64_t stride = 1; stride < ranges.communicator.size(); stride *= 2) {
    if (rank % (2 * stride) != 0) {
      ranges.parent = static_cast<int>(rank - stride);
      break;
    }
    if (rank + stride < ranges.communicator.size()) {
      ranges.joins.push_back({static_cast<int>(rank + stride), Node(systems), Node(systems)});
    }
  }
  constexpr std::size_t most_combined = 32 << 10;  // At this length, latency is a small part of a message's time.
  ranges.combined.resize(2 * most_combined);
  ranges.communicator.reserve(nullptr, std::max(systems * sizeof(Stretch), most_combined));
}

void unite(Stretch& both, const Stretch& left, const Stretch& right) {
  both.rows = left.rows + right.rows;
  both.unknowns = left.unknowns + right.unknowns;
  both.largest_block = std::max(left.largest_block, right.largest_block);
  both.first = left.rows > 0 ? left.first : right.first;
  both.last = right.rows > 0 ? right.last : left.last;
}

void place_halves(const Stretch& both, Stretch& left, Stretch& right) {
  left.global_rows = right.global_rows = both.global_rows;
  left.global_unknowns = right.global_unknowns = both.global_unknowns;
  left.global_largest_block = right.global_largest_block = both.global_largest_block;
  left.first_row = both.first_row;
  left.first_unknown = both.first_unknown;
  left.before = both.before;
  left.after = right.rows > 0 ? right.first : both.after;
  right.first_row = both.first_row + left.rows;
  right.first_unknown = both.first_unknown + left.unknowns;
  right.before = left.rows > 0 ? left.last : both.before;
  right.after = both.after;
}

void survey(Ranges& ranges) {
  Communicator& communicator = ranges.communicator;
  for (std::size_t k = 0; k < ranges.joins.size(); ++k) {
    Join& join = ranges.joins[k];
    communicator.receive(nullptr, join.partner, std::span(join.theirs));
    for (std::size_t s = 0; s < join.both.size(); ++s) unite(join.both[s], ranges.node(k)[s], join.theirs[s]);
  }
  Node& top = ranges.node(ranges.joins.size());
  if (ranges.parent >= 0) {
    communicator.send(nullptr, ranges.parent, std::span(top));
    communicator.receive(nullptr, ranges.parent, std::span(top));
  } else {
    for (Stretch& whole : top) {
      whole.global_rows = whole.rows;
      whole.global_unknowns = whole.unknowns;
      whole.global_largest_block = whole.largest_block;
      whole.before = ranges.periodic ? whole.last : Edge{};
      whole.after = ranges.periodic ? whole.first : Edge{};
    }
  }
  for (std::size_t k = ranges.joins.size(); k-- > 0;) {
    Join& join = ranges.joins[k];
    for (std::size_t s = 0; s < join.both.size(); ++s) place_halves(join.both[s], ranges.node(k)[s], join.theirs[s]);
    communicator.send(nullptr, join.partner, std::span(join.theirs));
  }
}

/// With more, the messages between each two ranks would outweigh those of the tree.
constexpr int most_slicing_ranks = 8;

/// Collective. Gives `rows_by_rank`, or else starts with zero.
std::array<std::int64_t, most_slicing_ranks + 2> compare_ranges(Communicator& communicator, const Geometry& local) {
  std::array<std::int64_t, most_slicing_ranks + 2> least{};
  if (communicator.size() == 1 || communicator.size() > most_slicing_ranks) return least;
  const std::int64_t n = is_uniform(local) && count_unknowns(local) > 0 ? local.common_size() : 0;
  least.fill(largest_int);
  least.begin()[communicator.rank()] = local.first_row.step;
  least.end()[-2] = n;
  least.end()[-1] = -n;
  communicator.minimize(least);
  if (least.end()[-2] == 0 || least.end()[-2] != -least.end()[-1]) least.front() = 0;
  return least;
}

Placement placement_of(const Node& own) {
  Placement place;
  for (const Stretch& stretch : own) {
    if (stretch.global_rows > largest_int) {
      throw_invalid_argument(structure_call, "system ", place.first_row.size(), " has ", stretch.global_rows,
                             " block rows over all ranks; the most is ", largest_int);
    }
    place.first_row.push_back(static_cast<int>(stretch.first_row));
    place.global_rows.push_back(static_cast<int>(stretch.global_rows));
    place.size_before.push_back(stretch.before.size);
    place.first_size.push_back(stretch.first.size);
    place.last_size.push_back(stretch.last.size);
    place.size_after.push_back(stretch.after.size);
  }
  return place;
}

}  // namespace

void connect(MPI_Comm communicator, const distributed::MessageOptions& options,
             const std::function<Geometry()>& describe,
             const std::function<void(const std::shared_ptr<Ranges>&, const Placement&)>& keep) {
  Communicator duplicate(structure_call, communicator, options);
  std::shared_ptr<Ranges> ranges;
  Trouble trouble;
  Geometry local;
  trouble.attempt([&] {
    if (options.largest_message < 1 || options.largest_message > largest_int) {
      throw_invalid_argument(structure_call, "largest_message is ", options.largest_message, "; it runs from 1 to ",
                             largest_int);
    }
    local = describe();
    ranges = std::make_shared<Ranges>(std::move(duplicate));
    lay_out_tree(*ranges, local);
  });
  // NOLINTNEXTLINE(bugprone-use-after-move): it has been moved only if there are ranges.
  Communicator& ours = ranges ? ranges->communicator : duplicate;
  ours.open(structure_call, communicator, trouble,
            {{"the number of systems", local.num_systems},
             {"largest_message", options.largest_message},
             Common::flag("the systems are periodic", local.periodic)});
  survey(*ranges);
  const auto rows = compare_ranges(ours, local);
  ours.together(structure_call, {}, [&] {
    if (rows.front() > 0) ranges->rows_by_rank.assign(rows.begin(), rows.begin() + ours.size());
    keep(ranges, placement_of(ranges->own));
  });
}

void together(Ranges& ranges, const char* call, std::initializer_list<Common> values,
              const std::function<void()>& work) {
  ranges.communicator.together(call, values, work);
}

distributed::Counts counts_of(const Ranges& ranges) { return ranges.communicator.counts(); }

std::int64_t serial_number(const Ranges& ranges) { return ranges.communicator.serial_number(); }

bool same_placement(const Ranges& a, const Ranges& b) {
  return &a == &b || (a.own == b.own && a.communicator.has_the_ranks_of(b.communicator));
}

}  // namespace trellis::detail::ranks
