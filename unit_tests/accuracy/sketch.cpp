#include "accuracy/sketch.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <iomanip>
#include <random>
#include <utility>

namespace trellis::test {
namespace {

/// The columns of row r that a stroke covers, from the first to before the second, whether stored or not.
std::pair<int, int> covered(const Stroke& stroke, const System& A, int r) {
  const int n = A.unknowns();
  const auto one = [&](int c) {
    c += c < A.first_column(r) ? n : c >= A.end_column(r) ? -n : 0;
    return std::pair{c, c + 1};
  };
  const std::pair none{0, 0};
  const std::pair all{-n, 2 * n};
  switch (stroke.area) {
    case Area::entry:
      return r == stroke.i ? one(r + stroke.j) : none;
    case Area::row:
      return r == stroke.i ? all : none;
    case Area::column:
      return one(stroke.i);
    case Area::band:
      return {r + stroke.j, r + stroke.j + 1};
    case Area::below:
      return {0, r};
    case Area::above:
      return {r + 1, n};
    case Area::corner:
      return r >= stroke.i ? std::pair{stroke.i, n} : none;
    case Area::everywhere:
      return all;
    default:
      return none;
  }
}

/// Mostly near an end of the range.
int draw_index(Generator& generate, int n) {
  const int near = std::min(n - 1, generate.integer(0, 1) * generate.integer(0, 3));
  return std::array{near, n - 1 - near, generate.integer(0, n - 1)}.at(generate.integer(0, 2));
}

/// Mostly short.
int draw_offset(Generator& generate, int n) { return generate.integer(-1, 1) * (1 + draw_index(generate, n) % n); }

/// How far from one a value may be, in decades. The last is most of the type's range.
double spread(Scalar scalar, int level) {
  return std::array{0.0, 1e-15, 0.05, 0.3, 1.5, 4.0, scalar.is_single ? 30.0 : 250.0}.at(level);
}
constexpr int mild = 3;
constexpr int wild = 6;

Number draw_value(Scalar scalar, Generator& generate, int level) {
  const double size = std::pow(10.0, generate.uniform(-1, 1) * spread(scalar, level));
  if (scalar.is_complex && generate.integer(0, 3) == 0) return std::polar(size, generate.uniform(-3.2, 3.2));
  return generate.integer(0, 1) == 0 ? size : -size;
}

Stroke draw_stroke(Scalar scalar, Generator& generate, int n, Area area, int level, bool scales) {
  return {area,   draw_index(generate, n),    draw_offset(generate, n), draw_value(scalar, generate, level),
          scales, generate.integer(0, 5) == 0};
}

}  // namespace

Sketch Sketch::start(Scalar scalar, Generator& generate, int unknowns) {
  using enum Area;
  Sketch sketch{{}, static_cast<std::uint64_t>(generate.integer(0, 1 << 30)), generate.integer(0, 3) > 0};
  const auto add = [&](Area area, int level, bool scales) {
    sketch.strokes.push_back(draw_stroke(scalar, generate, unknowns, area, level, scales));
  };
  for (const Area area : {below, above, band, band, row, column, entry}) {
    if (generate.integer(0, 4) < 2) add(area, generate.integer(0, mild), false);
  }
  if (generate.integer(0, 1) == 0) add(entry, wild - 1, true);
  if (generate.integer(0, 2) == 0) {
    add(generate.integer(0, 1) == 0 ? row : column, wild, true);
    add(vector, wild, true);
  }
  return sketch;
}

Vectors Sketch::draw(Scalar scalar, System& A) const {
  std::minstd_rand engine(seed + 1);
  const auto noise = [&] { return static_cast<double>(engine()) * 0x1p-30 - 1; };
  const auto random = [&] { return Number{noise(), scalar.is_complex ? noise() : 0}; };
  Vectors vector(A.unknowns(), 1);
  for (Number& value : vector.values) value = random();
  A.for_each([](int r, int c, Number& a) { a = r == c ? 1 : 0; });

  for (const Stroke& stroke : strokes) {
    const auto paint = [&](Number& a) {
      a = stroke.scales ? a * stroke.value : stroke.value;
      if (stroke.rough) a *= random();
    };
    for (int r = 0; r < A.unknowns(); ++r) {
      if (stroke.area == Area::vector || (stroke.area == Area::element && r == stroke.i)) paint(vector(r, 0));
      const auto [first, end] = covered(stroke, A, r);
      for (int c = std::max(first, A.first_column(r)); c < std::min(end, A.end_column(r)); ++c) paint(A(r, c));
    }
  }
  const double largest = scalar.is_single ? 1e36 : 1e305;
  for (const std::span<Number> values : {A.values(), std::span(vector.values)}) {
    for (Number& a : values) {
      if (a != 0.0) a = std::abs(a.real()) + std::abs(a.imag()) < largest ? scalar.round(a) : 1;
    }
  }
  return vector;
}

void Sketch::mutate(Scalar scalar, Generator& generate, int unknowns) {
  constexpr int most_strokes = 12;
  const int count = static_cast<int>(strokes.size());
  const int move = count == 0 ? 0 : generate.integer(count < most_strokes ? 0 : 4, 11);
  const int level = generate.integer(0, wild);
  if (move < 4) {
    const auto area = static_cast<Area>(std::max(0, generate.integer(-2, static_cast<int>(Area::vector))));
    const bool scales = area >= Area::corner || generate.integer(0, 2) == 0;
    const Stroke stroke = draw_stroke(scalar, generate, unknowns, area, level, scales);
    strokes.insert(strokes.begin() + generate.integer(count / 2, count), stroke);
    return;
  }
  const auto stroke = strokes.begin() + generate.integer(0, count - 1);
  if (move == 4) strokes.erase(stroke);
  if (move == 5) stroke->j = draw_offset(generate, unknowns);
  if (move == 6) stroke->i = draw_index(generate, unknowns);
  if (move == 7) stroke->value = draw_value(scalar, generate, level);
  if (move >= 8 && move < 11) stroke->value *= std::abs(draw_value(scalar, generate, std::max(2, level)));
  if (move == 11) seed = generate.integer(0, 1 << 30);
}

std::ostream& operator<<(std::ostream& out, const Sketch& sketch) {
  constexpr std::array names{"entry", "row",    "column",     "band",    "below",
                             "above", "corner", "everywhere", "element", "vector"};
  out << std::setprecision(17) << "seed " << sketch.seed << (sketch.vector_is_x ? " for x" : " for b");
  for (const Stroke& stroke : sketch.strokes) {
    out << "\n  " << names.at(static_cast<std::size_t>(stroke.area)) << ' ' << stroke.i << ' ' << stroke.j
        << (stroke.scales ? " *= " : " = ") << stroke.value << (stroke.rough ? " rough" : "");
  }
  return out;
}

}  // namespace trellis::test
