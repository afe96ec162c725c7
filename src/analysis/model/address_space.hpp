#pragma once

#include <map>
#include <set>

#include "analysis/model/containers.hpp"
#include "symbols/frame.hpp"

namespace furrow::analysis {

/// A number for an address together with what was mapped there. Processes that run the same binary mostly
/// share them, but one place can have several: compare frames, not codes.
using Code = uint32_t;
constexpr Code no_code = 0;

/// The locations of all codes.
class CodeTable {
public:
    const symbols::Location& operator[](Code code) const { return locations_[code]; }
    size_t size() const { return locations_.size(); }

    const symbols::Module* intern(const symbols::Module& module) { return &*modules_.insert(module).first; }
    Code intern(const symbols::Location& location);
    /// A code of its own for an address whose module may yet be announced.
    Code reserve(uint64_t address);
    void resolve(Code code, const symbols::Location& location) { locations_[code] = location; }

private:
    std::set<symbols::Module> modules_;
    std::vector<symbols::Location> locations_{1};
    WordMap<WordPair, Code> by_place_;
};

/// What is mapped in one process, at the time that the walk has reached.
class AddressSpace {
public:
    struct Mapping {
        uint64_t base = 0;
        uint64_t size = 0;
        symbols::Module module = {};
        bool awaits_build_id = false;
        /// Before LTTng-UST 2.8 it is too large, or the file's.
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
    /// Of the highest mapping, or zero.
    uint64_t last_base() const { return regions_.empty() ? 0 : regions_.rbegin()->first; }
    /// Changes whenever an address may have got another code.
    uint32_t generation() const { return generation_; }

    /// If nothing is mapped there, the code will be of the next module that is: a library's constructors can
    /// run before its load is recorded.
    Code code_at(uint64_t address) {
        const auto found = known_.find(address);
        return found != known_.end() ? found->second : add_code(address);
    }
    /// Takes over, from the same process in an earlier walk, where its unmapped addresses turned out to be.
    void adopt_locations(AddressSpace& earlier) { adopted_ = std::move(earlier.reserved_); }
    /// As things stand, and with nothing remembered.
    symbols::Location locate(uint64_t address);

private:
    struct Region {
        Mapping mapping;
        /// Made when needed, and dropped when the mapping's description grows.
        const symbols::Module* module = nullptr;
        /// Those that are in `known_`.
        std::vector<uint64_t> addresses = {};
        /// Reserved before the description was whole.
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
