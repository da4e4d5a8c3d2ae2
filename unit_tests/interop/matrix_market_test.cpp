#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <csignal>
#include <limits>
#include <locale>
#include <span>

#include "interop/files.hpp"
#include "interop/matrix_market_text.hpp"
#include "support/messages.hpp"

namespace trellis::test {
namespace {

using namespace std::complex_literals;

TEST(MatrixMarket, EveryFormatFieldAndSymmetryIsRead) {
  EXPECT_EQ(values_of(general + "2 3 2\n2 1 1.5\n1 3 -2e1\n"), (Values{0, 1.5, 0, 0, -20, 0}));
  EXPECT_EQ(values_of(banner("coordinate integer symmetric") + "2 2 2\n1 1 3\n2 1 7\n"), (Values{3, 7, 7, 0}));
  EXPECT_EQ(values_of(banner("coordinate real skew-symmetric") + "2 2 1\n2 1 7\n"), (Values{0, 7, -7, 0}));
  EXPECT_EQ(values_of(banner("coordinate complex symmetric") + "2 2 1\n2 1 1 2\n"), (Values{0, 1. + 2i, 1. + 2i, 0}));
  EXPECT_EQ(values_of(banner("coordinate complex hermitian") + "2 2 2\n2 1 1 2\n2 2 5 0\n"),
            (Values{0, 1. + 2i, 1. - 2i, 5}));
  EXPECT_EQ(values_of(banner("array real general") + "2 3\n1\n2\n3\n4\n5\n6\n"), (Values{1, 2, 3, 4, 5, 6}));
  EXPECT_EQ(values_of(banner("array integer symmetric") + "3 3\n1\n2\n3\n4\n5\n6\n"),
            (Values{1, 2, 3, 2, 4, 5, 3, 5, 6}));
  EXPECT_EQ(values_of(banner("array real skew-symmetric") + "3 3\n1\n2\n3\n"), (Values{0, 1, 2, -1, 0, 3, -2, -3, 0}));
  EXPECT_EQ(values_of(banner("array complex hermitian") + "2 2\n1 0\n2 3\n4 0\n"), (Values{1, 2. + 3i, 2. - 3i, 4}));
  EXPECT_EQ(values_of(general + "0 0 0\n"), Values{});
  EXPECT_EQ(values_of(banner("array real general") + "3 0\n"), Values{});
  EXPECT_TRUE(parse(banner("array complex general") + "1 1\n1 0\n").is_complex);
  EXPECT_FALSE(parse(general + "1 1 0\n").is_complex);
}

TEST(MatrixMarket, UpperTriangleMayStandForTheLower) {
  EXPECT_EQ(values_of(banner("coordinate complex hermitian") + "2 2 1\n1 2 1 2\n"), (Values{0, 1. - 2i, 1. + 2i, 0}));
  EXPECT_EQ(values_of(banner("coordinate real skew-symmetric") + "2 2 2\n1 2 7\n2 1 0\n"), (Values{0, -7, 7, 0}));
}

TEST(MatrixMarket, UntidyFilesReadAsCleanOnes) {
  for (const std::string& text : {
           std::string("%%MATRIXMARKET Matrix COORDINATE Real GeNeRaL\n2 2 2\n1 1 1\n2 1 0.25\n"),
           std::string("%%MatrixMarket matrix coordinate real general\r\n2 2 2\r\n1 1 1\r\n2 1 0.25\r\n"),
           std::string("%%MatrixMarket matrix coordinate real general\r2 2 2\r1 1 1\r2 1 0.25\r"),
           "\xEF\xBB\xBF" + general + "2 2 2\n1 1 1\n2 1 0.25",
           "\n" + general + "\n% a comment\n%\n \t\n  2\t2\t2  \n\n1 1 1 % one\n% another\n\t2 1\t0.25\n\n% the end",
           std::string("%%MatrixMarket\xC2\xA0matrix coordinate real general\n2 2 2\n1 1\xC2\xA0 1\n2 1 0.25\n"),
           general + "+2 +2 +2\n+1 01 +1\n2 1 +.25\n",
           general + "2 2 2\n1 1 1.0D+00\n2 1 2.5d-1\n",
           general + "2 2 3\n1 1 1.\n2 1 25E-2\n2 2 1e-400\n",
           general + "2 2 5\n2 1 1\n1 1 0.5\n2 1 -0.75\n1 2 0\n1 1 0.5\n",
       }) {
    EXPECT_EQ(values_of(text), (Values{1, 0.25, 0, 0})) << text;
  }
}

TEST(MatrixMarket, ExtremeExponentsAreRead) {
  const auto value_of = [](const std::string& text) {
    return values_of(banner("array real general") + "1 1\n" + text);
  };
  EXPECT_EQ(value_of("0.25-100"), Values{0.25e-100});
  EXPECT_EQ(value_of("-1.5+200"), Values{-1.5e200});
  EXPECT_EQ(value_of("1D-320"), Values{1e-320});
  const std::string zeros(400, '0');
  for (const std::string& tiny :
       {std::string("-1E-5000"), std::string("1e-99999999999999999999"), "0." + zeros + "1", "0." + zeros + "1e+20"}) {
    EXPECT_EQ(value_of(tiny), Values{0}) << tiny;
  }
  const std::string one_entry = general + "1 1 1\n1 1 ";
  for (const std::string& huge : {std::string("1e99999999999999999999"), "1" + zeros, "1" + zeros + "e-20"}) {
    EXPECT_TRUE(refused(one_entry + huge, 3, "range of double")) << huge;
  }
}

TEST(MatrixMarket, ValuesThatAreNotFiniteAreRead) {
  const Values values = values_of(banner("array real general") + "2 1\nNaN\n-Inf\n");
  EXPECT_TRUE(std::isnan(values[0].real()));
  EXPECT_EQ(values[1].real(), -std::numeric_limits<double>::infinity());
}

TEST(MatrixMarket, WrongHeadersAreRefused) {
  EXPECT_TRUE(refused("", 1, "empty"));
  EXPECT_TRUE(refused("2 2 1\n1 1 1\n", 1, "banner"));
  EXPECT_TRUE(refused("\x1B[1m" + general, 1, "not with '\\x1b[1m"));
  EXPECT_TRUE(refused("\x1F\x8B\x08", 1, "compressed"));
  EXPECT_TRUE(refused("\xFF\xFE%", 1, "UTF-16"));
  EXPECT_TRUE(refused(banner("coordinate real"), 1, "five words"));
  EXPECT_TRUE(refused(banner("coordinate real general copy"), 1, "goes on with 'copy'"));
  EXPECT_TRUE(refused(banner("array real general\xE2\x80\x8B"), 1, "'general\\xe2\\x80\\x8b'"));
  EXPECT_TRUE(refused(banner("coordinate pattern general") + "1 1 1\n1 1\n", 1, "pattern"));
  EXPECT_TRUE(refused(banner("sparse real general"), 1, "'sparse'; it can be coordinate, array"));
  EXPECT_TRUE(refused(general + "% nothing more\n", 2, "truncated"));
  EXPECT_TRUE(refused(general + "2 2\n", 2, "three numbers"));
  EXPECT_TRUE(refused(general + "2 -2 0\n", 2, "negative"));
  EXPECT_TRUE(refused(general + "2.5 2 0\n", 2, "'2.5' is not a whole number"));
  EXPECT_TRUE(refused(general + "2 3 0\n", 2, "2 x 3, which is not square", {.square = true}));
  EXPECT_TRUE(refused(banner("array real symmetric") + "2 3\n", 2, "not square"));
  EXPECT_TRUE(refused(general + "2 3 0\n", 2, "must have 5 rows", {.rows = 5}));
  EXPECT_TRUE(refused(general + "1 5 0\n", 2, "save its transpose", {.rows = 5}));
}

TEST(MatrixMarket, WrongEntriesAreRefused) {
  EXPECT_TRUE(refused(general + "2 2 2\n1 1 1.000000000\n", 3, "1 of the 2 entries"));
  EXPECT_TRUE(refused(general + "2 2 2\n1 1 1.000000000\n2 2", 4, "expected 3 fields"));
  EXPECT_TRUE(refused(general + "2 2 1\n1 1 1 2\n", 3, "found 4"));
  EXPECT_TRUE(refused(general + "2 2 1\n1 1 1\n2 2 1\n", 4, "goes on"));
  EXPECT_TRUE(refused(general + "2 2 1\r\n\r\n3 1 1\r\n", 4, "row index 3 is out of range"));
  EXPECT_TRUE(refused(general + "2 2 1\n1 0 1\n", 3, "column index 0 is out of range"));
  EXPECT_TRUE(refused(general + "2 2 1\n99999999999999999999 1 1\n", 3, "out of range"));
  EXPECT_TRUE(refused(general + "2 2 1\n1 1 1,5\n", 3, "decimal point"));
  EXPECT_TRUE(refused(general + "2 2 1\n1 1 1e999\n", 3, "range of double"));
  for (const char* value : {"1.5x", "+-1", "1e", "0x10", "+", "1.2.3", "1-100", "1.5-10"}) {
    EXPECT_TRUE(refused(general + "2 2 1\n1 1 " + value + "\n", 3, "not a number")) << value;
  }
  EXPECT_TRUE(refused(banner("array real general") + "2 2\n1 2\n3 4\n", 3, "expected 1 field"));
  EXPECT_TRUE(refused(banner("coordinate real symmetric") + "2 2 2\n2 1 5\n1 2 5\n", 4, "line 3"));
  EXPECT_TRUE(refused(banner("coordinate real skew-symmetric") + "2 2 1\n2 2 5\n", 3, "(2, 2) is not zero"));
  EXPECT_TRUE(refused(banner("coordinate complex hermitian") + "2 2 1\n2 2 5 1\n", 3, "(2, 2) is not real"));
}

TEST(MatrixMarket, PromisesBeyondTheFileOrTheMemoryAreRefused) {
  EXPECT_TRUE(refused(general + "2 2 9223372036854775807\n1 1 1\n", 2, "truncated"));
  EXPECT_TRUE(refused(banner("array real general") + "4000000000 4000000000\n1\n", 2, "truncated"));
  EXPECT_TRUE(refused(general + "1000000000000000 1000000000000000 1\n1 1 1\n", 2, "memory"));
  EXPECT_TRUE(refused(banner("array real general") + "0 9223372036854775807\n", 2, "memory"));
  EXPECT_TRUE(throws<InputError>([] { to_dense({100'000'000, 100'000'000, false, {}}); }, {"memory"}));
}

TEST(MatrixMarket, DamagedFilesAreReadOrRefusedCleanly) {
  const std::array samples{general + "% c\n3 3 3\n1 1 1.5e0\n3 2 -2\n2 3 4\n",
                           banner("array complex hermitian") + "2 2\n1 0\n2 3\n4 0\n",
                           banner("array real skew-symmetric") + "3 3\n1\n2\n3\n",
                           banner("coordinate integer symmetric") + "3 3 2\n2 1 7\n3 3 1\n",
                           general + "2 2 1 1 0\n1 2 5\n1 7\n2 8\n",
                           general + "3 3\n0 0 (1, 2)\n2 1 (3,4)\n"};
  constexpr std::string_view alphabet = "0123456789 \n\r\t%+-.eDx\xFF";
  std::mt19937 engine(1);
  int accepted = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    std::string text = samples.at(engine() % samples.size());
    for (auto edits = 1 + engine() % 3; edits > 0; --edits) {
      const std::size_t place = engine() % text.size();
      const std::size_t removed = engine() % 2;
      const std::size_t inserted = engine() % 3;
      text.replace(place, removed, inserted, alphabet[engine() % alphabet.size()]);
    }
    try {
      const SparseMatrix A = parse(text);
      ++accepted;
      std::set<std::pair<std::int64_t, std::int64_t>> seen;
      for (const MatrixEntry& entry : A.entries) {
        ASSERT_TRUE(entry.row >= 0 && entry.row < A.rows && entry.column >= 0 && entry.column < A.columns) << text;
        ASSERT_TRUE(seen.emplace(entry.row, entry.column).second) << text;
      }
    } catch (const InputError& error) {
      ASSERT_TRUE(mentions(error.what(), {"in.mtx, line "})) << text;
    }
  }
  EXPECT_GT(accepted, 500);
}

struct DecimalComma : std::numpunct<char> {
  char do_decimal_point() const override { return ','; }
  char do_thousands_sep() const override { return '.'; }
  std::string do_grouping() const override { return "\3"; }
};

TEST(MatrixMarket, EveryBitSurvivesWritingAndReadingInAnyLocale) {
  using Limits = std::numeric_limits<double>;
  std::vector<double> parts{-0.0, 0.0, 0.1, Limits::max(), Limits::lowest(), Limits::min(), Limits::denorm_min()};
  for (std::mt19937_64 engine(1); parts.size() < 3000;) {
    if (const auto value = std::bit_cast<double>(engine()); std::isfinite(value)) parts.push_back(value);
  }
  const std::locale before = std::locale::global(std::locale(std::locale::classic(), new DecimalComma));
  for (const bool is_complex : {false, true}) {
    DenseMatrix A{1500, 2, is_complex, {}};
    for (std::size_t k = 0; k < parts.size(); ++k)
      A.values.emplace_back(parts[k], is_complex ? parts[parts.size() - 1 - k] : 0);
    std::ostringstream out;
    write_matrix_market(out, A);
    const DenseMatrix back = to_dense(parse(out.str(), {.rows = 1500}));
    EXPECT_EQ(back.is_complex, is_complex);
    EXPECT_TRUE(std::ranges::equal(std::as_bytes(std::span(back.values)), std::as_bytes(std::span(A.values))));
  }
  std::locale::global(before);
}

using MatrixMarketFile = FolderTest;

TEST_F(MatrixMarketFile, PathsThatCannotBeUsedAreNamed) {
  EXPECT_TRUE(throws<InputError>([&] { read_matrix_market(path("absent.mtx")); }, {"absent.mtx", "cannot be opened"}));
  EXPECT_TRUE(throws<InputError>([&] { read_matrix_market(folder); }, {folder.string(), "directory"}));
  EXPECT_TRUE(throws<std::system_error>([&] { write_matrix_market(path("absent/x.mtx"), make_dense(1, 1)); },
                                        {"absent/x.mtx"}));
  EXPECT_TRUE(throws<std::system_error>([&] { write_matrix_market(folder, make_dense(1, 1)); }, {"directory"}));
}

TEST_F(MatrixMarketFile, ReplacingKeepsLinksAndPermissions) {
  namespace fs = std::filesystem;
  const auto private_file = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(write("x.mtx", "old"), private_file);
  fs::create_symlink("x.mtx", path("link.mtx"));
  write_matrix_market(path("link.mtx"), make_dense(2, 1, 0.5));
  EXPECT_EQ(contents("x.mtx"), banner("array real general") + "2 1\n0.5\n0.5\n");
  EXPECT_TRUE(fs::is_symlink(path("link.mtx")));
  EXPECT_EQ(fs::status(path("x.mtx")).permissions(), private_file);
  EXPECT_EQ(names(), (std::set<std::string>{"link.mtx", "x.mtx"}));
}

TEST_F(MatrixMarketFile, WriteThatFailsHalfwayLeavesTheOldFile) {
  write("x.mtx", "old");
  rlimit before{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &before), 0);
  const rlimit small{1000, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &small), 0);
  const auto result =
      throws<std::system_error>([&] { write_matrix_market(path("x.mtx"), make_dense(9000, 1)); }, {"x.mtx"});
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);

  EXPECT_TRUE(result);
  EXPECT_EQ(contents("x.mtx"), "old");
  EXPECT_EQ(names(), std::set<std::string>{"x.mtx"});
}

}  // namespace
}  // namespace trellis::test
