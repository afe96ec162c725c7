#include "ctf/reader/trace.hpp"

#include <fmt/core.h>

#include "text/printable.hpp"
#include "text/quantity.hpp"

namespace furrow::ctf {

uint64_t Stream::bytes() const {
    uint64_t total = 0;
    for (const StreamFile* file : files) total += file->size;
    return total;
}

std::string describe(const Notice& notice, const std::function<std::string(int64_t)>& format_time) {
    const std::string place = text::printable(notice.file.string()) + ": ";
    if (!notice.is_loss()) return place + notice.text;
    std::string loss = notice.kind == Notice::Kind::lost_packets
                           ? "the tracer lost " + text::count_of(notice.count, "packet")
                       : notice.is_overwriting
                           ? "the tracer overwrote " + text::count_of(notice.count, "event")
                       : notice.count > 0 ? "the tracer discarded " + text::count_of(notice.count, "event")
                                          : "the tracer may have discarded events";
    if (notice.begin != no_time && notice.end != no_time) {
        loss += fmt::format(" between [{}] and [{}]", format_time(notice.begin), format_time(notice.end));
    }
    return place + loss;
}

std::string format_seconds(int64_t time) {
    const uint64_t magnitude = time < 0 ? 0 - static_cast<uint64_t>(time) : static_cast<uint64_t>(time);
    return fmt::format("{}{}.{:09}", time < 0 ? "-" : "", magnitude / 1'000'000'000,
                       magnitude % 1'000'000'000);
}

}  // namespace furrow::ctf
