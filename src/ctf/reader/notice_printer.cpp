#include "ctf/reader/notice_printer.hpp"

#include <utility>

#include "text/quantity.hpp"

namespace furrow::ctf {

void NoticePrinter::warn(std::string_view line) {
    progress.erase();
    messages_.warning(line);
}

void NoticePrinter::take(const Notice& notice, const std::function<std::string(int64_t)>& format_time) {
    constexpr size_t max_kept = 100;
    if (notice.kind != Notice::Kind::damage) return warn(describe(notice, format_time));
    has_damage_ = true;
    if (damage_.size() < max_kept)
        damage_.push_back(describe(notice, format_time));
    else
        ++more_damage_;
}

void NoticePrinter::report_damage() {
    progress.end();
    for (const std::string& line : std::exchange(damage_, {})) messages_.error(line);
    if (const size_t more = std::exchange(more_damage_, 0); more > 0)
        messages_.error("and damage in " + text::count_of(more, "more place"));
}

}  // namespace furrow::ctf
