#include "symbols/elf_file.hpp"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <zlib.h>

#include "os/descriptor.hpp"
#include "symbols/names.hpp"

namespace furrow::symbols {

std::shared_ptr<ElfFile> ElfFile::open(const std::filesystem::path& path) {
    // A trace can name any path, and opening a device or a pipe has effects.
    std::error_code ignored;
    if (!is_regular_file(path, ignored)) return nullptr;
    const os::Descriptor file(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
    if (!file) return nullptr;
    elf_version(EV_CURRENT);
    Elf* const handle = elf_begin(file.get(), ELF_C_READ_MMAP, nullptr);
    if (handle == nullptr) return nullptr;
    auto opened = std::make_shared<ElfFile>(handle, path);
    return elf_kind(handle) == ELF_K_ELF && elf_cntl(handle, ELF_C_FDREAD) == 0 ? opened : nullptr;
}

ElfFile::ElfFile(Elf* handle, std::filesystem::path path) : handle_(handle), path_(std::move(path)) {
    if (elf_kind(handle_) != ELF_K_ELF) return;
    const void* id = nullptr;
    if (const ssize_t size = dwelf_elf_gnu_build_id(handle_, &id); size > 0)
        build_id_ = to_hexadecimal({static_cast<const char*>(id), static_cast<size_t>(size)});
    GElf_Phdr segment;
    for (int number = 0; gelf_getphdr(handle_, number, &segment) != nullptr; ++number) {
        if (segment.p_type != PT_LOAD) continue;
        constexpr uint64_t page = 4096;
        if (end_address_ == 0) first_address_ = segment.p_vaddr / page * page;
        end_address_ = segment.p_vaddr + segment.p_memsz;
    }
}

ElfFile::~ElfFile() { elf_end(handle_); }

std::optional<ElfFile::DebugLink> ElfFile::debug_link() const {
    GElf_Word checksum = 0;
    const char* const name = dwelf_elf_gnu_debuglink(handle_, &checksum);
    return name == nullptr ? std::nullopt : std::optional(DebugLink{name, checksum});
}

uint32_t ElfFile::checksum() const {
    size_t size = 0;
    const char* const bytes = elf_rawfile(handle_, &size);
    return static_cast<uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(bytes), size));
}

bool ElfFile::is_position_independent() const {
    GElf_Ehdr header;
    return gelf_getehdr(handle_, &header) == nullptr || header.e_type != ET_EXEC;
}

bool ElfFile::has_section(std::string_view name) const {
    size_t names = 0;
    if (elf_getshdrstrndx(handle_, &names) != 0) return false;
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(handle_, section)) != nullptr;) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) == nullptr || header.sh_type == SHT_NOBITS) continue;
        if (const char* found = elf_strptr(handle_, names, header.sh_name); found != nullptr && found == name)
            return true;
    }
    return false;
}

SymbolTable ElfFile::read_symbols() const {
    const GElf_Word wanted = has_all_symbols() ? SHT_SYMTAB : SHT_DYNSYM;
    std::vector<Symbol> symbols;
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(handle_, section)) != nullptr;) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) == nullptr || header.sh_type != wanted) continue;
        Elf_Data* const data = elf_getdata(section, nullptr);
        GElf_Sym entry;
        for (int number = 0; gelf_getsym(data, number, &entry) != nullptr; ++number) {
            const unsigned type = GELF_ST_TYPE(entry.st_info);
            const bool is_code = type == STT_FUNC || type == STT_GNU_IFUNC;
            if (entry.st_shndx == SHN_UNDEF || (!is_code && type != STT_OBJECT)) continue;
            const char* const name = elf_strptr(handle_, header.sh_link, entry.st_name);
            if (name == nullptr || *name == '\0') continue;
            // What follows a symbol without a size may be code that was stripped of its own.
            symbols.push_back({entry.st_value, std::max<uint64_t>(entry.st_size, 1), name, is_code,
                               GELF_ST_BIND(entry.st_info) != STB_LOCAL});
        }
    }
    return SymbolTable(std::move(symbols));
}

}  // namespace furrow::symbols
