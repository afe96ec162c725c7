#include "report/text/causes.hpp"

#include "analysis/profiles/causes.hpp"
#include "text/quantity.hpp"

namespace furrow::report {

std::string description_of(const Printer& printer, const Row& cause) {
    std::string text = cause.text("description");
    const symbols::Frame* place = cause.frame("place");
    const size_t at = place == nullptr ? text.npos : text.rfind(" in " + place->name());
    return at == text.npos ? text : text.replace(at + 4, place->name().size(), printer.function(place));
}

void add_causes(const Printer& printer, const Table& causes, uint64_t whole, std::vector<Line>& lines,
                size_t depth) {
    const std::string lead = depth == 0 ? "" : std::string(2 * depth, ' ') + "meanwhile ";
    const size_t most = printer.shown(causes.size(), depth == 0 ? 5 : 2);
    size_t count = 0;
    for (; count < most && (count == 0 || printer.shows_all() ||
                            causes[count].number("ns") >= whole / (depth == 0 ? 50 : 10));
         ++count) {
        const Row cause = causes[count];
        const std::string doubt = cause.get<bool>("too_few_samples")
                                      ? ", by only " + text::count_of(cause.number("count"), "sample")
                                      : "";
        lines.push_back({{printer.duration(cause.number("ns")), depth == 0 ? Tone::plain : Tone::faint},
                         {(lead + description_of(printer, cause)).append(doubt),
                          depth == 0 ? Tone::plain : Tone::faint}});
        if (const Table holder = cause.table("holder");
            !holder.empty() && depth + 1 < analysis::CauseFinder::longest_chain)
            add_causes(printer, holder[0].table("causes"), cause.number("ns"), lines, depth + 1);
    }
    uint64_t rest = 0;
    for (size_t index = count; index < causes.size(); ++index) rest += causes[index].number("ns");
    if (depth == 0 && rest >= whole / 100 && rest != 0)
        lines.push_back({{printer.duration(rest), Tone::faint},
                         {text::count_of(causes.size() - count, "smaller cause"), Tone::faint}});
}

}  // namespace furrow::report
