#include "interop/other_formats.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace trellis::detail {
namespace {

using namespace std::string_view_literals;

struct Format {
  std::string_view signature;
  std::string_view description;
  std::size_t offset = 0;
};

constexpr std::string_view utf_16 = "in UTF-16; save it as UTF-8 or ASCII";
constexpr auto formats = std::to_array<Format>({
    {"\x1F\x8B", "compressed with gzip; unpack it with gunzip"},
    {"\x1F\x9D", "compressed with compress; unpack it with gunzip"},
    {"BZh", "compressed with bzip2; unpack it with bunzip2"},
    {"\xFD\x37zXZ", "compressed with xz; unpack it with unxz"},
    {"]\0\0"sv, "compressed with lzma; unpack it with unlzma"},
    {"(\xB5/\xFD", "compressed with zstd; unpack it with unzstd"},
    {"\x04\"M\x18", "compressed with lz4; unpack it with unlz4"},
    {"PK\x03\x04", "a zip archive; unpack it with unzip or, if it is an .npz file, save it with scipy.io.mmwrite"},
    {"7z\xBC\xAF", "a 7-Zip archive; unpack it with 7z x"},
    {"ustar", "a tar archive; unpack it with tar xf", 257},
    {"\x93NUMPY", "a NumPy array; convert it with numpy.load and scipy.io.mmwrite"},
    {"MATLAB ", "a MATLAB file; convert it with scipy.io.loadmat and mmwrite"},
    {"\x89HDF", "in HDF5; save the matrix in Matrix Market format"},
    {"#LIS", "in Lis's own format; have Lis write it with LIS_FMT_MM"},
    {"\xFF\xFE", utf_16},
    {"\xFE\xFF", utf_16},
});

/// A control character other than a blank, or the escape of a terminal's colour codes.
bool is_binary(char c) {
  return static_cast<unsigned char>(c) < ' ' && "\t\f\v\x1B"sv.find(c) == std::string_view::npos;
}

/// The third line of such a file starts with three letters: the field, the symmetry, and assembled or elemental.
bool is_harwell_boeing_type(std::string_view word) {
  return word.size() == 3 && "RCPIQrcpiq"sv.find(word[0]) != std::string_view::npos &&
         "SUHZRsuhzr"sv.find(word[1]) != std::string_view::npos && "AEae"sv.find(word[2]) != std::string_view::npos;
}

}  // namespace

std::string describe_other_format(LineReader& reader) {
  for (const auto& [signature, description, offset] : formats) {
    if (offset < reader.text().size() && reader.text().substr(offset).starts_with(signature)) {
      return "the file is " + std::string(description);
    }
  }
  const std::string start = quote(reader.fields()[0]);
  int lines = 0;
  do {
    if (std::ranges::any_of(reader.text(), is_binary)) {
      return "the file is binary, not text; unpack it, or save the matrix in Matrix Market format";
    }
    if (reader.line() == 3 && reader.fields().size() >= 4 && is_harwell_boeing_type(reader.fields()[0])) {
      return "the file is in Harwell-Boeing or Rutherford-Boeing format; get it in Matrix Market format, or convert it "
             "with scipy.io.hb_read and mmwrite";
    }
  } while (++lines < 3 && reader.next_line());
  return "a Matrix Market file starts with a banner such as " + std::string(example_banner) + ", not with " + start;
}

}  // namespace trellis::detail
