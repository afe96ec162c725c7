#include "symbols/dwarf_image.hpp"

#include <gelf.h>
#include <sys/mman.h>

#include "os/descriptor.hpp"
#include "os/error.hpp"

namespace furrow::symbols {

DwarfImage::DwarfImage(const ElfFile& model, std::span<const Section> sections) : names_(1, '\0') {
    const os::Descriptor file(memfd_create("dwarf", MFD_CLOEXEC));
    if (!file) throw SystemError("cannot read the debug information of " + model.path().string());
    // libelf wants a file for a new image, but uses it only when it is told to write.
    elf_.reset(elf_begin(file.get(), ELF_C_WRITE, nullptr));
    GElf_Ehdr header;
    if (gelf_getehdr(model.handle(), &header) == nullptr ||
        gelf_newehdr(elf_.get(), header.e_ident[EI_CLASS]) == nullptr)
        return;
    elf_cntl(elf_.get(), ELF_C_FDDONE);
    for (const Section& section : sections) {
        if (section.bytes.empty()) continue;
        add_section(names_.size(), SHT_PROGBITS, section.bytes);
        names_.append(section.name).push_back('\0');
    }
    header.e_shstrndx = static_cast<GElf_Half>(add_section(0, SHT_STRTAB, names_));
    header.e_phnum = header.e_shnum = 0;
    header.e_phoff = header.e_shoff = 0;
    gelf_update_ehdr(elf_.get(), &header);
    dwarf_.reset(dwarf_begin_elf(elf_.get(), DWARF_C_READ, nullptr));
}

size_t DwarfImage::add_section(size_t name_offset, uint32_t type, std::string_view bytes) {
    Elf_Scn* const section = elf_newscn(elf_.get());
    Elf_Data* const data = elf_newdata(section);
    if (data == nullptr) throw std::bad_alloc();
    data->d_buf = const_cast<char*>(bytes.data());
    data->d_size = bytes.size();
    GElf_Shdr header{};
    header.sh_name = static_cast<GElf_Word>(name_offset);
    header.sh_type = type;
    header.sh_size = bytes.size();
    gelf_update_shdr(section, &header);
    return elf_ndxscn(section);
}

std::unique_ptr<DwarfImage> DwarfImage::of(const ElfFile& file) {
    std::vector<Section> sections;
    for (const std::string_view name :
         {".debug_info", ".debug_abbrev", ".debug_str", ".debug_str_offsets", ".debug_addr", ".debug_line",
          ".debug_line_str", ".debug_ranges", ".debug_rnglists"})
        sections.push_back({name, file.section(name)});
    return std::make_unique<DwarfImage>(file, sections);
}

std::vector<Dwarf_Die> units_of(Dwarf* dwarf) {
    std::vector<Dwarf_Die> roots;
    Dwarf_Die root;
    for (Dwarf_CU* unit = nullptr;
         dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &root, nullptr) == 0;) {
        if (root.addr != nullptr) roots.push_back(root);
    }
    return roots;
}

}  // namespace furrow::symbols
