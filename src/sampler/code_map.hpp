#pragma once

#include "sampler/binaries.hpp"

namespace furrow::sampler {

/// The executable mappings of one process.
class CodeMap {
public:
    struct Region {
        uint64_t end;
        /// Where the binary's first byte is, or would be.
        uint64_t base = 0;
        /// Null for code that the process has generated.
        std::shared_ptr<Binary> binary = {};
    };

    /// From /proc. Empty if that cannot be read.
    static CodeMap of_process(pid_t process, Binaries& binaries);

    /// Replaces what it overlaps. `path` is the kernel's name for the mapping.
    void add(pid_t process, uint64_t start, uint64_t size, uint64_t file_offset, const std::string& path,
             Binaries& binaries);
    /// Null if no code is there.
    const Region* find(uint64_t address) const;

private:
    /// By start.
    std::map<uint64_t, Region> regions_;
};

}  // namespace furrow::sampler
