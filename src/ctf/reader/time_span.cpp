#include "ctf/reader/time_span.hpp"

#include "ctf/reader/file_scanner.hpp"

namespace furrow::ctf {
namespace {

constexpr Window::Settings window{64 << 10, true};

/// Gives `take` the time of each event from the scanner's place on, while it returns true. Damage is not
/// reported here, but later when the events are read.
template <typename Take>
void for_each_time(const Stream& stream, FileScanner& scanner, Take take) {
    PacketReader reader(window);
    std::vector<Notice> damage;
    while (const std::optional<Packet> packet = scanner.next(damage)) {
        damage.clear();
        reader.open(stream, *packet, {0, reader.mark().clock});
        for (PacketReader::Outcome outcome{}; (outcome = reader.next()) != PacketReader::Outcome::end;) {
            if (outcome == PacketReader::Outcome::fault) {
                reader.recover();
            } else if (reader.event().time == no_time || !take(reader.event().time)) {
                return;
            }
        }
    }
}

}  // namespace

std::optional<int64_t> find_first_time(const Catalog& catalog) {
    std::optional<int64_t> first;
    for (const auto& stream : catalog.streams()) {
        bool is_found = false;
        for (auto file = stream->files.begin(); file != stream->files.end() && !is_found; ++file) {
            FileScanner scanner(**file, true);
            for_each_time(*stream, scanner, [&](int64_t time) {
                first = std::min(first.value_or(time), time);
                is_found = true;
                return false;
            });
        }
    }
    return first;
}

std::optional<TimeRange> find_time_span(const Catalog& catalog) {
    const std::optional<int64_t> first = find_first_time(catalog);
    if (!first) return std::nullopt;
    TimeRange span{*first, *first};
    for (const auto& stream : catalog.streams()) {
        bool is_found = false;
        for (auto file = stream->files.rbegin(); file != stream->files.rend() && !is_found; ++file) {
            FileScanner scanner(**file, true);
            if (stream->packets_stand_alone) scanner.skip_to_last_events();
            for_each_time(*stream, scanner, [&](int64_t time) {
                span.end = std::max(span.end, time);
                return is_found = true;
            });
        }
    }
    return span;
}

}  // namespace furrow::ctf
