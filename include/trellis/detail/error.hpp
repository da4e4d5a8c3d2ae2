#pragma once

#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>

namespace trellis::detail {

/// The parts, streamed one after another.
template <class... Parts>
std::string concatenate(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

/// Throws std::invalid_argument with the message "call: parts...".
template <class... Parts>
[[noreturn]] void throw_invalid_argument(std::string_view call, const Parts&... parts) {
  throw std::invalid_argument(concatenate(call, ": ", parts...));
}

/// An IndexArray as "(3, 5)".
template <class List>
std::string listed(const List& list) {
  std::string text = "(";
  for (int k = 0; k < list.size(); ++k) text += (k == 0 ? "" : ", ") + std::to_string(list[k]);
  return text + ")";
}

}  // namespace trellis::detail
