#pragma once

#include <map>
#include <set>

#include "analysis/model/containers.hpp"
#include "symbols/frame.hpp"

namespace furrow::analysis {

/// A small number that stands for a code address and the module that was mapped there. Processes that run the
/// same binary mostly share codes, but one instruction can have several, so compare frames and not codes.
using Code = uint32_t;
constexpr Code no_code = 0;

/// The locations of all codes.
class CodeTable {
public:
    const symbols::Location& operator[](Code code) const { return locations_[code]; }
    size_t size() const { return locations_.size(); }

    const symbols::Module* intern(const symbols::Module& module) { return &*modules_.insert(module).first; }
    Code intern(const symbols::Location& location);
    /// Makes an unshared code for an address whose module is not yet known. resolve() fills in its location
    /// later.
    Code reserve(uint64_t address);
    void resolve(Code code, const symbols::Location& location) { locations_[code] = location; }

private:
    std::set<symbols::Module> modules_;
    std::vector<symbols::Location> locations_{1};
    WordMap<WordPair, Code> by_place_;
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

    explicit AddressSpace(CodeTable& codes) : codes_(codes) {}

    /// Replaces what it overlaps; the same mapping again changes nothing.
    void map(const Mapping& mapping);
    void unmap(uint64_t base);
    void set_build_id(uint64_t base, const std::string& build_id);
    void set_debug_link(uint64_t base, const std::string& name, uint32_t checksum);

    /// Null unless a mapping starts there.
    const Mapping* mapping_at(uint64_t base) const;
    /// The base of the highest mapping, or zero if there is none.
    uint64_t last_base() const { return regions_.empty() ? 0 : regions_.rbegin()->first; }
    /// Changes whenever an address may have got another code.
    uint32_t generation() const { return generation_; }

    /// If nothing is mapped at the address, its code is resolved to the next module that gets mapped there,
    /// because a library's constructors can run before its load is recorded.
    Code code_at(uint64_t address) {
        const auto found = known_.find(address);
        return found != known_.end() ? found->second : add_code(address);
    }
    /// Copies from an earlier pass over the same process the modules that its unmapped addresses turned out
    /// to be in.
    void adopt_locations(AddressSpace& earlier) { adopted_ = std::move(earlier.reserved_); }
    /// Looks the address up in the current mappings, without making a code.
    symbols::Location locate(uint64_t address);

private:
    struct Region {
        Mapping mapping;
        /// Made when needed, and dropped when the mapping's description grows.
        const symbols::Module* module = nullptr;
        /// The region's addresses that have an entry in `known_`.
        std::vector<uint64_t> addresses = {};
        /// Codes that were made before the module's build id was known, and must be resolved again.
        std::vector<Code> early_codes = {};
    };
    using Regions = std::map<uint64_t, Region>;

    Regions::iterator region_around(uint64_t address);
    symbols::Location locate(Region& region, uint64_t address);
    Code add_code(uint64_t address);
    Regions::iterator remove(Regions::iterator region);
    void resolve(Region& region);

    CodeTable& codes_;
    Regions regions_;
    WordMap<uint64_t, Code> known_;
    std::map<uint64_t, Code> unmapped_;
    /// The codes that each address has had while unmapped, in order.
    std::multimap<uint64_t, Code> reserved_;
    std::multimap<uint64_t, Code> adopted_;
    uint32_t generation_ = 1;
    bool runs_system_program_ = false;
};

}  // namespace furrow::analysis
