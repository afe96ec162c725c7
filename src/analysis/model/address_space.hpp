#pragma once

#include <map>
#include <set>

#include "analysis/model/containers.hpp"
#include "symbols/frame.hpp"

namespace furrow::analysis {

/// A small number that stands for a code address and the module that was mapped there. Processes that run the
/// same binary mostly share location ids, but one instruction can have several, so compare frames and not
/// location ids.
using LocationId = uint32_t;
constexpr LocationId no_location = 0;

/// The locations of all location ids.
class LocationTable {
public:
    const symbols::Location& operator[](LocationId id) const { return locations_[id]; }
    size_t size() const { return locations_.size(); }

    const symbols::Module* intern(const symbols::Module& module) { return &*modules_.insert(module).first; }
    LocationId intern(const symbols::Location& location);
    /// Makes an unshared location id for an address whose module is not yet known. resolve() fills in its
    /// location later.
    LocationId reserve(uint64_t address);
    void resolve(LocationId id, const symbols::Location& location) { locations_[id] = location; }

private:
    std::set<symbols::Module> modules_;
    std::vector<symbols::Location> locations_{1};
    WordMap<WordPair, LocationId> by_place_;
};

/// What is mapped in one process, at the time that the pass has reached.
class AddressSpace {
public:
    struct Mapping {
        uint64_t base = 0;
        uint64_t size = 0;
        symbols::Module module = {};
        bool awaits_build_id = false;
        /// LTTng-UST before 2.8 records a size that is too large, or the size of the file.
        bool is_size_exact = true;
    };

    explicit AddressSpace(LocationTable& locations) : locations_(locations) {}

    /// Replaces what it overlaps; the same mapping again changes nothing.
    void map(const Mapping& mapping);
    void unmap(uint64_t base);
    void set_build_id(uint64_t base, const std::string& build_id);
    void set_debug_link(uint64_t base, const std::string& name, uint32_t checksum);

    /// Null unless a mapping starts there.
    const Mapping* mapping_at(uint64_t base) const;
    /// The base of the highest mapping, or zero if there is none.
    uint64_t last_base() const { return regions_.empty() ? 0 : regions_.rbegin()->first; }
    /// Changes whenever an address may have got another location id.
    uint32_t generation() const { return generation_; }

    /// If nothing is mapped at the address, its location id is resolved to the next module that gets mapped
    /// there, because a library's constructors can run before its load is recorded.
    LocationId id_at(uint64_t address) {
        const auto found = known_.find(address);
        return found != known_.end() ? found->second : add_id(address);
    }
    /// Copies from an earlier pass over the same process the modules that its unmapped addresses turned out
    /// to be in.
    void adopt_locations(AddressSpace& earlier) { adopted_ = std::move(earlier.reserved_); }
    /// Looks the address up in the current mappings, without making a location id.
    symbols::Location locate(uint64_t address);

private:
    struct Region {
        Mapping mapping;
        /// Made when needed, and dropped when the mapping's description grows.
        const symbols::Module* module = nullptr;
        /// The region's addresses that have an entry in `known_`.
        std::vector<uint64_t> addresses = {};
        /// Ids that were made before the module's build id was known, and must be resolved again.
        std::vector<LocationId> early_ids = {};
    };
    using Regions = std::map<uint64_t, Region>;

    Regions::iterator region_around(uint64_t address);
    symbols::Location locate(Region& region, uint64_t address);
    LocationId add_id(uint64_t address);
    Regions::iterator remove(Regions::iterator region);
    void resolve(Region& region);

    LocationTable& locations_;
    Regions regions_;
    WordMap<uint64_t, LocationId> known_;
    std::map<uint64_t, LocationId> unmapped_;
    /// The location ids that each address has had while unmapped, in order.
    std::multimap<uint64_t, LocationId> reserved_;
    std::multimap<uint64_t, LocationId> adopted_;
    uint32_t generation_ = 1;
    bool runs_system_program_ = false;
};

}  // namespace furrow::analysis
