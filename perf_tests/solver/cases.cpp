#include "solver/cases.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <random>

#include "harness.hpp"

namespace trellis::bench {
namespace {

struct Extent {
  int systems;
  int rows;
};

std::string range_text(Range range) {
  return std::to_string(range.least) + (range.is_single() ? "" : ".." + std::to_string(range.most));
}

constexpr std::array sweep_systems{1, 2, 4, 16, 64, 256, 1024, 4096, 16384};

struct FewPivots {
  const char* name;
  const char* model;
  int period;
};
constexpr std::array<FewPivots, 3> few_pivots{
    {{"few-p5", "u5", 1000}, {"few-p64", "u64", 250}, {"few-pr96", "r96", 500}}};

std::string sweep_name(int systems) { return "sweep" + std::to_string(systems); }

Range capped(Range range, int limit) { return {std::min(range.least, limit), std::min(range.most, limit)}; }

class CaseList {
 public:
  explicit CaseList(bool gpu) : gpu_(gpu) {}

  Case& add(const std::string& name, Extent host, Extent gpu, Range size) {
    const Extent extent = gpu_ ? gpu : host;
    return cases_.emplace_back(
        Case{name, {.systems = extent.systems, .rows = {extent.rows, extent.rows}, .size = size}});
  }

  /// Adds a case with the batch of an earlier one, for the caller to alter.
  Case& add_like(const std::string& name, const std::string& model) {
    const Batch batch = (*this)[model].batch;
    return cases_.emplace_back(Case{name, batch});
  }

  Case& operator[](const std::string& name) {
    return *std::find_if(cases_.begin(), cases_.end(), [&](const Case& entry) { return entry.name == name; });
  }

  std::vector<Case>& all() { return cases_; }

 private:
  bool gpu_;
  std::vector<Case> cases_;
};

void add_cases_with_peers(CaseList& list) {
  list.add("u3", {8192, 128}, {65536, 128}, {3, 3}).with_one_shot = true;
  list.add("u5", {4096, 128}, {16384, 128}, {5, 5}).with_one_shot = true;
  list.add("u8", {2048, 128}, {16384, 128}, {8, 8}).with_one_shot = true;
  list.add("u16", {1024, 64}, {8192, 64}, {16, 16});
  list.add("u32", {512, 32}, {4096, 32}, {32, 32});
  list.add("u64", {64, 32}, {1024, 32}, {64, 64});
  list.add("u256", {8, 16}, {128, 16}, {256, 256});
  list.add("r4", {16384, 64}, {131072, 64}, {1, 4}).batch.rows.least = 16;
  list.add("r5", {2048, 128}, {16384, 128}, {4, 5});
  list.add("r8", {8192, 64}, {65536, 64}, {1, 8}).batch.rows.least = 16;
  list.add("r16", {4096, 64}, {32768, 64}, {1, 16}).batch.rows.least = 16;
  list.add("r32", {2048, 64}, {8192, 64}, {2, 32});
  list.add("r96", {512, 24}, {2048, 24}, {4, 96});
  list.add("r1000", {8, 16}, {128, 16}, {10, 1000});
  for (Case& entry : list.all()) entry.metering = Metering::every_path;

  list.add_like("p5", "u5").batch.dominant = false;
  list.add_like("p16", "u16").batch.dominant = false;
  list.add_like("p64", "u64").batch.dominant = false;
  list.add_like("pr96", "r96").batch.dominant = false;
  for (const std::string model : {"u8", "r96"}) {
    for (const Scalar scalar : {Scalar::real32, Scalar::complex128}) {
      list.add_like(model + "-" + facts(scalar).name, model).batch.scalar = scalar;
    }
  }
  list.add_like("r96-in-kernel", "r96").in_kernel = true;
  for (Case& entry : list.all()) entry.with_peers = true;
  list.add_like("pr96-in-kernel", "pr96").in_kernel = true;
}

void add_large_cases(CaseList& list) {
  const std::size_t first = list.all().size();
  list.add("u128", {24, 16}, {190, 16}, {128, 128});
  list.add("r200", {256, 10}, {2048, 10}, {10, 200});
  list.add_like("u64-float", "u64").batch.scalar = Scalar::real32;
  list.add("u64-complex-double", {64, 32}, {512, 32}, {64, 64}).batch.scalar = Scalar::complex128;
  list.add("u260-complex-double", {4, 12}, {32, 12}, {260, 260}).batch.scalar = Scalar::complex128;
  list.add("one512", {1, 100}, {1, 100}, {512, 512});
  list.add("one2048", {1, 16}, {1, 16}, {2048, 2048});
  list.add_like("p256", "u256").batch.dominant = false;
  list.add_like("pone512", "one512").batch.dominant = false;
  list.add("pl25", {1, 4000}, {1, 4000}, {25, 25}).batch.dominant = false;
  list.add("pl59", {1, 500}, {1, 500}, {59, 59}).batch.dominant = false;
  for (std::size_t k = first; k < list.all().size(); ++k) list.all()[k].with_peers = true;
  list.add_like("columns260", "u260-complex-double").batch.columns = 260;
  list["columns260"].with_peers = true;
}

void add_adaptive_cases(CaseList& list) {
  for (const char* name : {"r5", "r8", "r32", "r96"}) list[name].is_adaptive = list[name].with_one_shot = true;
  for (const auto& [name, model, period] : few_pivots) {
    Case& entry = list.add_like(name, model);
    entry.batch.pivot_period = period;
    entry.with_rebuild = list[model].with_rebuild = true;
  }
}

void add_scalar_cases(CaseList& list) {
  list.add("u1", {16384, 512}, {262144, 512}, {1, 1}).batch.order = Order::interleaved;
  list.add("l1", {1, 1 << 22}, {1, 1 << 24}, {1, 1});
  list.add("pl1", {1, 1000000}, {1, 1000000}, {1, 1}).batch.dominant = false;
  for (const char* name : {"u1", "l1", "pl1"}) {
    Case& entry = list[name];
    entry.with_one_shot = entry.only_one_shot = true;
  }
}

void add_feature_cases(CaseList& list) {
  Case& wrapped = list.add_like("u5-hypar", "u5");
  wrapped.batch.order = Order::hypar;
  wrapped.with_one_shot = true;
  for (const std::string model : {"u5", "u16", "r32"}) list.add_like(model + "-periodic", model).batch.periodic = true;
  for (const std::string model : {"u5", "u32"}) list.add_like(model + "-transposed", model).batch.transposed = true;
}

constexpr std::array models_of_operations{"u5", "u16", "u64", "r32", "r96", "l32"};

void add_single_factor_cases(CaseList& list) {
  for (const std::string model : models_of_operations)
    list.add_like(model + "-single", model).batch.single_factors = true;
  list["r32-single"].metering = Metering::default_path;
}

void add_operation_cases(CaseList& list) {
  for (const std::string model : models_of_operations) {
    Case& cholesky = list.add_like(model + "-cholesky", model);
    cholesky.batch.symmetric = cholesky.with_peers = cholesky.with_inverse = list[model].with_inverse = true;
    list.add_like(model + "-bordered", model).batch.bordered = true;
  }
}

void add_long_cases(CaseList& list, bool gpu, bool openmp) {
  list.add("l8", {1, 262144}, {1, 4096}, {8, 8}).with_peers = gpu;
  list.add("l32", {1, 16384}, {1, 4096}, {32, 32}).with_peers = gpu;
  if (openmp) {
    for (const std::string model : {"l8", "l32"}) list.add_like(model + "-one-thread", model).batch.one_thread = true;
  }
  for (const int systems : sweep_systems) {
    list.add(sweep_name(systems), {systems, (1 << 17) / systems}, {systems, (1 << 20) / systems}, {8, 8});
  }
}

void add_awkward_cases(CaseList& list) {
  list.add_like("u17", "u16").batch.size = {17, 17};
  list.add_like("u33", "u32").batch.size = {33, 33};
  list.add_like("u65", "u64").batch.size = {65, 65};
  list.add("u96", {32, 32}, {1024, 16}, {96, 96});
  list.add_like("u100", "u96").batch.size = {100, 100};
  list.add_like("columns32", "u32").batch.columns = 32;

  Batch& lines = list.add_like("lines5", "u5").batch;
  lines.rows.least = 1;
  lines.systems *= 2;  // As many block rows as u5.

  list.add("light", {4096, 32}, {16384, 32}, {2, 8});
  const Batch heavy = list.add("heavy", {1, 16}, {1, 16}, {192, 192}).batch;
  Batch& both = list.add_like("light-and-heavy", "light").batch;
  both.heavy_rows = heavy.rows.most;
  both.heavy_size = heavy.size.most;

  list.add("one1024", {1, 3}, {1, 8}, {1024, 1024});
  list.add("two1024", {2, 3}, {2, 8}, {1024, 1024});
}

// The smallest of the three is already too large for the caches, or growth would measure leaving them.
void add_growth_cases(CaseList& list, const std::string& name, Extent host, Extent gpu, Range size) {
  list.add(name, host, gpu, size);
  list.add_like(name + "-systems", name).batch.systems *= 10;
  Range& rows = list.add_like(name + "-rows", name).batch.rows;
  rows = {10 * rows.least, 10 * rows.most};
  for (const char* suffix : {"", "-systems", "-rows"}) list[name + suffix].metering = Metering::default_path;
}

}  // namespace

int Batch::largest_size() const { return std::max(size.most, heavy_size); }

std::string Batch::description() const {
  std::string text = std::to_string(systems) + " x " + range_text(rows) + " x " + range_text(size);
  if (heavy_rows > 0) text += " + 1 x " + std::to_string(heavy_rows) + " x " + std::to_string(heavy_size);
  if (columns > 1) text += ", " + std::to_string(columns) + " columns";
  return text;
}

Batch Case::batch_to_run() const {
  if (!settings().quick) return batch;
  constexpr int long_rows = 2048;  // Such systems stay long enough to be partitioned.
  const bool large = batch.size.most > 64;
  Batch small = batch;
  small.systems = std::min(batch.systems, large ? 3 : 37);  // The last SIMD pack is partly filled.
  small.rows = capped(batch.rows, large ? 3 : 6);
  if (batch.rows.least >= long_rows) small.rows = capped(batch.rows, long_rows / small.systems);
  small.size = capped(batch.size, 200);
  small.heavy_rows = std::min(batch.heavy_rows, 2);
  return small;
}

std::vector<Case> standard_cases(bool gpu, bool openmp) {
  CaseList list(gpu);
  add_cases_with_peers(list);
  add_large_cases(list);
  add_adaptive_cases(list);
  add_scalar_cases(list);
  add_feature_cases(list);
  add_long_cases(list, gpu, openmp);
  add_single_factor_cases(list);
  add_operation_cases(list);
  add_awkward_cases(list);
  add_growth_cases(list, "g8", {512, 64}, {8192, 32}, {8, 8});
  add_growth_cases(list, "gr32", {256, 64}, {4096, 32}, {2, 32});
  // Those with a one-shot solve come first, while the allocator still behaves as a user's does.
  std::stable_partition(list.all().begin(), list.all().end(), [](const Case& entry) { return entry.with_one_shot; });
  return list.all();
}

std::vector<Case> sweep_cases(bool gpu) {
  std::vector<int> sizes(130);
  std::iota(sizes.begin(), sizes.end(), 1);
  sizes.insert(sizes.end(), {144, 160, 192, 224, 255, 256, 257, 320, 384, 448, 511, 512, 513, 640, 768, 896, 1024});
  const double entries = gpu ? 4e8 : 2.5e7;
  std::vector<Case> cases;
  for (const int n : sizes) {
    const int rows = n <= 130 ? 32 : 8;
    // Whole packs for each of two threads, where blocks are small enough to have packs.
    const int multiple = n <= 32 ? 16 : 2;
    const int systems = multiple * static_cast<int>(std::ceil(entries / (3.0 * n * n * rows * multiple)));
    cases.push_back(
        {std::string("n").append(std::to_string(n)), {.systems = systems, .rows = {rows, rows}, .size = {n, n}}});
    cases.back().in_sweep = true;
  }
  return cases;
}

Case custom_case(const Batch& batch) {
  const std::string suffix = batch.scalar == Scalar::real64 ? "" : std::string("-") + facts(batch.scalar).name;
  return {"custom" + suffix, batch, batch.columns == 1, true, Metering::every_path};
}

void for_each_system(const Batch& batch, const std::function<void(const std::vector<int>&)>& visit) {
  std::mt19937_64 engine(batch.seed);
  const auto fraction = [&] { return static_cast<double>(engine() >> 11) * 0x1p-53; };
  const double growth = (batch.size.most + 1.0) / batch.size.least;

  std::vector<int> sizes;
  for (int system = 0; system < batch.systems; ++system) {
    const int rows = batch.rows.least + static_cast<int>(fraction() * (batch.rows.most - batch.rows.least + 1));
    sizes.assign(static_cast<std::size_t>(rows), batch.size.least);
    if (!batch.size.is_single()) {
      for (int& n : sizes) n = std::min(static_cast<int>(n * std::pow(growth, fraction())), batch.size.most);
    }
    visit(sizes);
  }
  if (batch.heavy_rows > 0) visit(std::vector<int>(static_cast<std::size_t>(batch.heavy_rows), batch.heavy_size));
}

Work count_work(const Batch& batch) {
  double rows = 0;
  double unknowns = 0;
  double entries = 0;
  double flops = 0;
  for_each_system(batch, [&](const std::vector<int>& sizes) {
    double before = batch.periodic ? sizes.back() : 0;
    for (const double n : sizes) {
      rows += 1;
      unknowns += n;
      entries += n * (n + 2 * before);
      flops += 2 * n * (n * n / 3 + before * before + before * n);  // LU, two triangular solves, a product.
      before = n;
    }
  });
  const ScalarFacts scalar = facts(batch.scalar);
  return {.block_rows = rows,
          .matrix_bytes = entries * scalar.bytes,
          .vector_bytes = unknowns * batch.columns * scalar.bytes,
          .factor_flops = flops * scalar.flops,
          .solve_flops = 2 * entries * batch.columns * scalar.flops};
}

std::vector<Comparison> standard_comparisons() {
  std::vector<Comparison> list;
  const auto add_both = [&](const std::string& topic, const std::string& subject,
                            const std::vector<std::string>& baselines, Measure measure) {
    for (const std::string op : {"factor/", "solve/"}) {
      Comparison& comparison = list.emplace_back(Comparison{topic, op + subject, baselines, measure});
      for (std::string& baseline : comparison.baselines) baseline.insert(0, op);
    }
  };
  add_both("just off a tile", "u17", {"u16"}, Measure::time_per_flop);
  add_both("just off a tile", "u33", {"u32"}, Measure::time_per_flop);
  add_both("just off a tile", "u65", {"u64"}, Measure::time_per_flop);
  add_both("just off a tile", "u100", {"u96"}, Measure::time_per_flop);
  list.push_back({"32 right-hand sides", "solve/columns32", {"solve/u32"}});
  for (const std::string name : {"u3", "u5", "u8", "r5", "r8", "r32", "r96", "custom"}) {
    list.push_back({"one shot", "oneshot/" + name, {"factor/" + name, "solve/" + name}});
  }
  for (const std::string name : {"r5", "r8", "r32", "r96"}) {
    list.push_back({"new sizes each step", "step/" + name, {"factor/" + name, "solve/" + name}});
    for (const std::string op : {"factor", "solve"})
      list.push_back({"one system in ten",
                      std::string(op).append("-subset/").append(name),
                      {std::string(op).append("/").append(name)}});
  }
  for (const auto& [name, model, period] : few_pivots) {
    add_both("a few pivot", name, {model}, Measure::time);
    list.push_back({"a few pivot", std::string("rebuild/") + name, {std::string("rebuild/") + model}});
  }
  add_both("HyPar's order", "u5-hypar", {"u5"}, Measure::time);
  list.push_back({"HyPar's order", "oneshot/u5-hypar", {"oneshot/u5"}});
  for (const std::string name : {"u5", "u16", "r32"}) add_both("periodic", name + "-periodic", {name}, Measure::time);
  for (const std::string name : {"u5", "u32"}) {
    list.push_back({"transposed", "solve/" + name + "-transposed", {"solve/" + name}});
  }
  for (const std::string name : {"l8", "l32"}) add_both("one thread", name + "-one-thread", {name}, Measure::time);
  for (const std::string op : {"factor/", "solve/"}) {
    std::vector<std::string> sweep;
    sweep.reserve(sweep_systems.size());
    for (const int systems : sweep_systems) sweep.push_back(op + sweep_name(systems));
    for (const std::string& name : sweep) list.push_back({"equal total size", name, sweep, Measure::time, true});
  }
  for (const std::string name : models_of_operations)
    add_both("single-precision factors", name + "-single", {name}, Measure::time);
  for (const std::string name : models_of_operations) add_both("Cholesky", name + "-cholesky", {name}, Measure::time);
  for (const std::string name : models_of_operations) {
    for (const std::string& subject : {name, name + "-cholesky"})
      list.push_back({"selected inverse", "selected_inverse/" + subject, {"factor/" + name}});
  }
  for (const std::string name : models_of_operations)
    add_both("a border of one", name + "-bordered", {name}, Measure::time);
  add_both("lengths 1 to 128", "lines5", {"u5"}, Measure::time_per_block_row);
  add_both("one heavy system", "light-and-heavy", {"light", "heavy"}, Measure::time);
  for (const std::string base : {"g8", "gr32"}) {
    for (const std::string grown : {"systems", "rows"}) {
      const std::string name = std::string(base).append("-").append(grown);
      add_both("ten times the " + grown, name, {base}, Measure::time);
      list.push_back({"ten times the " + grown, "memory/" + name, {"memory/" + base}, Measure::bytes_held});
    }
  }
  return list;
}

}  // namespace trellis::bench
