#include "text/nearest.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

#include "text/printable.hpp"

namespace furrow::text {
namespace {

// Longer texts are no typing mistakes, and the distance takes quadratic time.
constexpr size_t longest_compared = 256;

bool same_letter(char left, char right) {
    return std::tolower(static_cast<unsigned char>(left)) == std::tolower(static_cast<unsigned char>(right));
}

/// Insertions, deletions, replacements and swaps of neighbours that turn `typed` into `name`.
size_t edit_distance(std::string_view typed, std::string_view name) {
    std::vector<size_t> before_last(name.size() + 1);
    std::vector<size_t> last(name.size() + 1);
    std::vector<size_t> row(name.size() + 1);
    std::iota(row.begin(), row.end(), size_t{0});
    for (size_t i = 0; i < typed.size(); ++i) {
        before_last.swap(last);
        last.swap(row);
        const bool star = typed[i] == '*';
        row[0] = last[0] + (star ? 0 : 1);
        for (size_t j = 0; j < name.size(); ++j) {
            if (star) {
                row[j + 1] = std::min(last[j + 1], row[j]);
                continue;
            }
            const size_t replace = last[j] + (same_letter(typed[i], name[j]) ? 0 : 1);
            row[j + 1] = std::min({last[j + 1] + 1, row[j] + 1, replace});
            if (i > 0 && j > 0 && same_letter(typed[i], name[j - 1]) && same_letter(typed[i - 1], name[j])) {
                row[j + 1] = std::min(row[j + 1], before_last[j - 1] + 1);
            }
        }
    }
    return row.back();
}

}  // namespace

std::optional<std::string> nearest(std::string_view typed, std::span<const std::string> candidates) {
    if (typed.size() > longest_compared) return std::nullopt;
    // A name typed in part, such as an event without its provider, is one mistake away.
    const std::string surrounded = "*" + std::string(typed) + "*";
    std::optional<std::string> best;
    size_t best_distance = std::max<size_t>(2, typed.size() / 3) + 1;
    for (const std::string& name : candidates) {
        if (name.size() > longest_compared) continue;
        size_t distance = edit_distance(typed, name);
        if (typed.size() > 3) distance = std::min(distance, edit_distance(surrounded, name) + 1);
        if (distance < best_distance) {
            best = name;
            best_distance = distance;
        }
    }
    return best;
}

std::string suggestion(std::string_view typed, std::span<const std::string> candidates) {
    const auto name = nearest(typed, candidates);
    return name ? "; did you mean " + in_quotes(*name) + "?" : "";
}

}  // namespace furrow::text
