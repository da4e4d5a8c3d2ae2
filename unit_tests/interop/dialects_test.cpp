// What other programs write: dialects of Matrix Market, and formats that are not it.

#include <utility>

#include "interop/matrix_market_text.hpp"

namespace trellis::test {
namespace {

using namespace std::complex_literals;
using namespace std::string_literals;

TEST(Dialects, UnsignedIntegersAreReadUnlessTheyWrapAround) {
  EXPECT_EQ(values_of(banner("array unsigned-integer symmetric") + "%\n2 2\n3\n18446744073709551615\n0\n"),
            (Values{3, 0x1p64, 0x1p64, 0}));
  EXPECT_TRUE(refused(banner("array unsigned-integer skew-symmetric") + "2 2\n255\n", 1, "cannot be skew-symmetric"));
}

TEST(Dialects, SkewArrayMayListItsDiagonal) {
  const std::string skew = banner("array real skew-symmetric");
  EXPECT_EQ(values_of(skew + "3 3\n0\n1\n2\n0\n3\n0\n"), (Values{0, 1, 2, -1, 0, 3, -2, -3, 0}));
  EXPECT_EQ(values_of(skew + "3 3\n0\n1\n2\n"), (Values{0, 0, 1, 0, 0, 2, -1, -2, 0}));
  EXPECT_EQ(values_of(skew + "1 1\n0\n"), Values{0});
  EXPECT_EQ(values_of(banner("array complex skew-symmetric") + "2 2\n0 0\n5 1\n0 0\n"),
            (Values{0, 5. + 1i, -5. - 1i, 0}));
  EXPECT_TRUE(refused(skew + "3 3\n0\n1\n2\n0\n", 6, "has 3, or 6 with its diagonal"));
  EXPECT_TRUE(refused(skew + "2 2\n0\n1\n7\n", 5, "(2, 2) is not zero"));
  EXPECT_TRUE(refused(skew + "2 2\n0\n1\n0\n0\n", 6, "goes on"));
}

TEST(Dialects, VectorIsOneColumn) {
  const std::string vector = "%%MatrixMarket vector ";
  for (const char* rest :
       {"array real general\n3\n7\n0\n9\n", "array real general\n3 1\n7\n0\n9\n",
        "coordinate real general\n3\n1 7\n2 0\n3 9\n", "coordinate integer general\n3 2\n3 9\n1 7\n",
        "coordinate real general\n3 2\n0 7\n2 9\n", "coordinate real general\n3 1 2\n1 1 7\n3 1 9\n"}) {
    EXPECT_EQ(to_dense(parse(vector + rest, {.rows = 3})).values, (Values{7, 0, 9})) << rest;
  }
  EXPECT_EQ(values_of(vector + "coordinate complex general\n2\n1 1 2\n2 3 4\n"), (Values{1. + 2i, 3. + 4i}));
  EXPECT_TRUE(refused(vector + "coordinate real general\n3\n1 7.000\n2 8.000\n", 4, "2 of the 3 entries"));
  EXPECT_TRUE(refused(vector + "coordinate real general\n1\n1 1 7\n", 3, "expected 2 fields (row, value)"));
  EXPECT_TRUE(refused(vector + "array real general\n2\n7\n8\n", 2, "not square", {.square = true}));
}

TEST(Dialects, LisMayAppendARightHandSideAndASolution) {
  const auto system_of = [](const std::string& text) {
    std::istringstream in(text);
    return read_matrix_market_system(in, "in.mtx");
  };
  const MatrixMarketSystem both = system_of(general + "2 2 1 1 1\n2 1 5\n1 6\n2 7\n1 8\n2 9\n");
  EXPECT_EQ(to_dense(both.A).values, (Values{0, 5, 0, 0}));
  EXPECT_EQ(to_dense(both.b.value_or(SparseMatrix())).values, (Values{6, 7}));
  const MatrixMarketSystem complex =
      system_of(banner("coordinate complex symmetric") + "2 2 1 1 0\n2 1 5 0\n1 6 1\n2 7 0\n");
  EXPECT_EQ(to_dense(complex.b.value_or(SparseMatrix())).values, (Values{6. + 1i, 7}));
  EXPECT_FALSE(system_of(general + "1 1 1 0 1\n1 1 5\n1 8\n").b);
  EXPECT_EQ(values_of(general + "1 1 1 1 0\n1 1 5\n1 8\n"), Values{5});
  EXPECT_TRUE(refused(general + "2 2 1 1 0\n2 1 5\n1 6\n", 4, "truncated"));
  EXPECT_TRUE(refused(general + "1 1 1 0 0\n1 1 5\n1 8\n", 4, "goes on"));
  EXPECT_TRUE(refused(general + "1 1 1 2 0\n1 1 5\n", 2, "three numbers"));
  EXPECT_TRUE(refused(general + "1 1 1 0 0 2\n\x01\x02", 2, "Lis's binary format"));
}

TEST(Dialects, ArpackMaySpaceTheBannerCountFromZeroAndGiveNoNumberOfEntries) {
  for (const char* tag : {"%% MatrixMarket", "% MatrixMarket", "%%Matrix Market"}) {
    for (const char* body :
         {"2 2 2\n1 1 3.\n2 1 4.\n", "2 2\n\n1 1 3.\n2 1 4.\n", "2 2 2\n1 0 4.\n0 0 3.\n", "2 2\n0 0 3.\n1 0 4."}) {
      EXPECT_EQ(values_of(tag + " matrix coordinate double general\n"s + body), (Values{3, 4, 0, 0})) << tag << body;
    }
  }
  EXPECT_EQ(values_of(banner("coordinate real skew-symmetric") + "3 3\n0 1 3\n2 0 4\n"),
            (Values{0, -3, 4, 3, 0, 0, -4, 0, 0}));
  EXPECT_TRUE(refused(general + "2 2 2\n0 0 1\n2 1 1\n", 3, "row index 0 is out of range"));
  EXPECT_TRUE(refused(general + "2 2 3\n1 2 1\n1 0 1\n0 1 1\n", 4, "column index 0 is out of range"));
  EXPECT_TRUE(refused(general + "0 0 1\n0 0 1\n", 3, "row index 0 is out of range"));
  EXPECT_TRUE(refused(general + "2 2 1\n-1 0 1\n", 3, "row index -1 is out of range"));
  EXPECT_TRUE(refused(banner("coordinate double symmetric") + "2 2\n1 0 4\n0 1 5\n", 4, "say 'general'"));
}

TEST(Dialects, ComplexValuesMayStandInBrackets) {
  const std::string body = "2 2 3\n1 1 (  1., -2.)\n2 1 (3,4) % a comment\n2 2 ( 5 , 0 )\n";
  for (const std::string& start : {general, banner("coordinate complex general")}) {
    EXPECT_EQ(values_of(start + body), (Values{1. - 2i, 3. + 4i, 0, 5}));
    EXPECT_TRUE(parse(start + body).is_complex);
  }
  const std::string one_entry = general + "1 1 1\n1 1 ";
  for (const char* value : {"(1)", "()", "(1,)", "(,1)", "(1 2,)", "(1,2,3)", "(1,2", "(1,2) 3"}) {
    EXPECT_TRUE(refused(one_entry + value, 3, "")) << value;
  }
}

TEST(OtherFormats, AreNamedWithTheRemedyAndNoneOfTheirBytes) {
  const std::string numbers = "\n             4             1             1             2\n";
  const std::vector<std::pair<std::string, std::string>> files{
      {"\x1F\x8B\x08", "gzip; unpack it with gunzip"},
      {"\x1F\x9D\x90", "gunzip"},
      {"BZh91AY&SY\xC4", "bzip2; unpack it with bunzip2"},
      {"\xFD\x37zXZ\0"s, "xz; unpack it with unxz"},
      {"]\0\0\x80"s, "unlzma"},
      {"(\xB5/\xFD", "unzstd"},
      {"\x04\"M\x18", "unlz4"},
      {"PK\x03\x04", "zip archive; unpack it with unzip"},
      {"7z\xBC\xAF\x27\x1C", "7-Zip"},
      {"A.mtx" + std::string(252, '\0') + "ustar" + std::string(250, '\0') + general, "tar archive"},
      {"\x93NUMPY\x01", "numpy.load"},
      {"MATLAB 5.0 MAT-file", "loadmat"},
      {"\x89HDF\r\n", "HDF5"},
      {"#LIS A vec\n1\n", "LIS_FMT_MM"},
      {"\xFE\xFF\0%"s, "UTF-16"},
      {"\xC8\xC9\n\x01\x02", "binary"},
      {"A title   KEY" + numbers + "RUA     2     2     2     0\n", "Harwell-Boeing"},
      {numbers + "csa     2     2     2     0\n", "Harwell-Boeing"},
      {"1.5\n2.5\n3.5\n", "starts with a banner"}};
  for (const auto& [text, cause] : files) {
    try {
      parse(text);
      ADD_FAILURE() << cause;
    } catch (const InputError& error) {
      EXPECT_TRUE(mentions(error.what(), {"in.mtx", cause}));
      EXPECT_FALSE(mentions(error.what(), {"\\x"}));
    }
  }
}

}  // namespace
}  // namespace trellis::test
