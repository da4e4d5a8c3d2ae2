#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <set>
#include <sstream>
#include <string>

#include <trellis/interop/matrix_market.hpp>

namespace trellis::test {

inline SparseMatrix parse(const std::string& text, const ReadOptions& options = {}) {
  std::istringstream in(text);
  return read_matrix_market(in, "in.mtx", options);
}

/// A test with an empty folder of its own.
class FolderTest : public testing::Test {
 protected:
  FolderTest() { std::filesystem::create_directory(folder); }
  void TearDown() override { std::filesystem::remove_all(folder); }

  std::string path(const std::string& name) const { return folder / name; }

  /// Returns the file's path.
  std::string write(const std::string& name, const std::string& text) const {
    std::ofstream(path(name), std::ios::binary) << text;
    return path(name);
  }

  std::string contents(const std::string& name) const {
    std::ostringstream text;
    text << std::ifstream(path(name), std::ios::binary).rdbuf();
    return text.str();
  }

  std::set<std::string> names() const {
    std::set<std::string> result;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) result.insert(entry.path().filename());
    return result;
  }

  const std::filesystem::path folder =
      std::filesystem::temp_directory_path() / ("trellis-test-" + std::to_string(std::random_device()()));
};

}  // namespace trellis::test
