#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <fstream>
#include <iostream>
#include <random>
#include <system_error>
#include <utility>

#include <trellis/interop/matrix_market.hpp>

namespace trellis {
namespace {

namespace fs = std::filesystem;

/// The shortest text that reads back to the same value.
template <class Value>
void put_number(std::ostream& out, Value value, char separator) {
  std::array<char, 32> text{};
  const char* const end = std::to_chars(text.data(), text.data() + text.size(), value).ptr;
  out.write(text.data(), end - text.data()).put(separator);
}

[[noreturn]] void throw_last_error() { throw std::system_error(errno != 0 ? errno : EIO, std::generic_category()); }

void write_directly(const fs::path& path, const DenseMatrix& A) {
  errno = 0;
  std::ofstream file(path, std::ios::binary);
  if (!file) throw_last_error();
  write_matrix_market(file, A);
  file.close();
  if (!file) throw_last_error();
}

/// A new file beside its destination, which is removed unless it takes the destination's place.
class Replacement {
 public:
  explicit Replacement(fs::path destination)
      : destination_(std::move(destination)),
        path_(destination_.parent_path() / (".trellis-" + std::to_string(std::random_device()()) + ".partial")),
        descriptor_(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) {
    if (descriptor_ < 0) throw_last_error();
  }
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement() {
    close(descriptor_);
    std::error_code ignored;
    fs::remove(path_, ignored);
  }

  const fs::path& path() const { return path_; }

  void commit() const {
    if (fs::exists(destination_)) fs::permissions(path_, fs::status(destination_).permissions());
    if (fsync(descriptor_) != 0) throw_last_error();
    fs::rename(path_, destination_);
  }

 private:
  fs::path destination_;
  fs::path path_;
  int descriptor_;
};

bool is_open_as(const fs::path& path, int descriptor) {
  struct stat named{};
  struct stat opened{};
  return stat(path.c_str(), &named) == 0 && fstat(descriptor, &opened) == 0 && named.st_dev == opened.st_dev &&
         named.st_ino == opened.st_ino;
}

/// Follows links, also to a file that does not exist yet.
fs::path link_target(fs::path path) {
  while (fs::is_symlink(path)) path = path.parent_path() / fs::read_symlink(path);
  return path;
}

}  // namespace

void write_matrix_market(std::ostream& out, const DenseMatrix& A) {
  out << "%%MatrixMarket matrix array " << (A.is_complex ? "complex" : "real") << " general\n";
  put_number(out, A.rows, ' ');
  put_number(out, A.columns, '\n');
  for (const std::complex<double>& value : A.values) {
    put_number(out, value.real(), A.is_complex ? ' ' : '\n');
    if (A.is_complex) put_number(out, value.imag(), '\n');
  }
}

void write_matrix_market(const std::filesystem::path& path, const DenseMatrix& A) {
  try {
    const fs::file_status status = fs::status(path);  // Throws on a loop of links.
    for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
      if (!is_open_as(path, descriptor)) continue;
      // Replacing the file behind a redirected stream would lose what else is written there.
      std::ostream& stream = descriptor == STDOUT_FILENO ? std::cout : std::cerr;
      write_matrix_market(stream, A);
      if (!stream.flush()) throw_last_error();
      return;
    }
    if (fs::exists(status) && !fs::is_regular_file(status)) {
      write_directly(path, A);  // A pipe or a terminal must not be replaced.
      return;
    }
    if (fs::exists(status) && access(path.c_str(), W_OK) != 0) throw_last_error();
    const Replacement replacement(link_target(path));
    write_directly(replacement.path(), A);
    replacement.commit();
  } catch (const std::system_error& error) {
    throw std::system_error(error.code(), path.string() + ": cannot be written");
  }
}

}  // namespace trellis
