#include "symbols/elf_file.hpp"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <sys/stat.h>
#include <zlib.h>

#include <algorithm>
#include <cstring>

#include "os/descriptor.hpp"
#include "os/error.hpp"
#include "symbols/compression.hpp"
#include "symbols/names.hpp"

namespace furrow::symbols {
namespace {

constexpr std::string_view gnu_compressed_prefix = ".zdebug";

int64_t nanoseconds_of(const timespec& time) {
    constexpr int64_t second = 1'000'000'000;
    return std::clamp<int64_t>(time.tv_sec, 0, INT64_MAX / second - 1) * second + time.tv_nsec;
}

/// Empty if the section has no name or no bytes in the file.
std::string_view name_of(Elf* file, Elf_Scn* section) {
    size_t names = 0;
    GElf_Shdr header;
    if (elf_getshdrstrndx(file, &names) != 0 || gelf_getshdr(section, &header) == nullptr ||
        header.sh_type == SHT_NOBITS)
        return {};
    const char* const name = elf_strptr(file, names, header.sh_name);
    return name == nullptr ? "" : name;
}

std::string_view bytes_of(const Elf_Data* data, const std::string& what) {
    if (data == nullptr) throw Error(what + " cannot be read: " + elf_errmsg(-1));
    return {static_cast<const char*>(data->d_buf), data->d_buf == nullptr ? 0 : data->d_size};
}

std::vector<Symbol> symbols_of(Elf* file) {
    std::vector<Symbol> symbols;
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(file, section)) != nullptr;) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) == nullptr ||
            (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        Elf_Data* const data = elf_getdata(section, nullptr);
        GElf_Sym entry;
        for (int number = 0; gelf_getsym(data, number, &entry) != nullptr; ++number) {
            const unsigned type = GELF_ST_TYPE(entry.st_info);
            const bool is_code = type == STT_FUNC || type == STT_GNU_IFUNC;
            // If an executable that is not position-independent takes the address of a library's function,
            // its entry in the PLT becomes the function's address in the whole process.
            const bool is_plt_entry = is_code && entry.st_shndx == SHN_UNDEF && entry.st_value != 0;
            if ((entry.st_shndx == SHN_UNDEF && !is_plt_entry) || (!is_code && type != STT_OBJECT)) continue;
            const char* const name = elf_strptr(file, header.sh_link, entry.st_name);
            if (name == nullptr || *name == '\0') continue;
            // What follows a symbol without a size may be code that was stripped of its own.
            symbols.push_back({entry.st_value, is_plt_entry ? 1 : std::max<uint64_t>(entry.st_size, 1), name,
                               is_code, GELF_ST_BIND(entry.st_info) != STB_LOCAL});
        }
    }
    return symbols;
}

}  // namespace

std::shared_ptr<ElfFile> ElfFile::open(const std::filesystem::path& path) {
    // A trace can name any path, and opening a device or a pipe has effects.
    std::error_code ignored;
    if (!is_regular_file(path, ignored)) return nullptr;
    const os::Descriptor file(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
    struct stat status {};
    if (!file || fstat(file.get(), &status) != 0) return nullptr;
    elf_version(EV_CURRENT);
    Elf* const handle = elf_begin(file.get(), ELF_C_READ_MMAP, nullptr);
    if (handle == nullptr) return nullptr;
    auto opened = std::make_shared<ElfFile>(handle, path, status);
    return elf_kind(handle) == ELF_K_ELF && elf_cntl(handle, ELF_C_FDREAD) == 0 ? opened : nullptr;
}

ElfFile::ElfFile(Elf* handle, std::filesystem::path path, const struct stat& status)
    : handle_(handle),
      path_(std::move(path)),
      written_at_(nanoseconds_of(status.st_mtim)),
      changed_at_(nanoseconds_of(status.st_ctim)) {
    if (elf_kind(handle_) != ELF_K_ELF) return;
    const void* id = nullptr;
    if (const ssize_t size = dwelf_elf_gnu_build_id(handle_, &id); size > 0)
        build_id_ = to_hexadecimal({static_cast<const char*>(id), static_cast<size_t>(size)});
    GElf_Phdr segment;
    for (int number = 0; gelf_getphdr(handle_, number, &segment) != nullptr; ++number) {
        if (segment.p_type != PT_LOAD) continue;
        lowest_address_ = end_address_ == 0 ? segment.p_vaddr : std::min(lowest_address_, segment.p_vaddr);
        end_address_ = std::max(end_address_, segment.p_vaddr + segment.p_memsz);
    }
    list_sections();
}

void ElfFile::list_sections() {
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(handle_, section)) != nullptr;) {
        std::string name(name_of(handle_, section));
        if (name.starts_with(gnu_compressed_prefix)) name.erase(1, 1);
        if (!name.empty()) sections_.emplace(std::move(name), section);
    }
}

ElfFile::~ElfFile() { elf_end(handle_); }

std::optional<ElfFile::DebugLink> ElfFile::debug_link() const {
    GElf_Word checksum = 0;
    const char* const name = dwelf_elf_gnu_debuglink(handle_, &checksum);
    return name == nullptr ? std::nullopt : std::optional(DebugLink{name, checksum});
}

std::optional<ElfFile::SharedLink> ElfFile::shared_link() const {
    const std::string_view link = section(".gnu_debugaltlink");
    const size_t end = link.find('\0');
    if (end == link.npos) return std::nullopt;
    return SharedLink{link.substr(0, end), to_hexadecimal(link.substr(end + 1))};
}

uint32_t ElfFile::checksum() const {
    if (!checksum_) {
        size_t size = 0;
        const char* const bytes = elf_rawfile(handle_, &size);
        checksum_ = static_cast<uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(bytes), size));
    }
    return *checksum_;
}

std::endian ElfFile::byte_order() const {
    return elf_getident(handle_, nullptr)[EI_DATA] == ELFDATA2MSB ? std::endian::big : std::endian::little;
}

bool ElfFile::is_position_independent() const {
    GElf_Ehdr header;
    return gelf_getehdr(handle_, &header) == nullptr || header.e_type != ET_EXEC;
}

std::string_view ElfFile::unpack(Elf_Scn* section, std::string_view name) const {
    // The libelf of Debian 12 knows only zlib, and its headers lack this number.
    constexpr GElf_Word zstd = 2;
    const std::string what = path_.string() + ": the section " + std::string(name);
    GElf_Chdr compression;
    int outcome = 0;
    if (gelf_getchdr(section, &compression) != nullptr) {
        if (compression.ch_type == zstd) {
            const std::string_view packed = bytes_of(elf_rawdata(section, nullptr), what);
            return unpacked_.emplace_back(
                unpack_zstd(packed.substr(gelf_fsize(handle_, ELF_T_CHDR, 1, EV_CURRENT)), what));
        }
        outcome = elf_compress(section, 0, 0);
    } else if (name_of(handle_, section).starts_with(gnu_compressed_prefix)) {
        outcome = elf_compress_gnu(section, 0, 0);
    }
    if (outcome < 0) throw Error(what + " cannot be decompressed: " + elf_errmsg(-1));
    return bytes_of(elf_getdata(section, nullptr), what);
}

std::vector<std::string_view> ElfFile::sections(std::string_view name) const {
    std::vector<std::string_view> all;
    for (auto [entry, end] = sections_.equal_range(name); entry != end; ++entry) {
        Elf_Scn* const section = entry->second;
        if (!contents_.contains(section)) contents_.emplace(section, unpack(section, name));
        all.push_back(contents_.at(section));
    }
    return all;
}

std::string_view ElfFile::section(std::string_view name) const {
    return has_section(name) ? sections(name).front() : std::string_view();
}

std::vector<Symbol> ElfFile::read_packed_symbols() const {
    const std::string_view packed = section(".gnu_debugdata");
    if (packed.empty()) return {};
    const std::string what = path_.string() + ": the section .gnu_debugdata";
    std::string& image = unpacked_.emplace_back(unpack_xz(packed, what));
    const std::unique_ptr<Elf, decltype(&elf_end)> inner(elf_memory(image.data(), image.size()), elf_end);
    if (elf_kind(inner.get()) != ELF_K_ELF) throw Error(what + " holds no ELF file");
    std::vector<Symbol> symbols = symbols_of(inner.get());
    // The names may be in libelf's own memory, which ends with `inner`.
    for (Symbol& symbol : symbols) symbol.name = unpacked_.emplace_back(symbol.name);
    return symbols;
}

uint64_t ElfFile::address_of_section(std::string_view name) const {
    const auto found = sections_.find(name);
    GElf_Shdr header{};
    return found != sections_.end() && gelf_getshdr(found->second, &header) != nullptr ? header.sh_addr : 0;
}

// The form that all linkers write: four bytes of versions and encodings, a pointer, a count, and then sorted
// pairs of a function and its entry, as distances from the section's start.
uint64_t ElfFile::start_of_function(uint64_t address) const {
    constexpr std::string_view usual_form = "\x01\x1B\x03\x3B";
    constexpr size_t header_size = 12;
    const auto found = sections_.find(".eh_frame_hdr");
    GElf_Shdr header{};
    if (found == sections_.end() || byte_order() != std::endian::native ||
        gelf_getshdr(found->second, &header) == nullptr)
        return address;
    const std::string_view index = section(found->first);
    if (index.size() < header_size || !index.starts_with(usual_form)) return address;
    uint64_t start = address;
    for (size_t low = 0, high = (index.size() - header_size) / 8; low < high;) {
        const size_t middle = (low + high) / 2;
        int32_t distance = 0;
        std::memcpy(&distance, &index[header_size + 8 * middle], sizeof distance);
        if (header.sh_addr + distance <= address) {
            start = header.sh_addr + distance;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return start;
}

std::vector<Symbol> ElfFile::read_symbols() const { return symbols_of(handle_); }

}  // namespace furrow::symbols
