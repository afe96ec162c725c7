// The input is a file that a traced program has mapped, or the command of `furrow record`.

#include <elf.h>
#include <sys/mman.h>

#include <cstring>

#include "os/executable.hpp"
#include "runtime/loaded_objects.hpp"
#include "target.hpp"

namespace furrow::fuzz::elf_target {
namespace {

runtime::LoadedObject describe(std::string_view input) {
    const os::File file(os::Descriptor(memfd_create("image", 0)), "image");
    file.write(input);
    // A script would lead to a file of the machine's.
    if (!input.starts_with("#!"))
        os::inspect_executable("/proc/self/fd/" + std::to_string(file.descriptor()));
    runtime::LoadedObject object;
    runtime::describe_image(file.descriptor(), 0, object);
    return object;
}

}  // namespace

void run(std::string_view input) {
    const runtime::LoadedObject object = describe(input);
    require(object.build_id_size <= sizeof object.build_id, "a build id fits");
    require(std::strlen(object.debug_link) < sizeof object.debug_link, "a debug link ends");
}

std::vector<std::string> seeds() {
    struct Image {
        Elf64_Ehdr header;
        Elf64_Phdr segments[2];
        Elf64_Shdr sections[2];
        Elf64_Nhdr note;
        char note_content[12];
        char names[16];
        char link[8];
    };
    Image image{{}, {}, {}, {4, 8, NT_GNU_BUILD_ID}, "GNU\0buildid", ".gnu_debuglink", "a.d\0crc"};
    std::memcpy(image.header.e_ident, ELFMAG, SELFMAG);
    image.header.e_phoff = offsetof(Image, segments);
    image.header.e_shoff = offsetof(Image, sections);
    image.header.e_phnum = image.header.e_shnum = 2;
    image.segments[0] = {PT_LOAD, 0, 0, 0, 0, sizeof image, 5000, 0};
    image.segments[1] = {PT_NOTE, 0, offsetof(Image, note), 0, 0, 24, 24, 4};
    image.sections[0] = {1, SHT_STRTAB, 0, 0, offsetof(Image, names), sizeof image.names, 0, 0, 0, 0};
    image.sections[1] = {0, SHT_PROGBITS, 0, 0, offsetof(Image, link), sizeof image.link, 0, 0, 0, 0};
    const runtime::LoadedObject object = describe(os::bytes_of(image));
    require(object.size == 5000 && object.build_id_size == 8 && object.debug_link == std::string("a.d"),
            "the seed is understood");
    return {std::string(os::bytes_of(image))};
}

const bool is_added = add_target("elf", {run, seeds});

}  // namespace furrow::fuzz::elf_target
