#include <elf.h>

#include "os/pages.hpp"
#include "runtime/loaded_objects.hpp"
#include "runtime/vector.hpp"
#include "shm/blob.hpp"

namespace furrow::runtime {
namespace {

class Image {
public:
    Image(int file, uint64_t start) noexcept : file_(file), start_(start) {}

    void describe(LoadedObject& object) const noexcept {
        Elf64_Ehdr header{};
        if (!read(0, &header, sizeof header) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return;
        object.is_position_independent = header.e_type == ET_DYN;
        const Vector<Elf64_Phdr> segments = read_all<Elf64_Phdr>(header.e_phoff, header.e_phnum);
        uint64_t low = UINT64_MAX;
        uint64_t high = 0;
        for (const Elf64_Phdr& segment : segments) {
            if (segment.p_type != PT_LOAD) continue;
            low = std::min(low, segment.p_vaddr);
            high = std::max(high, segment.p_vaddr + segment.p_memsz);
        }
        if (low > high) return;
        object.size = high - low;
        for (const Elf64_Phdr& segment : segments) {
            if (segment.p_type != PT_NOTE || object.build_id_size != 0) continue;
            const uint64_t offset = start_ == 0 ? segment.p_offset : segment.p_vaddr - low;
            find_build_id(text_of(read_all<char>(offset, segment.p_filesz)), segment.p_align == 8 ? 8 : 4,
                          object);
        }
        // Sections are not loaded.
        if (start_ == 0) find_debug_link(header, object);
    }

private:
    bool read(uint64_t offset, void* to, size_t size) const noexcept {
        return pread(file_, to, size, static_cast<off_t>(start_ + offset)) == static_cast<ssize_t>(size);
    }

    /// Empty if that fails, or is more than any linker writes.
    template <typename Item>
    Vector<Item> read_all(uint64_t offset, uint64_t count) const noexcept {
        Vector<Item> items;
        if (count > UINT16_MAX || !items.resize(count) || !read(offset, items.data(), count * sizeof(Item)))
            return {};
        return items;
    }

    static void find_build_id(std::string_view notes, uint64_t alignment, LoadedObject& object) noexcept {
        static constexpr char gnu[] = ELF_NOTE_GNU;
        while (notes.size() >= sizeof(Elf64_Nhdr)) {
            const auto note = shm::load<Elf64_Nhdr>(notes.data());
            const uint64_t content = os::round_up(sizeof note + note.n_namesz, alignment);
            if (content + note.n_descsz > notes.size()) return;
            const std::string_view owner(notes.data() + sizeof note, note.n_namesz);
            if (note.n_type == NT_GNU_BUILD_ID && owner == std::string_view(gnu, sizeof gnu) &&
                note.n_descsz <= sizeof object.build_id) {
                std::memcpy(object.build_id, notes.data() + content, object.build_id_size = note.n_descsz);
                return;
            }
            notes.remove_prefix(std::min(notes.size(), os::round_up(content + note.n_descsz, alignment)));
        }
    }

    void find_debug_link(const Elf64_Ehdr& header, LoadedObject& object) const noexcept {
        constexpr char wanted[] = ".gnu_debuglink";
        const Vector<Elf64_Shdr> sections = read_all<Elf64_Shdr>(header.e_shoff, header.e_shnum);
        if (header.e_shstrndx >= sections.size()) return;
        const Elf64_Shdr& table = sections[header.e_shstrndx];
        const Vector<char> names = read_all<char>(table.sh_offset, table.sh_size);
        for (const Elf64_Shdr& section : sections) {
            if (section.sh_name + sizeof wanted > names.size() ||
                std::memcmp(&names[section.sh_name], wanted, sizeof wanted) != 0) {
                continue;
            }
            // A name, padding, then the checksum.
            const Vector<char> link = read_all<char>(section.sh_offset, section.sh_size);
            if (link.size() <= sizeof(uint32_t)) return;
            const size_t capacity = link.size() - sizeof(uint32_t);
            std::memcpy(object.debug_link, link.data(), std::min(capacity, sizeof object.debug_link - 1));
            object.debug_link_checksum = shm::load<uint32_t>(&link[capacity]);
        }
    }

    int file_;
    uint64_t start_;
};

}  // namespace

void describe_image(int file, uint64_t start, LoadedObject& object) noexcept {
    Image(file, start).describe(object);
}

}  // namespace furrow::runtime
