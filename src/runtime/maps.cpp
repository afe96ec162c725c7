#include "runtime/maps.hpp"

#include <cstdio>

#include "runtime/facts.hpp"
#include "runtime/session.hpp"
#include "shm/rules.hpp"

namespace furrow::runtime {
namespace {

/// A key's template, filled in for one event.
class MapKey {
public:
    MapKey(std::string_view pattern, std::string_view event) noexcept {
        constexpr std::string_view event_mark = "{event_name}";
        constexpr std::string_view provider_mark = "{provider_name}";
        while (!pattern.empty()) {
            if (pattern.starts_with(event_mark)) {
                add(event);
                pattern.remove_prefix(event_mark.size());
            } else if (pattern.starts_with(provider_mark)) {
                add({event.data(), std::min(event.find(':'), event.size())});
                pattern.remove_prefix(provider_mark.size());
            } else {
                add({pattern.data(), 1});
                pattern.remove_prefix(pattern.starts_with("{{") || pattern.starts_with("}}") ? 2 : 1);
            }
        }
    }

    std::string_view text() const noexcept { return {text_, size_}; }

private:
    void add(std::string_view part) noexcept {
        const size_t size = std::min(part.size(), sizeof text_ - size_);
        std::memcpy(text_ + size_, part.data(), size);
        size_ += size;
    }

    char text_[shm::map_key_size - 1] = {};
    size_t size_ = 0;
};

void tell_of_failure(Session& session) noexcept {
    char message[256];
    std::snprintf(message, sizeof message,
                  "%s did not count some events, since it has no counters for them: %m",
                  program_invocation_short_name);
    session.notify(message);
}

}  // namespace

Maps::~Maps() {
    for (Map* map : maps_) destroy(map);
}

void Maps::refresh(Vector<char> bytes) noexcept {
    if (shm::Blob::find(text_of(bytes), shm::Magic::maps, shm::largest_config)) config_ = std::move(bytes);
}

bool Maps::are_per_process() const noexcept {
    return std::ranges::any_of(maps_, [](const Map* map) { return map != nullptr && map->is_per_process; });
}

Maps::Map* Maps::map_at(Session& session, uint32_t number, const shm::MapConfig& settings) noexcept {
    if (number >= maps_.size() && !maps_.resize(number + 1)) return nullptr;
    if (maps_[number] != nullptr || !os::may_make(os::Calls::joining_sessions)) return maps_[number];
    const shm::MapGeometry geometry{std::clamp<uint32_t>(settings.max_keys, 1, shm::max_map_keys),
                                    session.cpus()};
    const os::Descriptor file =
        shm::open_counters(session.folder().data(), settings.scheme, number, geometry.file_size());
    if (!file) return nullptr;
    os::Mapping mapping = os::Mapping::shared(file.get(), geometry.file_size(), PROT_READ | PROT_WRITE);
    if (!mapping || !os::commit_pages(mapping.data(), geometry.key_offset(0))) return nullptr;
    char name[sizeof(ThreadFacts::name)];
    read_process_name(name);
    shm::CountersHeader header{{shm::Magic::counters}, {}};
    std::memcpy(header.process_name, name, sizeof header.process_name);
    std::memcpy(mapping.data(), &header, sizeof header);
    Map* map = create<Map>();
    if (map == nullptr) return nullptr;
    map->channel.session = &session;
    map->channel.counters = {&session.status(), geometry.cpus, geometry.row_size()};
    map->geometry = geometry;
    map->file = std::move(mapping);
    map->is_per_process = settings.scheme != shm::Scheme::per_user;
    prepare_for_events();
    return maps_[number] = map;
}

// Every process that uses a slot writes the same text there before it counts, so none depends on another's
// getting that far. Relaxed: the checksum only claims the slot.
void* Maps::Map::counter_of(std::string_view key) const noexcept {
    auto* checksums =
        reinterpret_cast<std::atomic<uint64_t>*>(file.data() + shm::MapGeometry::checksums_offset);
    const uint64_t checksum = std::max<uint64_t>(shm::checksum(key), 1);
    uint32_t slot = geometry.max_keys;
    for (uint32_t tried = 0; tried < geometry.max_keys && slot == geometry.max_keys; ++tried) {
        const auto place = static_cast<uint32_t>((checksum % geometry.max_keys + tried) % geometry.max_keys);
        if (uint64_t seen = 0;
            checksums[place].compare_exchange_strong(seen, checksum, std::memory_order_relaxed) ||
            seen == checksum)
            slot = place;
    }
    errno = ENOSPC;
    if (slot != geometry.max_keys) {
        if (!os::commit_pages(file.data() + geometry.key_offset(slot), shm::map_key_size)) return nullptr;
        std::memcpy(file.data() + geometry.key_offset(slot), key.data(), key.size());
    }
    for (uint32_t cpu = 0; cpu < geometry.cpus; ++cpu) {
        if (!os::commit_pages(file.data() + geometry.counter_offset(cpu, slot), sizeof(uint64_t)))
            return nullptr;
    }
    return file.data() + geometry.counter_offset(0, slot);
}

void Maps::bind(Session& session, const EventType& type, Plan& plan) noexcept {
    if (config_.empty()) return;
    const shm::Blob config(text_of(config_));
    const shm::Items<shm::MapConfig> maps = config[config.root<shm::MapsConfig>().maps];
    const shm::Blob description = type.description();
    const auto event = description.root<shm::EventEntry>();
    for (const shm::CountConfig wanted : config[config.root<shm::MapsConfig>().counts]) {
        if (wanted.map >= maps.size() ||
            !shm::selects(config, wanted.rule, description[event.name], event.level))
            continue;
        Map* map = map_at(session, wanted.map, maps[wanted.map]);
        void* counter = map == nullptr
                            ? nullptr
                            : map->counter_of(MapKey(config[wanted.key], description[event.name]).text());
        if (counter == nullptr) {
            tell_of_failure(session);
            continue;
        }
        const std::string_view bytecode = config[wanted.rule.filter];
        Filter* filter = bytecode.empty() ? nullptr : create<Filter>();
        if (!bytecode.empty() && (filter == nullptr || !filter->bind(bytecode, description))) {
            destroy(filter);
            continue;
        }
        Binding* same = maps[wanted.map].counts_each_rule != 0
                            ? plan.bindings.end()
                            : std::ranges::find(plan.bindings, counter, &Binding::target);
        const uint64_t checksum = filter == nullptr ? 0 : shm::checksum(bytecode);
        if (same == plan.bindings.end()) {
            if (!plan.bindings.push({&map->channel, 0, false, filter, checksum, 0, Use::count, counter}))
                destroy(filter);
        } else if (same->filters != nullptr && filter != nullptr) {
            filter->next = std::exchange(same->filters, filter);
            same->filters_checksum += checksum;
        } else {
            destroy(filter);
            destroy_filters(std::exchange(same->filters, nullptr));
            same->filters_checksum = 0;
        }
    }
}

}  // namespace furrow::runtime
