#include "runtime/loaded_objects.hpp"

#include <elf.h>
#include <fcntl.h>

#include <cstdio>

#include "os/descriptor.hpp"
#include "os/pages.hpp"
#include "runtime/vector.hpp"
#include "shm/blob.hpp"

namespace furrow::runtime {
namespace {

/// An ELF image in a file, or in the process's memory from `start` on. Nothing in it is trusted.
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
        while (notes.size() >= sizeof(Elf64_Nhdr)) {
            const auto note = shm::load<Elf64_Nhdr>(notes.data());
            const uint64_t content = os::round_up(sizeof note + note.n_namesz, alignment);
            if (content + note.n_descsz > notes.size()) return;
            const std::string_view owner(notes.data() + sizeof note, note.n_namesz);
            if (note.n_type == NT_GNU_BUILD_ID && owner == std::string_view("GNU", 4) &&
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
            const size_t room = link.size() - sizeof(uint32_t);
            std::memcpy(object.debug_link, link.data(), std::min(room, sizeof object.debug_link - 1));
            object.debug_link_checksum = shm::load<uint32_t>(&link[room]);
        }
    }

    int file_;
    uint64_t start_;
};

/// With a null byte in place of each line feed.
Vector<char> read_maps() noexcept {
    constexpr size_t piece = 4096;
    const os::Descriptor file(open("/proc/thread-self/maps", O_RDONLY | O_CLOEXEC));
    Vector<char> text;
    for (ssize_t count = 1; file && count > 0 && text.resize(text.size() + piece);) {
        count = TEMP_FAILURE_RETRY(read(file.get(), text.end() - piece, piece));
        text.resize(text.size() - piece + static_cast<size_t>(std::max<ssize_t>(count, 0)));
    }
    std::replace(text.begin(), text.end(), '\n', '\0');
    if (!text.empty()) text.end()[-1] = '\0';
    return text;
}

void describe(LoadedObject& object) noexcept {
    constexpr std::string_view deleted = " (deleted)";
    const bool is_deleted = object.path.ends_with(deleted);
    const os::Descriptor file(
        is_deleted ? -1 : open(object.path.data(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
    if (file) return Image(file.get(), 0).describe(object);
    if (is_deleted) object.path.remove_suffix(deleted.size());
    // Through the kernel, since another thread may be unloading it.
    const os::Descriptor memory(open("/proc/thread-self/mem", O_RDONLY | O_CLOEXEC));
    Image(memory.get(), object.base).describe(object);
}

}  // namespace

void for_each_loaded_object(void (*visit)(void*, const LoadedObject&), void* data) noexcept {
    const Vector<char> maps = read_maps();
    // The latest mapping of a file's start. It is an object once some of that file turns out to be code.
    LoadedObject object;
    for (const char* line = maps.begin(); line < maps.end(); line += std::strlen(line) + 1) {
        uint64_t start = 0;
        uint64_t offset = 0;
        char access[5] = {};
        int path_column = 0;
        if (std::sscanf(line, "%lx-%*x %4s %lx %*s %*s %n", &start, access, &offset, &path_column) != 3)
            continue;
        const std::string_view path = line + path_column;
        if (path == "[vdso]") visit(data, {.base = start, .path = "[linux-vdso.so.1]"});
        if (!path.starts_with('/') || access[3] != 'p') continue;
        // Some linkers map the start of a file once for each segment.
        if (offset == 0 && path != object.path) object = {.base = start, .path = path};
        if (access[2] != 'x' || path != object.path || object.base == 0) continue;
        LoadedObject described = object;
        describe(described);
        if (described.size != 0) visit(data, described);
        object.base = 0;
    }
}

}  // namespace furrow::runtime
