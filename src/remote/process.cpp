#include "remote/process.hpp"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <optional>
#include <sstream>

#include "os/process_status.hpp"

namespace furrow::remote {
namespace {

constexpr std::string_view deleted_suffix = " (deleted)";

pid_t live_thread_of(pid_t process) {
    for (const pid_t thread : os::threads_of(process)) {
        if (os::ProcessStatus(thread).is_alive()) return thread;
    }
    return process;
}

}  // namespace

const Mapping* find_mapping(const std::vector<Mapping>& mappings, uint64_t address) {
    const auto found = std::ranges::upper_bound(mappings, address, {}, &Mapping::end);
    return found != mappings.end() && found->start <= address ? &*found : nullptr;
}

Process::Process(pid_t id) : id_(id), live_thread_(live_thread_of(id)), memory_(folder() / "mem", O_RDWR) {}

std::filesystem::path Process::folder() const { return fmt::format("/proc/{}", live_thread_); }

std::vector<Mapping> Process::mappings() const {
    std::vector<Mapping> mappings;
    std::ifstream lines(folder() / "maps");
    for (std::string line; std::getline(lines, line);) {
        Mapping& mapping = mappings.emplace_back();
        std::istringstream words(line);
        char dash = 0;
        std::string access;
        std::string skipped;
        words >> std::hex >> mapping.start >> dash >> mapping.end >> access >> mapping.file_offset >>
            skipped >> skipped;
        std::getline(words >> std::ws, mapping.path);
        mapping.is_code = access.find('x') != std::string::npos;
        mapping.is_deleted = mapping.path.ends_with(deleted_suffix);
        if (mapping.is_deleted) mapping.path.resize(mapping.path.size() - deleted_suffix.size());
    }
    return mappings;
}

std::vector<Mapping> Process::first_mappings_of_code() const {
    std::vector<Mapping> firsts;
    std::optional<Mapping> first;
    for (const Mapping& mapping : mappings()) {
        if (mapping.file_offset == 0 && mapping.path.starts_with('/') &&
            (!first || first->path != mapping.path))
            first = mapping;
        if (mapping.is_code && first && first->path == mapping.path &&
            read_bytes(first->start, 4) == "\177ELF")
            firsts.push_back(*std::exchange(first, std::nullopt));
    }
    return firsts;
}

std::filesystem::path Process::place_of(const Mapping& mapping) const {
    if (!mapping.is_deleted) return folder().string() + "/root" + mapping.path;
    std::error_code error;
    if (read_symlink(folder() / "exe", error) == mapping.path + std::string(deleted_suffix))
        return folder() / "exe";
    std::filesystem::path link = folder() / fmt::format("map_files/{:x}-{:x}", mapping.start, mapping.end);
    if (access(link.c_str(), R_OK) == 0) return link;
    throw Error(mapping.path + " has been replaced since it was loaded, and only root can read the old file");
}

uint64_t Process::spare_code() const {
    constexpr uint64_t page_size = 4096;
    const std::vector<Mapping> objects = first_mappings_of_code();
    for (const char* name : {"/libc.so.6", "/libc-2.", "/ld-linux", "/ld-2."}) {
        for (const Mapping& first : objects) {
            if (first.path.find(name) == first.path.npos) continue;
            const auto header = read<Elf64_Ehdr>(first.start);
            for (uint64_t number = 0; number < header.e_phnum; ++number) {
                const auto segment =
                    read<Elf64_Phdr>(first.start + header.e_phoff + number * sizeof(Elf64_Phdr));
                const uint64_t end = first.start + segment.p_vaddr + segment.p_memsz;
                if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0 &&
                    -end % page_size >= spare_code_size)
                    return end;
            }
        }
    }
    throw Error("its glibc has no spare bytes of code");
}

std::string Process::read_bytes(uint64_t address, size_t size) const {
    std::string bytes(size, '\0');
    bytes.resize(
        std::max<ssize_t>(pread(memory_.descriptor(), bytes.data(), size, static_cast<off_t>(address)), 0));
    return bytes;
}

void Process::read_into(uint64_t address, void* destination, size_t size) const {
    if (size != 0 && pread(memory_.descriptor(), destination, size, static_cast<off_t>(address)) !=
                         static_cast<ssize_t>(size))
        throw Error(fmt::format("cannot read the memory of process {} at {:#x}", id_, address));
}

void Process::write(uint64_t address, std::string_view bytes) const {
    if (pwrite(memory_.descriptor(), bytes.data(), bytes.size(), static_cast<off_t>(address)) !=
        std::ssize(bytes))
        throw Error(fmt::format("cannot write to the memory of process {} at {:#x}", id_, address));
}

}  // namespace furrow::remote
