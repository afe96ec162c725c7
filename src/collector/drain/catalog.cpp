#include "collector/drain/catalog.hpp"

#include <algorithm>

#include "os/error.hpp"
#include "session/model/domains.hpp"
#include "shm/registry.hpp"
#include "text/printable.hpp"

namespace furrow::collector {

std::string Catalog::refresh(const os::File& registry) {
    const uint64_t size = std::min<uint64_t>(registry.size(), shm::largest_registry);
    if (std::exchange(size_seen_, size) == size || size <= bytes_read_) return "";
    const size_t start = bytes_read_;
    std::string bytes(size - start, '\0');
    bytes.resize(registry.read_at(start, bytes.data(), bytes.size()));
    add(bytes);
    bytes.resize(bytes_read_ - start);
    return bytes;
}

void Catalog::add(std::string_view bytes) {
    const size_t start = bytes_read_;
    for (auto entry = shm::next_entry(bytes, 0); entry.blob; entry = shm::next_entry(bytes, entry.end())) {
        bytes_read_ = start + entry.end();
        if (entry.kind() == shm::EntryKind::event) {
            add_event(entry.blob, static_cast<uint32_t>(start + entry.offset));
        } else if (entry.kind() == shm::EntryKind::notice) {
            add_notice(text::printable(entry.blob[entry.blob.root<shm::Text>()].substr(0, 1000)));
        } else if (entry.kind() == shm::EntryKind::process && !process_) {
            const auto process = entry.blob.root<shm::ProcessEntry>();
            process_ = {std::string(entry.blob[process.name].substr(0, 16)),
                        std::string(entry.blob[process.command].substr(0, 4096)), process.id,
                        std::clamp<int64_t>(process.since, 0, UINT32_MAX)};
        }
    }
}

void Catalog::add_event(const shm::Blob& description, uint32_t id) {
    const uint64_t checksum = description.header().checksum;
    if (!by_checksum_.contains(checksum)) {
        try {
            Event event{lay_out_event(description), std::string(description.bytes())};
            event.layout.event_class.id = events_.size();
            by_checksum_[checksum] = static_cast<uint32_t>(events_.size());
            has_java_events_ |=
                session::facts_of(session::domain_of_event(event.layout.event_class.name)).is_java();
            events_.push_back(std::move(event));
        } catch (const Error& error) {
            const std::string name = text::in_quotes(description[description.root<shm::EventEntry>().name]);
            return add_notice("the event " + name + " cannot be recorded: " + error.what());
        }
    }
    aliases_.push_back({id, by_checksum_[checksum]});
}

void Catalog::add_notice(std::string notice) {
    constexpr size_t max_notices = 100;
    if (notices_.size() < max_notices &&
        std::find(notices_.begin(), notices_.end(), notice) == notices_.end()) {
        notices_.push_back(std::move(notice));
    }
}

}  // namespace furrow::collector
