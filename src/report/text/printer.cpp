#include "report/text/printer.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>

#include <cmath>

#include "symbols/names.hpp"
#include "text/printable.hpp"
#include "text/quantity.hpp"

namespace furrow::report {
namespace {

constexpr std::string_view indent = "  ";
constexpr size_t narrowest_name = 16;
constexpr size_t readable_name = 30;
constexpr const char* heights[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
constexpr const char* ascii_heights[] = {" ", "_", "_", ".", ".", ":", ":", "#", "#"};

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80; }
size_t width_of(std::string_view text) {
    return static_cast<size_t>(std::ranges::count_if(text, starts_character));
}

std::string repeated(std::string_view text, size_t count) {
    std::string whole;
    for (; count > 0; --count) whole += text;
    return whole;
}

/// At most `width` heights from 0 to `top`, each of the highest of the values that it covers. Only zero is 0.
std::vector<size_t> scale(std::span<const uint64_t> values, size_t width, size_t top) {
    const auto highest = static_cast<double>(values.empty() ? 0 : std::ranges::max(values));
    std::vector<size_t> scaled(std::min(width, values.size()));
    for (size_t index = 0; index < values.size(); ++index) {
        if (values[index] == 0) continue;
        size_t& height = scaled[index * scaled.size() / values.size()];
        height = std::max(height, static_cast<size_t>(
                                      std::ceil(static_cast<double>(values[index]) / highest * double(top))));
    }
    return scaled;
}

/// With a mark in place of what is between the outermost brackets, if that is longer than `longest`.
std::string folded(std::string_view name, char opening, char closing, size_t longest,
                   const std::string& mark) {
    std::string result;
    size_t depth = 0;
    size_t start = 0;
    for (const char letter : name) {
        const bool is_operator =
            result.ends_with("operator") || result.ends_with("operator<") || result.ends_with("operator-");
        if (letter == closing && !is_operator && depth > 0 && --depth == 0 && result.size() - start > longest)
            result.replace(start, result.npos, mark);
        result += letter;
        if (letter == opening && !is_operator && depth++ == 0) start = result.size();
    }
    return result;
}

/// If no locale is set, the terminal is assumed to show Unicode.
bool locale_has_unicode() {
    for (const char* name : {"LC_ALL", "LC_CTYPE", "LANG"}) {
        const char* const value = std::getenv(name);
        if (value != nullptr && *value != '\0') return strcasestr(value, "utf") != nullptr;
    }
    return true;
}

}  // namespace

Printer::Settings Printer::Settings::of(const io::Output& output, io::Colour colour,
                                        std::optional<size_t> max_rows) {
    winsize size{};
    const bool has_width =
        output.is_terminal() && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    return {.has_colour = output.has_colour(colour),
            .has_unicode = locale_has_unicode(),
            .width = has_width ? std::optional<size_t>(size.ws_col) : std::nullopt,
            .max_rows = max_rows};
}

std::string Printer::painted(const Piece& piece) const {
    constexpr std::string_view colours[] = {"", "\033[1m", "\033[2m", "\033[36m", "\033[1;31m"};
    if (!settings_.has_colour || piece.tone == Tone::plain || piece.text.empty()) return piece.text;
    return fmt::format("{}{}\033[0m", colours[size_t(piece.tone)], piece.text);
}

std::string Printer::shortened(const std::string& text, size_t width) const {
    if (width_of(text) <= width) return text;
    const std::string mark = glyph("…", "~");
    // A function's parameters go first, and then the scopes before its own name.
    if (const size_t start = text.rfind('('); text.ends_with(')') && start != text.npos && start > 0 &&
                                              text[start - 1] != ' ' && start + 2 < text.size())
        return shortened(text.substr(0, start), width);
    const size_t tail = text.find("::") == text.npos ? width / 3 : width * 3 / 4;
    const auto offset_of = [&](size_t characters) {
        size_t at = 0;
        for (; at < text.size() && (!starts_character(text[at]) || characters-- > 0); ++at) {
        }
        return at;
    };
    return text.substr(0, offset_of(width - tail - 1)) + mark + text.substr(offset_of(width_of(text) - tail));
}

void Printer::write_line(std::string_view text) {
    output_.buffer().append(text);
    output_.buffer().append('\n');
    output_.flush_if_full();
}

void Printer::line(const Line& pieces) {
    std::string text;
    for (const Piece& piece : pieces) text += painted({text::printable(piece.text), piece.tone});
    write_line(text);
}

void Printer::title(const std::string& text) {
    const std::string rule = glyph("━", "=");
    line();
    line({{rule + rule + " ", Tone::accent},
          {text, Tone::strong},
          {" " + repeated(rule, std::clamp<size_t>(width(), 40, 100) - text.size() - 4), Tone::accent}});
}

void Printer::heading(const std::string& text, const std::string& remark) {
    line();
    line({{text, Tone::strong}, {remark.empty() ? "" : "  " + remark, Tone::faint}});
}

void Printer::paragraph(const std::string& text, Tone tone, const Piece& label) {
    const size_t capacity =
        settings_.width ? std::clamp<size_t>(width(), 40, 100) - width_of(label.text) : text.size();
    Piece start = label;
    for (std::string_view rest = text; !rest.empty(); start = std::string(width_of(label.text), ' ')) {
        size_t end = rest.size() <= capacity ? rest.size() : rest.rfind(' ', capacity);
        if (end == rest.npos) end = std::min(rest.find(' '), rest.size());
        line({start, {std::string(rest.substr(0, end)), tone}});
        rest.remove_prefix(std::min(end + 1, rest.size()));
    }
}

void Printer::command(const std::vector<std::string>& parts) {
    constexpr std::string_view continuation = " \\";
    std::string text = std::string(indent) + parts.at(0);
    for (const std::string& part : std::span(parts).subspan(1)) {
        if (settings_.width && width_of(text) + 1 + width_of(part) + continuation.size() > width()) {
            line({{text.append(continuation), Tone::accent}});
            text = repeated(indent, 2) + part;
        } else {
            text += " " + part;
        }
    }
    line({{text, Tone::accent}});
}

void Printer::fit(const std::vector<Heading>& columns, std::vector<size_t>& widths) const {
    // Without a terminal nothing is cut, and a long name pushes only its own row to the right.
    constexpr size_t widest_aligned = 60;
    size_t total = 0;
    for (size_t& width : widths)
        total += width == 0
                     ? 0
                     : (width = std::min(width, settings_.width.value_or(widest_aligned))) + indent.size();
    size_t spare = 0;
    for (size_t column = 0; column < columns.size(); ++column) {
        if (columns[column].kind == Heading::name)
            spare += widths[column] - std::min(widths[column], readable_name);
    }
    for (size_t column = columns.size(); settings_.width && total > width() + spare && column-- > 0;) {
        if (!columns[column].is_optional || widths[column] == 0) continue;
        if (columns[column].kind == Heading::name)
            spare -= widths[column] - std::min(widths[column], readable_name);
        total -= std::exchange(widths[column], 0) + indent.size();
    }
    for (; settings_.width && total > width(); --total) {
        size_t* widest = nullptr;
        for (size_t column = 0; column < columns.size(); ++column) {
            if (columns[column].kind == Heading::name &&
                widths[column] > (widest == nullptr ? narrowest_name : *widest))
                widest = &widths[column];
        }
        if (widest == nullptr) break;
        --*widest;
    }
}

void Printer::table(const std::vector<Heading>& columns, std::vector<Line> rows) {
    std::vector<size_t> widths(columns.size());
    for (Line& row : rows) {
        row.resize(columns.size());
        for (size_t column = 0; column < columns.size(); ++column) {
            row[column].text = text::printable(row[column].text);
            widths[column] = std::max(widths[column], width_of(row[column].text));
        }
    }
    if (std::ranges::any_of(columns, [](const Heading& column) { return !column.text.empty(); })) {
        Line& headings = *rows.emplace(rows.begin());
        for (size_t column = 0; column < columns.size(); ++column) {
            headings.emplace_back(columns[column].text, Tone::faint);
            if (widths[column] > 0) widths[column] = std::max(widths[column], columns[column].text.size());
        }
    }
    fit(columns, widths);
    for (Line& row : rows) {
        std::string text;
        for (size_t column = 0; column < columns.size(); ++column) {
            if (widths[column] == 0) continue;
            Piece& cell = row[column];
            if (settings_.width) cell.text = shortened(cell.text, widths[column]);
            const std::string padding(widths[column] - std::min(widths[column], width_of(cell.text)), ' ');
            text.append(indent).append(columns[column].kind == Heading::number ? padding + painted(cell)
                                                                               : painted(cell) + padding);
        }
        write_line(text.substr(0, text.find_last_not_of(' ') + 1));
    }
}

void Printer::chart(std::span<const uint64_t> values, const std::string& top_label) {
    constexpr size_t rows = 6;
    const size_t margin = width_of(top_label) + indent.size();
    // These divide the number of steps, so that each column has as many.
    const size_t columns = width() >= margin + 83 ? 80 : width() >= margin + 63 ? 60 : 30;
    const std::vector<size_t> scaled = scale(values, columns, rows * 8);
    for (size_t row = rows; row-- > 0;) {
        std::string blocks;
        for (const size_t height : scaled) {
            const size_t eighths = std::min<size_t>(height - std::min(height, row * 8), 8);
            blocks += settings_.has_unicode ? heights[eighths] : ascii_heights[eighths];
        }
        const std::string label = row == rows - 1 ? std::string(indent) + top_label + glyph(" ┤", " +")
                                                  : std::string(margin, ' ') + glyph(" │", " |");
        line({{label, Tone::faint}, {blocks.substr(0, blocks.find_last_not_of(' ') + 1), Tone::accent}});
    }
    const std::string end = " " + offset(report_.pass->span().end);
    line({{std::string(margin - 1, ' ') + "0" + glyph(" └", " +") +
               repeated(glyph("─", "-"), columns - std::min(columns, width_of(end))) + end,
           Tone::faint}});
}

void Printer::rest(size_t count, size_t shown, std::string_view noun) {
    if (count > shown)
        paragraph("and " + text::count_of(count - shown, "more " + std::string(noun)) +
                  "; --top all shows them");
}

Piece Printer::bar(uint64_t part, uint64_t whole) const {
    constexpr const char* eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    constexpr double longest = 8 * 8;
    const auto length = static_cast<size_t>(
        whole == 0 ? 0 : std::round(longest * double(std::min(part, whole)) / double(whole)));
    return {repeated(glyph("█", "#"), length / 8) + glyph(eighths[length % 8], ""), Tone::accent};
}

Piece Printer::sparkline(std::span<const uint64_t> values, size_t width) const {
    std::string blocks;
    for (const size_t height : scale(values, width, 8))
        blocks += (settings_.has_unicode ? heights : ascii_heights)[height];
    return {blocks, Tone::accent};
}

std::string Printer::duration(uint64_t nanoseconds) const {
    std::string text = text::format_duration(nanoseconds);
    constexpr std::string_view micro = "µ";
    if (const size_t at = text.find(micro); at != text.npos && !settings_.has_unicode)
        text.replace(at, micro.size(), "u");
    return text;
}

std::string Printer::function(const symbols::Frame* frame) const {
    if (frame == nullptr) return "(unknown)";
    constexpr size_t short_name = 40;
    std::string name = frame->name();
    if (!settings_.width || name.size() <= short_name) return name;
    name = std::string(symbols::without_return_type(name));
    constexpr std::string_view inline_namespace = "__cxx11::";
    for (size_t at = 0; (at = name.find(inline_namespace, at)) != name.npos;)
        name.erase(at, inline_namespace.size());
    const std::string mark = glyph("…", "...");
    return folded(folded(name, '<', '>', 8, mark), '(', ')', std::string_view("anonymous namespace").size(),
                  mark);
}

}  // namespace furrow::report
