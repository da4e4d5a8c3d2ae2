#pragma once

// What the SVG charts share.

#include <ostream>
#include <string>

#include "report/report.hpp"

namespace trellis::bench {

inline constexpr double margin = 20;
inline constexpr const char* ink = "#1f2328";
inline constexpr const char* faint_ink = "#656d76";
inline constexpr const char* win_colour = "#2b6cb0";
inline constexpr const char* loss_colour = "#d9822b";

inline std::string escaped(const std::string& text) {
  std::string result;
  for (const char c : text) result += c == '&' ? "&amp;" : c == '<' ? "&lt;" : std::string(1, c);
  return result;
}

class Canvas {
 public:
  /// Starts a chart with its title, and a line on the machine and how to read it.
  Canvas(std::ostream& out, double width, double height, const std::string& title, const Machine& machine,
         const std::string& legend)
      : out_(&out) {
    out << "<svg xmlns='http://www.w3.org/2000/svg' role='img' width='" << width << "' height='" << height
        << "' viewBox='0 0 " << width << ' ' << height
        << "' font-family='Helvetica, Arial, sans-serif' font-size='12'>\n"
        << "<title>" << title << "</title>\n";
    box(0, 0, width, height, "#ffffff");
    text(margin, 32, title, ink, " font-size='17' font-weight='bold'");
    text(margin, 53,
         escaped(machine.hardware + "; Kokkos " + machine.kokkos_version + ", " + machine.backend) + ". " +
             (settings().quick ? "Quick mode: too small to count." : legend),
         faint_ink);
  }

  void close() const { *out_ << "</svg>\n"; }

  void box(double x, double y, double width, double height, const char* colour) const {
    *out_ << "<rect x='" << fixed(x, 1) << "' y='" << fixed(y, 1) << "' width='" << fixed(width, 1) << "' height='"
          << fixed(height, 1) << "' fill='" << colour << "'/>\n";
  }

  void text(double x, double y, const std::string& markup, const char* colour, const char* attributes = "") const {
    *out_ << "<text x='" << fixed(x, 1) << "' y='" << fixed(y, 1) << "' fill='" << colour << "'" << attributes << '>'
          << markup << "</text>\n";
  }

 private:
  std::ostream* out_;
};

}  // namespace trellis::bench
