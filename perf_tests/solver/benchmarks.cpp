#include "solver/benchmarks.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <sstream>
#include <string>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "harness.hpp"
#include "machine.hpp"
#include "peers/cholesky_peers.hpp"
#include "peers/peers.hpp"
#include "solver/adaptive.hpp"
#include "solver/selected_inverse.hpp"
#include "solver/solver.hpp"

namespace trellis::bench {
namespace {

// A peer this many times slower than another cannot decide the ratio, so one timed run of it is enough.
constexpr double out_of_contention = 1.5;

// The in-kernel calls work in place, so they are run as a peer is. Only Kokkos Kernels can be called in the same way.
constexpr Peer in_kernel_calls{"trellis", "Trellis", make_in_kernel};
constexpr Peer in_kernel_peer{"kk", "Kokkos Kernels", make_kk_ragged};

// It has vectors of its own, and no memory figures.
constexpr Peer bordered_calls{"trellis", "Trellis", make_bordered};

// From now on glibc keeps freed memory, which saves faulting in every case's gigabytes afresh. That would flatter a
// one-shot solve, which allocates inside the timer, so whatever does so runs before the first call.
void keep_freed_memory() {
#ifdef __GLIBC__
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
#endif
}

// Runs the benchmarks of one case. They share its problem, and those of one solver share its storage and factors.
class CaseRunner {
 public:
  CaseRunner(const Batch& batch, double tolerance)
      : batch_(batch),
        // Rounding errors grow with the root of the length of a dot product, which shows only in large blocks.
        limit_(tolerance * facts(batch.single_factors ? Scalar::real32 : batch.scalar).epsilon *
               std::sqrt(std::max(1.0, batch.largest_size() / 64.0))),
        problem_(make_problem(batch)) {}

  // A null `peer` stands for Trellis.
  void factor(Run& run, const Peer* peer) {
    Solver& solver = select(peer);
    factored_ = false;
    time(run, "factor", [&] { solver.factor(); }, [&] { solver.load_matrix(); });
    factored_ = true;
    if (peer == nullptr) run.count("pivoted", static_cast<double>(trellis_->pivoted_systems()));
    solve_and_check(run, solver);
  }

  void solve(Run& run, const Peer* peer) {
    Solver& solver = select(peer);
    if (!factored_) {
      fenced([&] { solver.load_matrix(); });
      fenced([&] { solver.factor(); });
      factored_ = true;
    }
    time(run, "solve", [&] { solver.solve(); }, [&] { solver.load_rhs(); });
    check(run, solver);
  }

  void one_shot(Run& run, const Peer* peer) {
    Solver& solver = select(peer);
    const auto restore = [&] {
      solver.load_matrix();
      solver.load_rhs();
    };
    run.time([&] { solver.one_shot(); }, restore);
    check(run, solver);
  }

  // For a benchmark that makes its own storage and factors.
  void apart(Run& run, double (*benchmark)(Run&, const Problem&)) {
    trellis_.reset();
    peer_solver_.reset();
    check(run, benchmark(run, *problem_));
  }

  // The time reported is that of a first factorization.
  void memory(Run& run, Metering metering) {
    select(nullptr);
    factored_ = false;
    const std::unique_ptr<MeteredSolver> solver = std::move(trellis_);  // Its matrix and options change.
    const double matrix_bytes = count_work(batch_).matrix_bytes;
    const auto meter = [&](Path path, const std::string& suffix) {
      solver->take_path(path);
      fenced([&] { solver->load_matrix(); });
      Footprint footprint;
      const auto factor = [&] { footprint = solver->factor_metered(); };
      path == Path::by_default ? run.time_once(factor) : fenced(factor);
      run.require(footprint.held > 0, "Kokkos Tools reported no allocation");
      run.count("held" + suffix, static_cast<double>(footprint.held) / matrix_bytes);
      run.count("peak" + suffix, static_cast<double>(footprint.peak) / matrix_bytes);
      solve_and_check(run, *solver);
    };
    meter(Path::by_default, "");
    if (metering != Metering::every_path) return;
    meter(Path::always_pivoting, "_always");
    if (batch_.rows.least == 1 && batch_.size.least == 1) return;  // A system of one unknown cannot fall back.
    meter(Path::falling_back, "_fallback");
    run.require(solver->pivoted_systems() >= batch_.systems, "not every system fell back to pivoting");
  }

 private:
  static void fenced(const Run::Action& action) { seconds_of(action); }

  // Only one solver's storage exists at a time.
  Solver& select(const Peer* peer) {
    const bool ready = peer == nullptr ? trellis_ != nullptr : peer_solver_ != nullptr && peer == peer_;
    if (!ready) {
      trellis_.reset();
      peer_solver_.reset();
      factored_ = false;
      peer_ = peer;
      if (peer == nullptr) {
        trellis_ = make_trellis(*problem_);
      } else {
        peer_solver_ = peer->make(*problem_);
      }
      fence();
    }
    return peer == nullptr ? *trellis_ : *peer_solver_;
  }

  void time(Run& run, const std::string& op, const Run::Action& action, const Run::Action& restore) {
    const auto best = best_peer_seconds_.find(op);
    const bool is_peer = peer_ != nullptr && peer_ != &in_kernel_calls && peer_ != &bordered_calls;
    if (is_peer && best != best_peer_seconds_.end()) run.repeat_only_below(out_of_contention * best->second);
    const double seconds = run.time(action, restore);
    if (is_peer && (best == best_peer_seconds_.end() || seconds < best->second)) {
      best_peer_seconds_[op] = seconds;
    }
  }

  void solve_and_check(Run& run, Solver& solver) const {
    fenced([&] { solver.load_rhs(); });
    fenced([&] { solver.solve(); });
    check(run, solver);
  }

  void check(Run& run, Solver& solver) const { check(run, solver.backward_error()); }

  void check(Run& run, double error) const {
    run.count("error_in_eps", error / facts(batch_.scalar).epsilon);
    std::ostringstream complaint;
    complaint << "the backward error is " << error << ", above " << limit_;
    run.require(error <= limit_, complaint.str());
  }

  Batch batch_;
  double limit_;
  std::shared_ptr<const Problem> problem_;
  std::unique_ptr<MeteredSolver> trellis_;
  std::unique_ptr<Solver> peer_solver_;
  const Peer* peer_ = nullptr;
  bool factored_ = false;
  std::map<std::string, double> best_peer_seconds_;
};

}  // namespace

void add_solver_benchmarks(const Case& entry, double tolerance) {
  const auto add = [&](const std::string& op, const Peer* peer, const std::function<void(CaseRunner&, Run&)>& body) {
    add_benchmark(op + "/" + entry.name + "/" + (peer != nullptr ? peer->name : "trellis"), [=](Run& run) {
      if (!entry.with_one_shot) keep_freed_memory();
      body(cached<CaseRunner>("solver " + entry.name, [&] { return CaseRunner(entry.batch_to_run(), tolerance); }),
           run);
    });
  };
  const auto add_factor_and_solve = [&](const Peer* peer) {
    add("factor", peer, [=](CaseRunner& runner, Run& run) { runner.factor(run, peer); });
    add("solve", peer, [=](CaseRunner& runner, Run& run) { runner.solve(run, peer); });
  };
  const auto add_one_shot = [&](const Peer* peer) {
    add("oneshot", peer, [=](CaseRunner& runner, Run& run) { runner.one_shot(run, peer); });
  };

  if (entry.only_one_shot) {
    add_one_shot(nullptr);
    for (const Peer* peer : scalar_peers_for(entry.batch)) add_one_shot(peer);
    return;
  }
  if (entry.in_kernel) {
    add_factor_and_solve(&in_kernel_calls);
    if (entry.with_peers) add_factor_and_solve(&in_kernel_peer);
    return;
  }
  add_factor_and_solve(entry.batch.bordered ? &bordered_calls : nullptr);
  if (entry.with_one_shot) add_one_shot(nullptr);
  const auto add_apart = [&](const std::string& op, double (*benchmark)(Run&, const Problem&)) {
    add(op, nullptr, [=](CaseRunner& runner, Run& run) { runner.apart(run, benchmark); });
  };
  if (entry.is_adaptive) {
    add_apart("step", time_step);
    add_apart("factor-subset", time_subset_factor);
    add_apart("solve-subset", time_subset_solve);
  }
  if (entry.with_rebuild) add_apart("rebuild", time_rebuild);
  if (entry.with_inverse) add_apart("selected_inverse", time_selected_inverse);
  if (const Metering metering = entry.metering; metering != Metering::none) {
    add("memory", nullptr, [=](CaseRunner& runner, Run& run) { runner.memory(run, metering); });
  }
  if (!entry.with_peers) return;
  for (const Peer* peer : (entry.batch.symmetric ? cholesky_peers_for : peers_for)(entry.batch))
    add_factor_and_solve(peer);
}

}  // namespace trellis::bench
