#pragma once

#include <stdexcept>
#include <string>

namespace trellis::bench {

/// Throws unless `status`, from the CUDA runtime or one of its libraries, is success, which is zero in all of them.
template <class Status>
void check_cuda(Status status, const char* call) {
  const int code = static_cast<int>(status);
  if (code != 0) throw std::runtime_error(std::string(call) + " returned status " + std::to_string(code));
}

}  // namespace trellis::bench
