#include "harness.hpp"

#include <benchmark/benchmark.h>
#include <regex.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <stdexcept>
#include <utility>

#include "machine.hpp"
#include "runner.hpp"

namespace trellis::bench {
namespace {

// --benchmark_filter, applied to our names. Google Benchmark would apply it after appending its timing mode to them.
class Filter {
 public:
  explicit Filter(const std::string& text) : negated_(text.starts_with('-')) {
    const std::string pattern = text.empty() || text == "all" ? "." : text.substr(negated_ ? 1 : 0);
    if (regcomp(&regex_, pattern.c_str(), REG_EXTENDED | REG_NOSUB) != 0) {
      throw std::invalid_argument("--benchmark_filter=" + text + " is not a regular expression");
    }
  }
  Filter(const Filter&) = delete;
  Filter& operator=(const Filter&) = delete;
  ~Filter() { regfree(&regex_); }

  bool selects(const std::string& name) const {
    return (regexec(&regex_, name.c_str(), 0, nullptr, 0) == 0) != negated_;
  }

 private:
  regex_t regex_{};
  bool negated_;
};

// Passes results on under their plain names. Only wall time is measured, so it fills both of the time columns.
class PlainReporter : public benchmark::BenchmarkReporter {
 public:
  explicit PlainReporter(benchmark::BenchmarkReporter& inner) : inner_(&inner) {}

  bool ReportContext(const Context& context) override {
    inner_->SetOutputStream(&GetOutputStream());
    inner_->SetErrorStream(&GetErrorStream());
    return inner_->ReportContext(context);
  }
  void ReportRuns(const std::vector<Run>& reported) override {
    std::vector<Run> runs = reported;
    for (Run& run : runs) {
      run.run_name.iterations.clear();
      run.run_name.time_type.clear();
      run.cpu_accumulated_time = run.real_accumulated_time;
    }
    inner_->ReportRuns(runs);
  }
  void Finalize() override { inner_->Finalize(); }

 private:
  benchmark::BenchmarkReporter* inner_;
};

struct Registry {
  Settings settings;
  std::unique_ptr<Filter> filter;
  std::vector<void (*)()> suites;
  Results results;
  std::string cache_key;
  std::any cache;
};

Registry& registry() {
  static Registry instance;
  return instance;
}

Result result_named(const std::string& name) {
  const std::size_t first = name.find('/');
  const std::size_t last = name.rfind('/');
  if (first == last) throw std::invalid_argument("add_benchmark: \"" + name + "\" is not OP/SUBJECT/WHO");
  Result result;
  result.op = name.substr(0, first);
  result.subject = name.substr(first + 1, last - first - 1);
  result.who = name.substr(last + 1);
  return result;
}

int repetitions_for(double seconds) {
  if (settings().repetitions > 0) return settings().repetitions;
  if (settings().quick || seconds > 1) return 1;
  return seconds > 0.1 ? 3 : 5;
}

// To Google Benchmark, a benchmark is one iteration that took the median time.
void execute(benchmark::State& state, const std::function<void(Run&)>& body, Result& total) {
  Result result;
  try {
    Run run(result);
    body(run);
    if (result.samples.empty() || !run.checked()) throw std::logic_error("it timed or checked nothing");
  } catch (const std::exception& error) {
    total.failure = result.failure = *error.what() != '\0' ? error.what() : "it threw";
  }
  total.samples.insert(total.samples.end(), result.samples.begin(), result.samples.end());
  total.counters = result.counters;
  if (!result.failure.empty()) {
    state.SkipWithError(result.failure.c_str());
    return;
  }
  while (state.KeepRunning()) state.SetIterationTime(result.median());
  for (const auto& [name, value] : result.counters) state.counters[name] = value;
}

}  // namespace

const Settings& settings() { return registry().settings; }

double Result::median() const {
  std::vector<double> sorted = samples;
  std::sort(sorted.begin(), sorted.end());
  return (sorted.at((sorted.size() - 1) / 2) + sorted.at(sorted.size() / 2)) / 2;
}

double seconds_of(const std::function<void()>& action) {
  fence();
  const auto start = std::chrono::steady_clock::now();
  action();
  fence();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double Run::time(const Action& action, const Action& restore) {
  if (restore) restore();
  const double warm_up = seconds_of(action);
  if (warm_up > repeat_below_ && !runs_on_gpu()) {  // On a GPU the first call also loads kernels.
    result_->samples.push_back(warm_up);
    return warm_up;
  }
  int repetitions = 1;
  for (int repetition = 0; repetition < repetitions; ++repetition) {
    if (restore) restore();
    time_once(action);
    const double seconds = result_->samples.back();
    if (repetition == 0 && seconds <= repeat_below_) repetitions = repetitions_for(seconds);
  }
  return result_->median();
}

void Run::time_each(int calls, const Action& action, const Action& restore) {
  time(
      [&] {
        for (int call = 0; call < calls; ++call) action();
      },
      restore);
  for (double& seconds : result_->samples) seconds /= calls;
}

void Run::time_around(const Action& first, const Action& between, const Action& second) {
  const auto seconds = [&] {
    const double before = seconds_of(first);
    seconds_of(between);
    return before + seconds_of(second);
  };
  seconds();
  seconds();
  for (int left = repetitions_for(seconds()); left > 0; --left) result_->samples.push_back(seconds());
}

void Run::time_once(const Action& action) { result_->samples.push_back(seconds_of(action)); }

void Run::require(bool right, const std::string& complaint) {
  checked_ = true;
  if (!right) throw std::runtime_error(complaint);
}

void add_benchmark(const std::string& name, std::function<void(Run&)> body) {
  if (!registry().filter->selects(name)) return;
  Result& result = registry().results.emplace_back(result_named(name));
  const auto call = [body = std::move(body), &result](benchmark::State& state) { execute(state, body, result); };
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): Google Benchmark owns what it registers.
  benchmark::RegisterBenchmark(name.c_str(), call)->Iterations(1)->UseManualTime()->Unit(benchmark::kMillisecond);
}

Suite::Suite(void (*add_benchmarks)()) noexcept { registry().suites.push_back(add_benchmarks); }

std::any& cache_slot(const std::string& key) {
  if (key != registry().cache_key) {
    registry().cache.reset();
    registry().cache_key = key;
  }
  return registry().cache;
}

void configure(const Settings& chosen) {
  registry().settings = chosen;
  registry().filter = std::make_unique<Filter>(benchmark::GetBenchmarkFilter());
}

void add_suites() {
  for (const auto add_benchmarks : registry().suites) add_benchmarks();
}

const Results& run_benchmarks(const Destinations& destinations) {
  Results& results = registry().results;

  if (results.empty()) {
    throw std::invalid_argument("--benchmark_filter=" + benchmark::GetBenchmarkFilter() +
                                " selects nothing; --benchmark_list_tests prints the names");
  }

  if (destinations.names_only) {
    for (const Result& result : results) std::cout << result.op << '/' << result.subject << '/' << result.who << '\n';
    results.clear();
    return results;
  }

  benchmark::JSONReporter json;
  PlainReporter file(json);
  PlainReporter display(*benchmark::CreateDefaultDisplayReporter());
  benchmark::RunSpecifiedBenchmarks(&display, destinations.json_file ? &file : nullptr, ".");
  registry().cache.reset();

  std::erase_if(results, [](const Result& result) { return result.samples.empty() && result.failure.empty(); });
  return results;
}

}  // namespace trellis::bench
