#include "interop/memory.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <fstream>
#include <limits>
#include <locale>
#include <string_view>

namespace trellis::detail {
namespace {

constexpr double unlimited = std::numeric_limits<double>::infinity();

/// The number that follows the word `key` in a file, or the file's first word if there is no key.
double number_in_file(const char* path, std::string_view key = {}) {
  std::ifstream file(path);
  file.imbue(std::locale::classic());
  std::string word;
  while (word != key && file >> word) {
  }
  double number = 0;
  if (file >> number) return number;
  return unlimited;
}

/// Systems that overcommit grant an allocation and kill the process once it is used, so std::bad_alloc is no guard.
double available_bytes() {
  double bytes =
      std::min({static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE)),
                1024 * number_in_file("/proc/meminfo", "MemAvailable:"), number_in_file("/sys/fs/cgroup/memory.max"),
                number_in_file("/sys/fs/cgroup/memory/memory.limit_in_bytes")});
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) == 0) bytes = std::min(bytes, static_cast<double>(limit.rlim_cur));
  }
  return bytes;
}

std::string in_gigabytes(double bytes) {
  std::array<char, 32> text{};
  const auto result = std::to_chars(text.data(), text.data() + text.size(), bytes / 1e9, std::chars_format::general, 4);
  return std::string(text.data(), result.ptr) + " GB";
}

}  // namespace

std::optional<std::string> memory_shortfall(double bytes) {
  constexpr double not_worth_asking = 1 << 20;
  if (bytes <= not_worth_asking) return std::nullopt;
  const double available = available_bytes();
  if (bytes <= available) return std::nullopt;
  return in_gigabytes(bytes) + " of memory, but " + in_gigabytes(available) + " is available";
}

}  // namespace trellis::detail
