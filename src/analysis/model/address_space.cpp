#include "analysis/model/address_space.hpp"

#include "symbols/names.hpp"

namespace furrow::analysis {

LocationId LocationTable::intern(const symbols::Location& location) {
    const auto [entry, is_new] =
        by_place_.try_emplace({reinterpret_cast<uintptr_t>(location.module), location.offset},
                              static_cast<LocationId>(locations_.size()));
    if (is_new) locations_.push_back(location);
    return entry->second;
}

LocationId LocationTable::reserve(uint64_t address) {
    locations_.push_back({.address = address});
    return static_cast<LocationId>(locations_.size() - 1);
}

AddressSpace::Regions::iterator AddressSpace::region_around(uint64_t address) {
    auto region = regions_.upper_bound(address);
    if (region == regions_.begin()) return regions_.end();
    --region;
    return address - region->first < region->second.mapping.size ? region : regions_.end();
}

symbols::Location AddressSpace::locate(Region& region, uint64_t address) {
    if (region.module == nullptr) {
        region.mapping.module.serves_system_program = runs_system_program_;
        region.module = locations_.intern(region.mapping.module);
    }
    return {region.module, address - region.mapping.base, address};
}

symbols::Location AddressSpace::locate(uint64_t address) {
    const auto region = region_around(address);
    return region == regions_.end() ? symbols::Location{.address = address} : locate(region->second, address);
}

LocationId AddressSpace::add_id(uint64_t address) {
    const auto found = region_around(address);
    if (found == regions_.end()) {
        const LocationId id = locations_.reserve(address);
        reserved_.emplace(address, id);
        if (const auto earlier = adopted_.lower_bound(address);
            earlier != adopted_.end() && earlier->first == address) {
            locations_.resolve(id, locations_[earlier->second]);
            adopted_.erase(earlier);
        }
        return known_[address] = unmapped_[address] = id;
    }
    Region& region = found->second;
    region.addresses.push_back(address);
    if (!region.mapping.awaits_build_id) return known_[address] = locations_.intern(locate(region, address));
    const LocationId id = region.early_ids.emplace_back(locations_.reserve(address));
    locations_.resolve(id, locate(region, address));
    return known_[address] = id;
}

void AddressSpace::resolve(Region& region) {
    region.module = nullptr;
    for (const LocationId id : region.early_ids)
        locations_.resolve(id, locate(region, locations_[id].address));
}

AddressSpace::Regions::iterator AddressSpace::remove(Regions::iterator region) {
    for (const uint64_t address : region->second.addresses) known_.erase(address);
    if (!region->second.addresses.empty()) ++generation_;
    return regions_.erase(region);
}

void AddressSpace::map(const Mapping& mapping) {
    if (mapping.size == 0) return;
    if (mapping.module.is_executable && symbols::is_packaged(mapping.module.path) != runs_system_program_) {
        runs_system_program_ = !runs_system_program_;
        // LTTng lists some libraries before the executable.
        for (auto& entry : regions_) resolve(entry.second);
    }
    if (const Mapping* old = mapping_at(mapping.base);
        old != nullptr && old->module.path == mapping.module.path) {
        if (old->size == mapping.size || !old->is_size_exact) return;
    }
    // A mapping around the new one keeps its first part, as its size may have been overstated.
    if (const auto same = regions_.find(mapping.base); same != regions_.end()) remove(same);
    if (const auto outer = region_around(mapping.base); outer != regions_.end()) {
        Region shortened{outer->second.mapping};
        shortened.mapping.size = mapping.base - outer->first;
        remove(outer);
        regions_.emplace(shortened.mapping.base, std::move(shortened));
    }
    Region region{mapping};
    auto next = regions_.upper_bound(mapping.base);
    while (mapping.is_size_exact && next != regions_.end() && next->first - mapping.base < mapping.size)
        next = remove(next);
    if (next != regions_.end()) region.mapping.size = std::min(mapping.size, next->first - mapping.base);
    for (auto early = unmapped_.lower_bound(mapping.base);
         early != unmapped_.end() && early->first - mapping.base < region.mapping.size;
         early = unmapped_.erase(early)) {
        region.addresses.push_back(early->first);
        region.early_ids.push_back(early->second);
    }
    resolve(regions_.emplace(mapping.base, std::move(region)).first->second);
}

void AddressSpace::unmap(uint64_t base) {
    if (const auto region = regions_.find(base); region != regions_.end()) remove(region);
}

void AddressSpace::set_build_id(uint64_t base, const std::string& build_id) {
    const auto found = regions_.find(base);
    if (found == regions_.end() || found->second.mapping.module.build_id == build_id) return;
    if (!found->second.mapping.module.build_id.empty()) {
        // Another build has taken its place, and the unloading was not recorded.
        const Mapping mapping = found->second.mapping;
        remove(found);
        regions_.emplace(base, Region{mapping});
    }
    Region& region = regions_.at(base);
    region.mapping.module.build_id = build_id;
    // Processes that run the same build share one module.
    region.mapping.module.seen_at = 0;
    region.mapping.awaits_build_id = false;
    resolve(region);
}

void AddressSpace::set_debug_link(uint64_t base, const std::string& name, uint32_t checksum) {
    const auto found = regions_.find(base);
    if (found == regions_.end()) return;
    found->second.mapping.module.debug_link = name;
    found->second.mapping.module.debug_link_checksum = checksum;
    resolve(found->second);
}

const AddressSpace::Mapping* AddressSpace::mapping_at(uint64_t base) const {
    const auto found = regions_.find(base);
    return found == regions_.end() ? nullptr : &found->second.mapping;
}

}  // namespace furrow::analysis
