#include "sampler/binaries.hpp"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <gelf.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include <algorithm>

#include "os/file.hpp"
#include "shm/blob.hpp"
#include "unwinding/step.hpp"
#include "unwinding/unwind_tables.hpp"

namespace furrow::sampler {
namespace {

constexpr uint64_t largest_tables = 512U << 20U;

/// All 64-bit processes have the same one.
std::string own_vdso() {
    const auto* header = reinterpret_cast<const Elf64_Ehdr*>(getauxval(AT_SYSINFO_EHDR));
    if (header == nullptr) return {};
    return {reinterpret_cast<const char*>(header),
            header->e_shoff + size_t{header->e_shnum} * header->e_shentsize};
}

}  // namespace

Binary::Binary(std::string own_path, int descriptor) : path(std::move(own_path)) {
    elf_version(EV_CURRENT);
    std::string vdso = path == "[vdso]" ? own_vdso() : "";
    const std::unique_ptr<Elf, int (*)(Elf*)> elf(
        vdso.empty() ? elf_begin(descriptor, ELF_C_READ, nullptr) : elf_memory(vdso.data(), vdso.size()),
        elf_end);
    GElf_Ehdr header{};
    if (!elf || gelf_getehdr(elf.get(), &header) == nullptr) return;
    is_position_independent = header.e_type != ET_EXEC;
    const void* id = nullptr;
    if (const ssize_t length = dwelf_elf_gnu_build_id(elf.get(), &id); length > 0)
        build_id = fmt::format(
            "{:02x}",
            fmt::join(std::span(static_cast<const uint8_t*>(id), std::min<size_t>(length, 64)), ""));

    std::optional<uint64_t> lowest;
    uint64_t index_address = 0;
    GElf_Phdr segment{};
    for (int place = 0; place < header.e_phnum && gelf_getphdr(elf.get(), place, &segment) != nullptr;
         ++place) {
        if (segment.p_type == PT_GNU_EH_FRAME) index_address = segment.p_vaddr;
        if (segment.p_type != PT_LOAD) continue;
        if (!lowest) lowest = segment.p_vaddr;
        size = segment.p_vaddr + segment.p_memsz - *lowest;
        segments_.push_back({segment.p_offset, segment.p_filesz, segment.p_vaddr - (*lowest & -4096ULL),
                             (segment.p_flags & PF_X) != 0});
    }
    index_offset_ = index_address - (lowest.value_or(0) & -4096ULL);
    const auto holder = std::ranges::find_if(
        segments_, [&](const Segment& each) { return index_offset_ - each.offset < each.file_size; });
    if (index_address == 0) {
        index_tables(elf.get(), lowest.value_or(0) & -4096ULL);
        return;
    }
    if (holder == segments_.end()) return;
    const auto read = [&](uint64_t offset, uint64_t count) {
        const uint64_t start = holder->file_offset + (offset - holder->offset);
        if (!vdso.empty()) return vdso.substr(std::min(start, vdso.size()), count);
        std::string bytes(std::min(count, largest_tables), '\0');
        bytes.resize(
            std::max<ssize_t>(pread(descriptor, bytes.data(), bytes.size(), static_cast<off_t>(start)), 0));
        return bytes;
    };
    // The index starts with four bytes and the distance to the tables, which some linkers put before it.
    const std::string start = read(index_offset_, 8);
    const int64_t distance = start.size() == 8 ? 4 + int64_t{shm::load<int32_t>(&start[4])} : 0;
    tables_offset_ =
        index_offset_ - std::min<uint64_t>(std::max<int64_t>(-distance, 0), index_offset_ - holder->offset);
    tables_ = read(tables_offset_, holder->offset + holder->file_size - tables_offset_);
}

// Linkers leave the index out of a static program. This adds the one that they would have written. Compilers
// give each function's address as a distance of 32 bits, after the entry's length and its link to the common
// entry.
void Binary::index_tables(Elf* elf, uint64_t first_address) {
    size_t names = 0;
    GElf_Shdr header{};
    Elf_Scn* section = nullptr;
    while (elf_getshdrstrndx(elf, &names) == 0 && (section = elf_nextscn(elf, section)) != nullptr) {
        const char* name =
            gelf_getshdr(section, &header) != nullptr ? elf_strptr(elf, names, header.sh_name) : nullptr;
        if (name != nullptr && std::string_view(name) == ".eh_frame") break;
    }
    const Elf_Data* data =
        section != nullptr && header.sh_size < largest_tables ? elf_rawdata(section, nullptr) : nullptr;
    if (data == nullptr || data->d_buf == nullptr) return;
    tables_.assign(static_cast<const char*>(data->d_buf), data->d_size);
    tables_offset_ = header.sh_addr - first_address;
    index_offset_ = tables_offset_ + tables_.size();
    const auto end = static_cast<int64_t>(tables_.size());
    std::vector<std::array<int32_t, 2>> entries;
    for (int64_t at = 0; at + 12 <= end; at += 4 + int64_t{shm::load<uint32_t>(&tables_[at])}) {
        if (shm::load<uint32_t>(&tables_[at]) != 0 && shm::load<uint32_t>(&tables_[at + 4]) != 0)
            entries.push_back({static_cast<int32_t>(at + 8 + shm::load<int32_t>(&tables_[at + 8]) - end),
                               static_cast<int32_t>(at - end)});
    }
    std::ranges::sort(entries);
    constexpr uint32_t version_and_encodings = 0x3B031B01;
    tables_ += os::bytes_of(
        std::array<uint32_t, 3>{version_and_encodings, 0, static_cast<uint32_t>(entries.size())});
    for (const auto& entry : entries) tables_ += os::bytes_of(entry);
}

uint64_t Binary::offset_of(uint64_t file_offset, uint64_t mapped_size) const {
    for (const Segment& each : segments_) {
        if (each.is_code && each.file_offset < file_offset + mapped_size &&
            file_offset < each.file_offset + each.file_size)
            return each.offset + file_offset - each.file_offset;
    }
    return file_offset;
}

unwinding::FrameRule Binary::rule_at(uint64_t instruction) {
    const auto [entry, is_new] = rules_.try_emplace(instruction);
    // The tables' addresses are relative, so they hold as if the binary were loaded around the copy.
    const uint64_t base = reinterpret_cast<uintptr_t>(tables_.data()) - tables_offset_;
    if (is_new)
        entry->second =
            unwinding::read_rule(std::as_bytes(std::span(tables_)), base + index_offset_, base + instruction)
                .value_or(unwinding::chain_of_frame_pointers);
    return entry->second;
}

std::shared_ptr<Binary> Binaries::find(pid_t process, const std::string& path) {
    // The process may have another root, or may have ended. Opening a device could have effects.
    std::string place = fmt::format("/proc/{}/root{}", process, path);
    struct stat status {};
    const bool is_file = path.starts_with('/') &&
                         (stat(place.c_str(), &status) == 0 || stat((place = path).c_str(), &status) == 0) &&
                         S_ISREG(status.st_mode);
    std::shared_ptr<Binary>& entry = known_[{path, status.st_dev, status.st_ino,
                                             status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec}];
    if (!entry) {
        const os::Descriptor file(is_file ? open(place.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)
                                          : -1);
        entry = std::make_shared<Binary>(path, file.get());
    }
    std::shared_ptr<Binary> binary = entry;
    if (known_.size() >= sweep_at_) {
        std::erase_if(known_, [](const auto& each) { return each.second.use_count() == 1; });
        sweep_at_ = std::max(sweep_at_, 2 * known_.size());
    }
    return binary;
}

}  // namespace furrow::sampler
