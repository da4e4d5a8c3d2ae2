// trellis-solve, run as a user runs it.

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>

#include "interop/files.hpp"
#include "support/messages.hpp"

namespace trellis::test {
namespace {

using Arguments = std::vector<std::string>;
using Answer = std::vector<std::complex<double>>;

std::string from_environment(const char* name, const char* otherwise) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : otherwise;
}

struct Finished {
  int status = -1;
  std::string out;
  std::string err;
};

/// NaN if there is no such member.
double json_number(const std::string& json, const std::string& key) {
  const std::size_t at = json.find('"' + key + "\": ");
  return at == std::string::npos ? std::nan("") : std::strtod(json.c_str() + at + key.size() + 4, nullptr);
}

double componentwise_error(const SparseMatrix& A, const DenseMatrix& b, const DenseMatrix& x) {
  using Wide = std::complex<long double>;
  long double worst = 0;
  for (std::int64_t c = 0; c < b.columns; ++c) {
    std::vector<Wide> residuals(&b(0, c), &b(0, c) + b.rows);
    std::vector<long double> bounds(b.rows);
    for (const MatrixEntry& entry : A.entries) {
      const Wide term = Wide(entry.value) * Wide(x(entry.column, c));
      residuals[entry.row] -= term;
      bounds[entry.row] += std::abs(term);
    }
    for (std::int64_t r = 0; r < b.rows; ++r) {
      if (residuals[r] != Wide()) worst = std::max(worst, std::abs(residuals[r]) / (bounds[r] + std::abs(b(r, c))));
    }
  }
  return static_cast<double>(worst);
}

class Program : public FolderTest {
 protected:
  Finished run(Arguments arguments) const {
    const std::string program = from_environment("TRELLIS_SOLVE", TRELLIS_SOLVE_PATH);
    arguments.insert(arguments.begin(), program);
    if (!shell.empty()) arguments.insert(arguments.begin(), {"/bin/sh", "-c", shell, "sh"});
    std::vector<char*> argv;
    for (std::string& argument : arguments) argv.push_back(argument.data());
    argv.push_back(nullptr);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, input.c_str(), O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, path("out").c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, path("err").c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
    pid_t child = 0;
    const int error = posix_spawn(&child, argv[0], &actions, nullptr, argv.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0)
      throw std::system_error(error, std::generic_category(), program + " (set TRELLIS_SOLVE to its path)");
    int status = 0;
    waitpid(child, &status, 0);
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, contents("out"), contents("err")};
  }

  std::string matrix(const std::string& body) const {
    return write("A.mtx", "%%MatrixMarket matrix coordinate real general\n" + body);
  }

  /// Returns what was printed.
  std::string expect_answer(Arguments arguments, const Answer& expected) const {
    arguments.insert(arguments.end(), {"--output", write("x.mtx", "old")});
    const Finished result = run(arguments);
    EXPECT_EQ(result.status, 0) << result.err;
    EXPECT_EQ(result.err, "");
    const Answer x = to_dense(read_matrix_market(path("x.mtx"))).values;
    EXPECT_EQ(x.size(), expected.size());
    for (std::size_t k = 0; k < x.size(); ++k) EXPECT_LE(std::abs(x[k] - expected.at(k)), 1e-14) << k;
    return result.out;
  }

  /// The message goes to standard error and into the JSON, and no file is written.
  void expect_failure(Arguments arguments, int status, const std::string& verdict,
                      std::initializer_list<std::string_view> message) const {
    arguments.insert(arguments.end(), {"--json", "--output", write("x.mtx", "old")});
    write("out", "");
    write("err", "");
    const std::set<std::string> before = names();
    const Finished result = run(arguments);
    EXPECT_EQ(result.status, status) << result.err;
    EXPECT_TRUE(mentions(result.err, message));
    EXPECT_TRUE(mentions(result.out, message));
    EXPECT_TRUE(result.out.starts_with("{\n  \"status\": \"" + verdict + "\",") && result.out.ends_with("}\n"))
        << result.out;
    EXPECT_EQ(contents("x.mtx"), "old");
    EXPECT_EQ(names(), before);
  }

  std::string input = "/dev/null";
  std::string shell;  ///< If not empty, a script that starts the program as "$@".

  /// Unknowns 1, 3 and 4 form a chain with zeros on its diagonal, and unknown 2 stands alone.
  const std::string scattered = "4 4 6\n1 4 2\n4 1 1\n3 4 1\n4 3 3\n3 3 1\n2 2 5\n";
  const std::string tridiagonal = "4 4 8\n1 1 4\n2 2 4\n3 3 4\n4 4 4\n1 2 -1\n3 2 -1\n3 4 -1\n4 1 0\n";
};

TEST_F(Program, SolvesForOnesByDefaultAndSaysHow) {
  EXPECT_TRUE(mentions(expect_answer({matrix(scattered)}, Answer(4, 1)),
                       {"4 x 4", "2 systems, 4 block rows of size 1, by level sets", "pivoted           yes",
                        "backward error", "factor"}));
}

TEST_F(Program, SeveralRightHandSidesComeBackInTheFilesOrder) {
  const std::string rhs = write("b.mtx", "%%MatrixMarket matrix array real general\n4 2\n8\n10\n7\n10\n0\n5\n0\n-1\n");
  expect_answer({matrix(scattered), "--rhs", rhs}, {1, 2, 3, 4, -1, 1, 0, 0});
}

TEST_F(Program, RealMatrixTakesAComplexRightHandSide) {
  const std::string rhs = write("b.mtx", "%%MatrixMarket matrix coordinate complex general\n4 1 1\n2 1 5 -10\n");
  expect_answer({matrix(scattered), "--rhs", rhs}, {0, {1, -2}, 0, 0});
}

TEST_F(Program, RightHandSideMayBeAVectorOrStandInTheMatrixFile) {
  const std::string both = matrix("2 2 2 1 1\n1 1 2\n2 2 4\n1 6\n2 20\n1 0\n2 0\n");
  expect_answer({both}, {3, 5});
  expect_answer({both, "--rhs", both}, {3, 5});
  expect_answer({both, "--rhs", write("b.mtx", "%%MatrixMarket vector array real general\n2\n-2\n8\n")}, {-1, 2});
}

TEST_F(Program, DashIsStandardInput) {
  const std::string rhs = write("b.mtx", "%%MatrixMarket matrix array real general\n4 1\n8\n10\n7\n10\n");
  input = rhs;
  expect_answer({matrix(scattered), "--rhs", "-"}, {1, 2, 3, 4});
  expect_failure({"-"}, 2, "bad_input", {"standard input, line 2", "not square"});
  expect_failure({"-", "--rhs", "-"}, 2, "bad_input", {"both", "standard input"});

  input = matrix(scattered);
  const std::string before = contents("A.mtx");
  EXPECT_TRUE(mentions(run({"-", "--output", input}).err, {"is the matrix"}));
  EXPECT_EQ(contents("A.mtx"), before);

  shell = "cat | \"$@\"";
  EXPECT_TRUE(mentions(expect_answer({"-", "--rhs", rhs}, {1, 2, 3, 4}), {"standard input: 4 x 4"}));
  input = "/dev/null";
  expect_failure({"-"}, 2, "bad_input", {"standard input", "empty"});
}

TEST_F(Program, ZeroRowOrColumnIsFoundBeforeAnyOrdering) {
  expect_failure({matrix("2 2 3\n1 1 1\n1 2 1\n2 2 0\n")}, 1, "singular", {"A.mtx", "row 2 is zero"});
  const Finished result = run({matrix("3000000 3000000 1\n1 1 5\n"), "--json"});
  EXPECT_EQ(result.status, 1);
  EXPECT_TRUE(mentions(result.out, {"\"singular\"", "column of unknown 2 is zero", "\"rows\": 3000000"}));
  EXPECT_EQ(result.out.find("systems"), std::string::npos) << result.out;
}

TEST_F(Program, ManyColumnsComeBackInTheirPlaces) {
  constexpr int columns = 70000;  // More than are solved at a time; every third is empty.
  std::string entries;
  Answer expected(2 * std::size_t{columns});
  for (int c = 1; c <= columns; ++c) {
    if (c % 3 == 0) continue;
    entries += std::to_string(1 + c % 2) + " " + std::to_string(c) + " " + std::to_string(c) + "\n";
    expected[2 * (c - 1) + c % 2] = c / (c % 2 == 0 ? 2.0 : 4.0);
  }
  const std::string start = "%%MatrixMarket matrix coordinate real ";
  const std::string size = "2 " + std::to_string(columns) + " " + std::to_string(columns - columns / 3) + "\n";
  const std::string file = matrix("2 2 2\n1 1 2\n2 2 4\n");
  expect_answer({file, "--refine", "--rhs", write("b.mtx", start + "general\n" + size + entries)}, expected);
  expect_answer({file, "--rhs", write("b.mtx", start + "symmetric\n2 2 2\n2 1 8\n2 2 4\n")}, {0, 2, 4, 1});
  expect_answer({file, "--refine", "--rhs", write("b.mtx", start + "general\n2 2 0\n")}, Answer(4, 0));
}

TEST_F(Program, EmptyColumnsTakeNoMemory) {
  const std::string file = matrix(tridiagonal);
  shell = "ulimit -v 2000000 && OMP_NUM_THREADS=2 exec \"$@\"";
  if (run({file}).status != 0) GTEST_SKIP() << "A GPU's runtime or a sanitizer cannot start in 2 GB of address space";
  const std::string rhs = write("b.mtx", "%%MatrixMarket matrix coordinate real general\n4 7000000 1\n3 6999999 1\n");
  const Finished result = run({file, "--rhs", rhs, "--refine", "--json"});
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(json_number(result.out, "right_hand_sides"), 7e6);
  EXPECT_LE(json_number(result.out, "backward_error"), 1e-15);
}

TEST_F(Program, StatedBlocksAreUsedAndStoredZerosMayLieOutside) {
  EXPECT_TRUE(mentions(expect_answer({matrix(tridiagonal), "--blocks", "1,2,1", "--json"}, Answer(4, 1)),
                       {"\"status\": \"ok\"", "\"reordered\": false", "\"block_rows\": 3", "\"largest_block\": 2",
                        "\"pivoted\": false", "\"backward_error\": ", "\"factor\": "}));
  EXPECT_TRUE(
      mentions(expect_answer({matrix(tridiagonal), "--block-size", "2"}, Answer(4, 1)), {"2 block rows of size 2"}));
}

TEST_F(Program, EmptyMatrixIsSolved) {
  expect_answer({matrix("0 0 0\n")}, {});
  expect_answer({matrix("0 0 0\n"), "--refine", "--block-size", "2"}, {});
}

TEST_F(Program, ConditionIsThatOfTheWholeMatrixAsGiven) {
  // Each of the two systems has the condition number 1.
  const std::string file = matrix("2 2 2\n1 1 1000\n2 2 0.5\n");
  EXPECT_TRUE(mentions(expect_answer({file}, {1, 1}), {"condition number  2e+03", "0.0005", "componentwise"}));
  const std::string json = expect_answer({file, "--refine", "--json"}, {1, 1});
  EXPECT_DOUBLE_EQ(json_number(json, "reciprocal_condition"), 0.0005);
  EXPECT_TRUE(mentions(json, {"\"refined\": true", "\"refine\": "}));
}

TEST_F(Program, WarnsOfAMatrixThatIsSingularToWorkingPrecision) {
  const Finished result = run({matrix("2 2 4\n1 1 1\n1 2 1\n2 1 1\n2 2 1.0000000000000002\n"), "--json"});
  EXPECT_EQ(result.status, 0);
  EXPECT_TRUE(mentions(result.err, {"warning", "A.mtx", "singular to working precision"}));
  EXPECT_TRUE(mentions(result.out, {"\"status\": \"ok\"", "\"warning\": ", "singular to working precision"}));
}

TEST_F(Program, RefineMendsATinyPivotThatScalingHides) {
  const Arguments arguments{matrix("2 2 4\n1 1 2\n1 2 2e20\n2 1 1\n2 2 1\n"),
                            "--block-size",
                            "1",
                            "--json",
                            "--rhs",
                            write("b.mtx", "%%MatrixMarket matrix array real general\n2 1\n2e20\n2\n")};
  EXPECT_GT(json_number(run(arguments).out, "componentwise_backward_error"), 0.1);
  Arguments refined = arguments;
  refined.push_back("--refine");
  EXPECT_LE(json_number(run(refined).out, "componentwise_backward_error"), 1e-15);
}

TEST_F(Program, SingularOrNotFiniteIsStatusOne) {
  expect_failure({matrix("3 3 2\n1 1 1\n3 3 1\n")}, 1, "singular", {"A.mtx", "singular", "unknown 2"});
  expect_failure({matrix("2 2 4\n1 1 1\n1 2 1\n2 1 1\n2 2 1\n")}, 1, "singular", {"A.mtx", "pivot of unknown"});
  expect_failure({matrix("2 2 2\n1 1 1\n2 2 nan\n")}, 1, "not_finite", {"A.mtx", "not finite", "row 2"});
  const std::string array = "%%MatrixMarket matrix array real general\n1 1\n";
  expect_failure({matrix("1 1 1\n1 1 1e-300\n"), "--rhs", write("b.mtx", array + "1e300\n")}, 1, "not_finite",
                 {"solution"});
  expect_failure({matrix("1 1 1\n1 1 1\n"), "--rhs", write("b.mtx", array + "inf\n")}, 1, "not_finite",
                 {"right-hand side"});
}

TEST_F(Program, SumsThatOverflowOnTheWayAreMended) {
  const std::string b = write("b.mtx", "%%MatrixMarket matrix array real general\n2 1\n8e307\n2e307\n");
  const Finished result = run({matrix("2 2 4\n1 1 1\n1 2 4\n2 1 3\n2 2 1\n"), "--rhs", b});
  EXPECT_EQ(result.status, 0) << result.out;
}

TEST_F(Program, SolutionThatUnderflowsIsStatusOne) {
  const std::string b = write("b.mtx", "%%MatrixMarket matrix array real general\n1 1\n1e-300\n");
  expect_failure({matrix("1 1 1\n1 1 1e300\n"), "--rhs", b}, 1, "inaccurate", {"underflowed"});
}

TEST_F(Program, GrowthThatPivotingDoesNotStopIsSolved) {
  constexpr int n = 80;  // The last column doubles with each row of this matrix.
  std::string entries = "%%MatrixMarket matrix array real general\n80 80\n";
  for (int c = 0; c < n; ++c) {
    for (int r = 0; r < n; ++r) entries += r == c || c == n - 1 ? "1\n" : r > c ? "-1\n" : "0\n";
  }
  const Finished result = run({write("A.mtx", entries), "--block-size", "80"});
  EXPECT_EQ(result.status, 0) << result.out;
}

TEST_F(Program, OutputToARedirectedStreamKeepsTheSummary) {
  const Finished result = run({matrix("1 1 1\n1 1 2\n"), "--output", path("out").c_str()});
  EXPECT_EQ(result.status, 0);
  EXPECT_TRUE(result.out.starts_with("%%MatrixMarket")) << result.out;
  EXPECT_NE(result.out.find("backward error"), std::string::npos) << result.out;
}

TEST_F(Program, BadInputIsStatusTwo) {
  const auto expect_refused = [&](const Arguments& arguments, std::initializer_list<std::string_view> message) {
    expect_failure(arguments, 2, "bad_input", message);
  };
  expect_refused({matrix(scattered), "--block-size", "1"}, {"A.mtx", "entry (4, 1)", "outside"});
  expect_refused({matrix(scattered), "--blocks", "2,3"}, {"A.mtx", "5", "4 rows"});
  expect_refused({matrix(scattered), "--blocks", "2,,2"}, {"--blocks"});
  expect_refused({matrix(scattered), "--block-size", "two"}, {"--block-size", "two"});
  expect_refused({matrix(scattered), "--blocks", "4", "--block-size", "4"}, {"--blocks", "--block-size"});
  expect_refused({matrix(scattered), "--frobnicate"}, {"--frobnicate"});
  expect_refused({matrix(scattered), "--rhs", write("b.mtx", "%%MatrixMarket matrix array real general\n1 1\n1\n")},
                 {"b.mtx, line 2", "4 rows"});
  expect_refused({matrix("2 3 0\n")}, {"A.mtx, line 2", "not square"});
  expect_refused({matrix("2 2 1\n1 3 1\n")}, {"A.mtx, line 3", "out of range"});
  expect_refused({matrix("1000000 1000000 0\n"), "--block-size", "1000000"}, {"A.mtx", "memory"});
  expect_refused({path("absent.mtx")}, {"absent.mtx"});
  expect_refused({}, {"MATRIX"});
}

TEST_F(Program, OutputThatCannotBeWrittenOrIsTheMatrixIsRefused) {
  const std::string file = matrix(scattered);
  const std::string before = contents("A.mtx");
  EXPECT_EQ(run({file, "--output", path("absent/x.mtx")}).status, 2);
  EXPECT_EQ(run({file, "--output", file}).status, 2);
  EXPECT_EQ(contents("A.mtx"), before);
}

TEST_F(Program, JsonEscapesWhatAFileNameMayHold) {
  EXPECT_TRUE(mentions(run({path("a\"b\\c\td\xC3\xA9\xFF"), "--json"}).out, {"a\\\"b\\\\c\\u0009d\xC3\xA9\\ufffd\","}));
}

TEST_F(Program, HelpNamesEveryOption) {
  const Finished result = run({"--help"});
  EXPECT_EQ(result.status, 0);
  EXPECT_TRUE(mentions(result.out, {"--rhs", "--blocks", "--block-size", "--output", "--refine", "--json"}));
}

/// Matrices of the Harwell-Boeing, SPARSKIT and NEP collections, which are not part of this repository.
struct Published {
  std::string name;
  double condition;  ///< In the 1-norm, from the dense inverse, to one digit.
};

void PrintTo(const Published& matrix, std::ostream* out) { *out << matrix.name; }

class PublicMatrix : public Program, public testing::WithParamInterface<Published> {};

INSTANTIATE_TEST_SUITE_P(, PublicMatrix,
                         testing::ValuesIn(std::vector<Published>{{"bcsstk03", 1e7},
                                                                  {"e05r0000", 6e4},
                                                                  {"fs_183_6", 2e11},
                                                                  {"gr_30_30", 4e2},
                                                                  {"mhd1280b", 6e12},
                                                                  {"olm500", 8e5},
                                                                  {"orsirr_1", 2e5},
                                                                  {"pde900", 3e2},
                                                                  {"qc324", 7e4},
                                                                  {"sherman1", 2e4},
                                                                  {"utm300", 1e6},
                                                                  {"west0067", 4e2}}),
                         testing::PrintToStringParamName());

TEST_P(PublicMatrix, IsSolvedToRoundingLevelAndItsConditionFound) {
  const std::filesystem::path matrices = from_environment("TRELLIS_MATRICES", TRELLIS_MATRICES_PATH);
  if (!std::filesystem::is_directory(matrices)) {
    GTEST_SKIP() << "There is no folder " << matrices << "; set TRELLIS_MATRICES to one that has " << GetParam().name
                 << ".mtx";
  }
  const std::string file = matrices / (GetParam().name + ".mtx");
  const SparseMatrix A = read_matrix_market(file);
  DenseMatrix x = make_dense(A.rows, 2, 1.0);
  for (std::int64_t r = 0; r < A.rows; ++r) x(r, 1) = std::sin(static_cast<double>(r));
  const DenseMatrix b = multiply(A, x);
  write_matrix_market(path("b.mtx"), b);

  for (const bool refine : {false, true}) {
    Arguments arguments{file, "--rhs", path("b.mtx"), "--output", path("x.mtx"), "--json"};
    if (refine) arguments.emplace_back("--refine");
    const Finished result = run(arguments);
    ASSERT_EQ(result.status, 0) << result.err;
    EXPECT_EQ(result.err, "");
    const DenseMatrix solution = to_dense(read_matrix_market(path("x.mtx")));
    EXPECT_LE(refine ? componentwise_error(A, b, solution) : backward_error(A, b, solution), 1e-14) << result.out;
    const double ratio = json_number(result.out, "reciprocal_condition") * GetParam().condition;
    EXPECT_TRUE(ratio > 0.5 && ratio < 5) << result.out;
  }
}

}  // namespace
}  // namespace trellis::test
