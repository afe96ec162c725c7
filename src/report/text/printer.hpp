#pragma once

#include <span>

#include "analysis/profiles/report.hpp"
#include "io/output.hpp"

namespace furrow::report {

enum class Tone : uint8_t { plain, strong, faint, accent, alarm };

/// Text in one tone. It may be any bytes: what could steer a terminal is escaped as it is laid out.
struct Piece {
    Piece(std::string words = {}, Tone shade = Tone::plain) : text(std::move(words)), tone(shade) {}
    Piece(const char* words, Tone shade = Tone::plain) : text(words), tone(shade) {}

    std::string text;
    Tone tone;
};

/// The title of a column, and how its cells are laid out.
struct Heading {
    /// Numbers are aligned on the right. Names, unlike plain text, are shortened if the table is too wide.
    enum Kind : uint8_t { number, plain, name };

    std::string text;
    Kind kind = number;
    /// Such columns are left out, from the right, before a name becomes hard to read.
    bool is_optional = false;
};

using Line = std::vector<Piece>;

/// Lays out the lines, tables and charts of a report for a terminal or a pipe.
class Printer {
public:
    using Paths = std::span<const std::filesystem::path>;

    struct Settings {
        bool has_colour = false;
        /// Whether bars and charts are drawn with Unicode's blocks. If not, all that the printer adds is
        /// ASCII.
        bool has_unicode = true;
        /// In columns; none if lines may have any length.
        std::optional<size_t> width;
        std::optional<size_t> max_rows;

        /// `output` is standard output, whose terminal gives the width.
        static Settings of(const io::Output& output, io::Colour colour, std::optional<size_t> max_rows);
    };

    Printer(const analysis::Report& report, Settings settings, io::Output& output, Paths traces)
        : report_(report), settings_(settings), output_(output), traces_(traces) {}

    const analysis::Report& report() const { return report_; }
    /// As the user named them.
    Paths traces() const { return traces_; }

    void title(const std::string& text);
    void heading(const std::string& text, const std::string& remark = {});
    void line(const Line& pieces = {});
    /// Wrapped, with `label` before its first line.
    void paragraph(const std::string& text, Tone tone = Tone::faint, const Piece& label = "  ");
    /// For a shell. It is broken only between `parts`, with a backslash.
    void command(const std::vector<std::string>& parts);
    /// Without headings if they are all empty. A column without any text is left out.
    void table(const std::vector<Heading>& columns, std::vector<Line> rows);
    /// `values` are for equal steps of the trace's time.
    void chart(std::span<const uint64_t> values, const std::string& top_label);

    /// How many of `count` rows to show. `usual` is the limit without --top.
    size_t shown(size_t count, size_t usual) const {
        return std::min(count, settings_.max_rows.value_or(usual));
    }
    bool shows_all() const { return settings_.max_rows == SIZE_MAX; }
    /// Says how many rows were left out, if any.
    void rest(size_t count, size_t shown, std::string_view noun);

    // Cells.
    Piece bar(uint64_t part, uint64_t whole) const;
    Piece sparkline(std::span<const uint64_t> values, size_t width) const;
    std::string glyph(const char* unicode, const char* ascii) const {
        return settings_.has_unicode ? unicode : ascii;
    }
    std::string duration(uint64_t nanoseconds) const;
    /// From the trace's start.
    std::string offset(int64_t time) const {
        return "+" + duration(analysis::elapsed(report_.pass->span().begin, time));
    }
    /// On a terminal, without the arguments of templates and with few of the function's own.
    std::string function(const symbols::Frame* frame) const;

private:
    size_t width() const { return settings_.width.value_or(110); }
    void write_line(std::string_view text);
    void fit(const std::vector<Heading>& columns, std::vector<size_t>& widths) const;
    std::string painted(const Piece& piece) const;
    std::string shortened(const std::string& text, size_t width) const;

    const analysis::Report& report_;
    Settings settings_;
    io::Output& output_;
    Paths traces_;
};

}  // namespace furrow::report
