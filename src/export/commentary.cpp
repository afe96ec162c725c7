#include "export/commentary.hpp"

#include <utility>

#include "text/quantity.hpp"

namespace furrow::exports {

void Commentary::warn(std::string_view line) {
    progress.erase();
    messages_.warning(line);
}

void Commentary::take(const ctf::Notice& notice, const std::function<std::string(int64_t)>& format_time) {
    constexpr size_t most_kept = 100;
    if (notice.kind != ctf::Notice::Kind::damage) return warn(describe(notice, format_time));
    has_damage_ = true;
    if (damage_.size() < most_kept)
        damage_.push_back(describe(notice, format_time));
    else
        ++more_damage_;
}

void Commentary::report_damage() {
    progress.end();
    for (const std::string& line : std::exchange(damage_, {})) messages_.error(line);
    if (const size_t more = std::exchange(more_damage_, 0); more > 0)
        messages_.error("and damage in " + text::count_of(more, "more place"));
}

}  // namespace furrow::exports
