#include "patching/object_file.hpp"

#include <gelf.h>

#include <algorithm>

#include "os/error.hpp"
#include "patching/exception_tables.hpp"

namespace furrow::patching {
namespace {

template <typename Visit>
void for_each_section(Elf* file, Visit visit) {
    GElf_Shdr header;
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(file, section)) != nullptr;) {
        if (gelf_getshdr(section, &header) != nullptr) visit(section, header);
    }
}

std::string_view string_in(Elf* file, size_t table, size_t offset) {
    const char* text = elf_strptr(file, table, offset);
    return text != nullptr ? text : "";
}

void read_segments(Elf* file, bool is_relocated, CodeImage& image) {
    size_t size = 0;
    const char* start = elf_rawfile(file, &size);
    const std::string_view bytes(start, size);
    GElf_Phdr segment;
    for (int number = 0; gelf_getphdr(file, number, &segment) != nullptr; ++number) {
        if (segment.p_type == PT_GNU_EH_FRAME) image.unwind_index = segment.p_vaddr;
        if (segment.p_type == PT_LOAD && segment.p_offset < size)
            image.segments.push_back({segment.p_vaddr, bytes.substr(segment.p_offset, segment.p_filesz),
                                      !is_relocated || (segment.p_flags & PF_W) != 0});
    }
    for_each_section(file, [&](Elf_Scn* /*section*/, const GElf_Shdr& header) {
        if ((header.sh_flags & SHF_EXECINSTR) != 0 && header.sh_size != 0 &&
            header.sh_size <= image.bytes_at(header.sh_addr).size())
            image.code.push_back({header.sh_addr, header.sh_addr + header.sh_size});
    });
    std::ranges::sort(image.code, {}, &Range::start);
}

void read_relocations(Elf* file, CodeImage& image) {
    for_each_section(file, [&](Elf_Scn* section, const GElf_Shdr& header) {
        GElf_Shdr symbols_header{};
        if (header.sh_type != SHT_RELA || (header.sh_flags & SHF_ALLOC) == 0) return;
        Elf_Scn* const symbols_section = elf_getscn(file, header.sh_link);
        gelf_getshdr(symbols_section, &symbols_header);
        Elf_Data* const symbols = elf_getdata(symbols_section, nullptr);
        Elf_Data* const entries = elf_getdata(section, nullptr);
        GElf_Rela entry;
        GElf_Sym symbol;
        for (int number = 0; gelf_getrela(entries, number, &entry) != nullptr; ++number) {
            const auto type = GELF_R_TYPE(entry.r_info);
            if (type == R_X86_64_RELATIVE && image.is_code(static_cast<uint64_t>(entry.r_addend)))
                image.relocations.emplace(entry.r_offset, entry.r_addend);
            if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT) &&
                gelf_getsym(symbols, static_cast<int>(GELF_R_SYM(entry.r_info)), &symbol) != nullptr)
                image.imports.emplace(entry.r_offset,
                                      string_in(file, symbols_header.sh_link, symbol.st_name));
        }
    });
}

/// Those that overlap become one.
std::vector<Range> merged(std::vector<Range> ranges) {
    std::ranges::sort(ranges, {}, &Range::start);
    std::vector<Range> apart;
    for (const Range& range : ranges) {
        if (apart.empty() || apart.back().end <= range.start) apart.push_back(range);
        apart.back().end = std::max(apart.back().end, range.end);
    }
    return apart;
}

}  // namespace

ObjectFile::ObjectFile(std::string path, const std::filesystem::path& place)
    : path_(std::move(path)), elf_(symbols::ElfFile::open(place)) {
    if (!elf_ && access(place.c_str(), R_OK) != 0) throw SystemError("cannot read " + path_);
    if (!elf_ || elf_->end_address() == 0) throw Error(path_ + " is no executable or library in ELF");
    found_.take(*elf_);
    if (const auto link = elf_->debug_link();
        !elf_->has_debug_info() && (link || !elf_->build_id().empty())) {
        const symbols::FileSearch::Found others =
            search_.find({path_, elf_->build_id(), link ? link->name : "", link ? link->checksum : 0,
                          elf_->size_in_memory()});
        if (others.with_debug_info != nullptr) found_.with_debug_info = others.with_debug_info;
        if (others.with_symbols != nullptr && !elf_->has_all_symbols())
            found_.with_symbols = others.with_symbols;
    }
    std::vector<symbols::Symbol> all = elf_->read_symbols();
    const bool has_others = found_.with_symbols != nullptr && found_.with_symbols != elf_.get();
    std::ranges::copy(has_others ? found_.with_symbols->read_symbols() : elf_->read_packed_symbols(),
                      std::back_inserter(all));
    const auto key = [](const symbols::Symbol& symbol) { return std::pair(symbol.address, symbol.name); };
    for (symbols::Symbol& symbol : all) symbol.name = symbol.name.substr(0, symbol.name.find('@', 1));
    std::ranges::sort(all, {}, key);
    all.erase(std::unique(all.begin(), all.end(),
                          [&](const auto& one, const auto& other) { return key(one) == key(other); }),
              all.end());
    std::ranges::partition_copy(all, std::back_inserter(functions_), std::back_inserter(variables_),
                                &symbols::Symbol::is_code);
    read_dynamic_entries();
    read_exports();
    GElf_Ehdr header{};
    gelf_getehdr(elf_->handle(), &header);
    if (!elf_->section(".gopclntab").empty() || !elf_->section(".note.go.buildid").empty())
        obstacle_ = "it is written in Go, whose runtime must know each address of code";
    if (header.e_machine != EM_X86_64 || gelf_getclass(elf_->handle()) != ELFCLASS64)
        obstacle_ = "it is not for x86-64";
}

void ObjectFile::read_dynamic_entries() {
    for_each_section(elf_->handle(), [&](Elf_Scn* section, const GElf_Shdr& header) {
        Elf_Data* const entries = header.sh_type == SHT_DYNAMIC ? elf_getdata(section, nullptr) : nullptr;
        GElf_Dyn entry;
        for (int number = 0; gelf_getdyn(entries, number, &entry) != nullptr; ++number) {
            if (entry.d_tag == DT_SONAME)
                soname_ = string_in(elf_->handle(), header.sh_link, entry.d_un.d_val);
            if (entry.d_tag == DT_TEXTREL ||
                (entry.d_tag == DT_FLAGS && (entry.d_un.d_val & DF_TEXTREL) != 0))
                obstacle_ = "the loader changes its code";
        }
    });
}

void ObjectFile::read_exports() {
    std::set<uint64_t> stubs;
    for_each_section(elf_->handle(), [&](Elf_Scn* section, const GElf_Shdr& header) {
        const bool has_symbols = header.sh_type == SHT_DYNSYM || header.sh_type == SHT_SYMTAB;
        Elf_Data* const entries = has_symbols ? elf_getdata(section, nullptr) : nullptr;
        GElf_Sym symbol;
        for (int number = 0; gelf_getsym(entries, number, &symbol) != nullptr; ++number) {
            if (symbol.st_shndx == SHN_UNDEF) {
                stubs.insert(symbol.st_value);
            } else if (GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC) {
                resolvers_.insert(symbol.st_value);
            } else if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && header.sh_type == SHT_DYNSYM) {
                exports_.emplace(string_in(elf_->handle(), header.sh_link, symbol.st_name), symbol.st_value);
            }
        }
    });
    std::erase_if(functions_, [&](const symbols::Symbol& symbol) { return stubs.contains(symbol.address); });
}

uint64_t ObjectFile::address_of(std::string_view symbol) const {
    std::set<uint64_t> addresses;
    for (const auto* list : {&functions_, &variables_}) {
        for (const symbols::Symbol& each : *list) {
            if (each.name == symbol) addresses.insert(each.address);
        }
    }
    return addresses.size() == 1 ? *addresses.begin() : 0;
}

std::vector<uint64_t> ObjectFile::exports_named(std::string_view name) const {
    std::vector<uint64_t> addresses;
    for (auto [entry, end] = exports_.equal_range(name); entry != end; ++entry)
        addresses.push_back(entry->second);
    return addresses;
}

const CodeImage& ObjectFile::image() {
    if (image_) return *image_;
    CodeImage& image = image_.emplace();
    read_segments(elf_->handle(), elf_->is_position_independent(), image);
    read_relocations(elf_->handle(), image);
    DescribedCode described = read_exception_tables(image);
    image.entries = std::move(described.landing_pads);
    const std::vector<Range> with_tables = merged(described.regions);
    for (const symbols::Symbol& function : functions_) {
        image.entries.push_back(function.address);
        // A size of 1 also stands for none.
        if (function.size > 1 && find_range(with_tables, function.address) == nullptr)
            described.regions.push_back({function.address, function.address + function.size});
    }
    std::erase_if(described.regions, [&](const Range& region) {
        const Range* section = find_range(image.code, region.start);
        return section == nullptr || region.end > section->end || region.end <= region.start;
    });
    image.regions = merged(std::move(described.regions));
    return image;
}

}  // namespace furrow::patching
