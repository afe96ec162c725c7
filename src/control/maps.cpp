#include "control/maps.hpp"

#include <pwd.h>

#include <numeric>

#include "os/error.hpp"
#include "session/files/run_directory.hpp"
#include "session/model/stored.hpp"
#include "shm/buffer_files.hpp"
#include "shm/map_file.hpp"

namespace furrow::control {

/// What the tools count themselves, for one map channel.
struct SharedCounters {
    /// As two lists, since a key need not be valid in JSON.
    std::vector<std::string> keys = {};
    std::vector<uint64_t> counts = {};
    uint64_t dropped = 0;
    /// The files that were added last. They are deleted afterwards, so a successor may still find them.
    std::vector<std::string> folded = {};
};
FURROW_STORED(SharedCounters, keys, counts, dropped, folded)

namespace {

struct CounterFile {
    std::string name;
    os::File file;
    uint32_t map;
    shm::MapGeometry geometry;

    /// Calls `visit` with each slot that has a key, and last with the one for the keys that did not fit.
    template <typename Visit>
    void for_each_slot(Visit visit) const {
        std::vector<uint64_t> checksums(geometry.max_keys);
        file.read_at(shm::MapGeometry::checksums_offset, checksums.data(),
                     checksums.size() * sizeof(uint64_t));
        for (uint32_t slot = 0; slot <= geometry.max_keys; ++slot) {
            if (slot == geometry.max_keys || checksums[slot] != 0) visit(slot);
        }
    }

    CounterGroup read() const {
        shm::CountersHeader header{};
        file.read_at(0, &header, sizeof header);
        CounterGroup group{map, CounterGroup::Owner::user, file.status().st_uid};
        if (name.starts_with("pid-")) {
            group = {
                map, CounterGroup::Owner::process, static_cast<uint32_t>(std::atoi(&name[4])),
                std::string(header.process_name, strnlen(header.process_name, sizeof header.process_name))};
        } else if (const passwd* user = getpwuid(group.owner_id)) {
            group.owner_name = user->pw_name;
        }
        for_each_slot([&](uint32_t slot) {
            std::vector<uint64_t> counts(geometry.cpus);
            for (uint32_t cpu = 0; cpu < geometry.cpus; ++cpu)
                file.read_at(geometry.counter_offset(cpu, slot), &counts[cpu], sizeof(uint64_t));
            char key[shm::map_key_size] = {};
            if (slot == geometry.max_keys) {
                group.dropped = std::reduce(counts.begin(), counts.end());
            } else if (file.read_at(geometry.key_offset(slot), key, sizeof key - 1) != 0 && key[0] != '\0') {
                group.counts[key] = std::move(counts);
            }
        });
        return group;
    }
};

/// Holds the lock.
class CounterStore {
public:
    CounterStore(const os::Directory& session, const session::Definition& definition)
        : definition_(definition),
          buffers_(session.subdirectory("buffers")),
          folder_(session::make_folder(session, "counters", 0700)),
          lock_(folder_.lock()) {}

    template <typename Visit>
    void for_each_file(Visit visit) const {
        for (const std::string& name : buffers_.names()) {
            if (!name.ends_with(shm::map_suffix)) continue;
            const auto map = static_cast<uint32_t>(std::atoi(&name[name.find('.') + 1]));
            if (map >= definition_.map_channels.size()) continue;
            CounterFile found{name, {}, map, {definition_.map_channels[map].max_keys, definition_.cpus}};
            try {
                found.file = buffers_.open(name, O_RDWR);
            } catch (const Error&) {
                // Anyone can put anything into root's folder.
            }
            if (found.file && found.file.status().st_nlink == 1 &&
                found.file.size() == found.geometry.file_size())
                visit(found);
        }
    }

    SharedCounters shared(uint32_t map) const {
        const os::File file = folder_.open_if_present(std::to_string(map), O_RDONLY);
        SharedCounters counters = file ? session::decode<SharedCounters>(file.read_all()) : SharedCounters();
        counters.counts.resize(counters.keys.size());
        return counters;
    }

    void save(uint32_t map, const SharedCounters& counters) const {
        folder_.replace(std::to_string(map), session::encode(counters), 0600);
    }

    void add(uint32_t map, SharedCounters& counters, const std::string& key, uint64_t count) const {
        const auto place = std::ranges::lower_bound(counters.keys, key);
        const auto index = place - counters.keys.begin();
        if (place != counters.keys.end() && *place == key) {
            counters.counts[index] += count;
        } else if (counters.keys.size() >= definition_.map_channels[map].max_keys) {
            counters.dropped += count;
        } else {
            counters.keys.insert(place, key);
            counters.counts.insert(counters.counts.begin() + index, count);
        }
    }

    void fold() const {
        std::map<uint32_t, std::pair<SharedCounters, std::vector<std::string>>> changes;
        for_each_file([&](const CounterFile& each) {
            if (!each.name.starts_with("pid-") || shm::has_programs(each.file.descriptor())) return;
            if (!changes.contains(each.map)) changes[each.map].first = shared(each.map);
            auto& [counters, names] = changes[each.map];
            names.push_back(each.name);
            if (definition_.map_channels[each.map].drops_ended_processes ||
                std::ranges::count(counters.folded, each.name) != 0)
                return;
            const CounterGroup group = each.read();
            counters.dropped += group.dropped;
            for (const auto& [key, counts] : group.counts)
                add(each.map, counters, key, std::reduce(counts.begin(), counts.end()));
        });
        for (auto& [map, change] : changes) {
            change.first.folded = change.second;
            save(map, change.first);
            for (const std::string& name : change.second) buffers_.remove(name);
        }
    }

private:
    const session::Definition& definition_;
    os::Directory buffers_;
    os::Directory folder_;
    os::File lock_;
};

}  // namespace

std::vector<CounterGroup> read_counters(const os::Directory& session, const session::Definition& definition) {
    const CounterStore store(session, definition);
    store.fold();
    std::vector<CounterGroup> groups;
    store.for_each_file([&](const CounterFile& each) { groups.push_back(each.read()); });
    for (uint32_t map = 0; map < definition.map_channels.size(); ++map) {
        const SharedCounters counters = store.shared(map);
        CounterGroup& group = groups.emplace_back(CounterGroup{.map = map, .dropped = counters.dropped});
        for (size_t place = 0; place < counters.keys.size(); ++place)
            group.counts[counters.keys[place]] = {counters.counts[place]};
    }
    std::ranges::stable_sort(
        groups, {}, [](const CounterGroup& each) { return std::tuple(each.map, each.owner, each.owner_id); });
    return groups;
}

void fold_ended_processes(const os::Directory& session, const session::Definition& definition) {
    if (std::ranges::count(definition.map_channels, shm::Scheme::per_process, &session::MapChannel::scheme) !=
        0)
        CounterStore(session, definition).fold();
}

void add_to_shared(const os::Directory& session, const session::Definition& definition, uint32_t map,
                   const std::string& key) {
    const CounterStore store(session, definition);
    SharedCounters counters = store.shared(map);
    store.add(map, counters, key, 1);
    store.save(map, counters);
}

void clear_counters(const os::Directory& session, const session::Definition& definition) {
    if (definition.map_channels.empty()) return;
    const CounterStore store(session, definition);
    store.fold();
    store.for_each_file([](const CounterFile& each) {
        each.for_each_slot([&](uint32_t slot) {
            for (uint32_t cpu = 0; cpu < each.geometry.cpus; ++cpu) {
                // A write to each would take memory for those that nobody has touched.
                uint64_t count = 0;
                each.file.read_at(each.geometry.counter_offset(cpu, slot), &count, sizeof count);
                if (count != 0)
                    each.file.write_at(each.geometry.counter_offset(cpu, slot), os::bytes_of(uint64_t{0}));
            }
        });
    });
    for (uint32_t map = 0; map < definition.map_channels.size(); ++map) {
        SharedCounters counters = store.shared(map);
        store.save(map, {counters.keys, std::vector<uint64_t>(counters.keys.size())});
    }
}

}  // namespace furrow::control
