#pragma once

#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "unwinding/frame_rule.hpp"

struct Elf;

namespace furrow::sampler {

/// What unwinding needs of an executable or a library. Its addresses are offsets from its first byte in
/// memory.
class Binary {
public:
    /// Of an ELF file, or of the kernel's vDSO if `descriptor` is -1. What cannot be read stays empty.
    Binary(std::string path, int descriptor);

    /// The offset that the byte at `file_offset` has in memory, for a mapping of code of that size.
    uint64_t offset_of(uint64_t file_offset, uint64_t size) const;
    unwinding::FrameRule rule_at(uint64_t instruction);

    std::string path;
    /// In hexadecimal.
    std::string build_id;
    uint64_t size = 0;
    bool is_position_independent = true;
    /// Its number in the trace; 0 until a stack has had it.
    uint32_t number = 0;

private:
    struct Segment {
        uint64_t file_offset, file_size, offset;
        bool is_code;
    };

    void index_tables(Elf* elf, uint64_t first_address);

    std::vector<Segment> segments_;
    /// A copy of the unwind tables, since a mapped file that is rewritten would raise SIGBUS.
    std::string tables_;
    uint64_t tables_offset_ = 0;
    uint64_t index_offset_ = 0;
    std::unordered_map<uint64_t, unwinding::FrameRule> rules_;
};

/// Reads each file once, for as long as a process has it mapped or few others have been read.
class Binaries {
public:
    /// `path` is as the process sees it.
    std::shared_ptr<Binary> find(pid_t process, const std::string& path);

private:
    /// By path, device, inode and time of change.
    std::map<std::tuple<std::string, uint64_t, uint64_t, int64_t>, std::shared_ptr<Binary>> known_;
    size_t sweep_at_ = 1024;
};

}  // namespace furrow::sampler
