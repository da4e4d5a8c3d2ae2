// A fiber is started by makecontext, and switched by _setjmp and _longjmp, which unlike swapcontext make no system
// call. The fortified _longjmp would refuse to change stacks.
#undef _FORTIFY_SOURCE

#include "fibers.hpp"

#include <ucontext.h>

#include <array>
#include <csetjmp>
#include <memory>
#include <stdexcept>
#include <vector>

namespace trellis::test {
namespace {

using detail::gpu::warp_width;

enum class State : std::uint8_t { runnable, waits_for_warp, waits_for_team, finished };

struct Fiber {
  static constexpr std::size_t stack_bytes =
      (std::size_t{128} << 10) + 320;  // not a power of two, so tops share no cache set

  std::jmp_buf resume{};
  bool started = false;
  std::unique_ptr<char[]> stack{new char[stack_bytes]};
  State state = State::finished;
  unsigned exchanges = 0;
  std::array<std::uint64_t, 2> offered{};  // used in turn, so that an exchange waits only once
};

struct Team {
  std::vector<Fiber> fibers = std::vector<Fiber>(1024);
  std::jmp_buf scheduler{};
  const std::function<void(int, int)>* body = nullptr;
  int current = 0;
  bool reversed = false;
};

Team& team() {
  static Team instance;
  return instance;
}

void wait(State state) {
  Fiber& fiber = team().fibers[team().current];
  fiber.state = state;
  if (_setjmp(fiber.resume) == 0) _longjmp(team().scheduler, 1);
}

/// A fiber serves one team after another.
void start() {
  while (true) {
    (*team().body)(team().current / warp_width, team().current % warp_width);
    wait(State::finished);
  }
}

void run_until_it_waits(Fiber& fiber) {
  if (_setjmp(team().scheduler) != 0) return;
  if (fiber.started) _longjmp(fiber.resume, 1);
  fiber.started = true;
  ucontext_t context{};
  getcontext(&context);
  context.uc_stack.ss_sp = fiber.stack.get();
  context.uc_stack.ss_size = Fiber::stack_bytes;
  makecontext(&context, start, 0);
  setcontext(&context);
}

/// Wakes fibers [first, end) if all that have not finished are in `state`.
bool release(int first, int end, State state) {
  bool any = false;
  for (int f = first; f < end; ++f) {
    const State own = team().fibers[f].state;
    if (own != state && own != State::finished) return false;
    any = any || own == state;
  }
  for (int f = first; f < end; ++f) {
    if (team().fibers[f].state == state) team().fibers[f].state = State::runnable;
  }
  return any;
}

void run_warp(int first) {
  Team& t = team();
  do {
    for (int lane = 0; lane < warp_width; ++lane) {
      t.current = first + (t.reversed ? warp_width - 1 - lane : lane);
      if (t.fibers[t.current].state == State::runnable) run_until_it_waits(t.fibers[t.current]);
    }
  } while (release(first, first + warp_width, State::waits_for_warp));
}

/// Offers a value to the warp, and returns a function that gives what a lane offered.
auto exchange(std::uint64_t value) {
  Fiber& fiber = team().fibers[team().current];
  const unsigned turn = fiber.exchanges++ % 2;
  fiber.offered[turn] = value;
  wait(State::waits_for_warp);
  const int first = team().current / warp_width * warp_width;
  return [first, turn](int lane) { return team().fibers[first + lane % warp_width].offered[turn]; };
}

}  // namespace

void run_team(int warps, const std::function<void(int, int)>& body) {
  Team& t = team();
  const int threads = warps * warp_width;
  t.body = &body;
  t.reversed = !t.reversed;
  for (int f = 0; f < threads; ++f) {
    Fiber& fiber = t.fibers[f];
    fiber.state = State::runnable;
    fiber.exchanges = 0;
  }
  do {
    for (int w = 0; w < warps; ++w) run_warp((t.reversed ? warps - 1 - w : w) * warp_width);
  } while (release(0, threads, State::waits_for_team));
  for (int f = 0; f < threads; ++f) {
    if (t.fibers[f].state != State::finished) throw std::logic_error("the threads of a team wait for each other");
  }
}

}  // namespace trellis::test

namespace trellis::detail::gpu {

void sync_warp() { test::wait(test::State::waits_for_warp); }
void sync_team() { test::wait(test::State::waits_for_team); }

LaneMask ballot(bool vote) {
  const auto offered = test::exchange(vote ? 1 : 0);
  LaneMask mask = 0;
  for (int lane = 0; lane < warp_width; ++lane) mask |= offered(lane) << lane;
  return mask;
}

template <class Word>
Word shuffle_word(Word value, int lane) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof(value));
  bits = test::exchange(bits)(lane);
  std::memcpy(&value, &bits, sizeof(value));
  return value;
}

template int shuffle_word(int, int);
template unsigned shuffle_word(unsigned, int);
template std::uint64_t shuffle_word(std::uint64_t, int);
template float shuffle_word(float, int);
template double shuffle_word(double, int);

}  // namespace trellis::detail::gpu
