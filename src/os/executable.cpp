#include "os/executable.hpp"

#include <elf.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

#include <cstring>
#include <sstream>

#include "os/error.hpp"
#include "os/file.hpp"

namespace furrow::os {
namespace {

bool changes_identity(const std::filesystem::path& path) {
    struct stat file {};
    struct statvfs mount {};
    if (stat(path.c_str(), &file) != 0 ||
        (statvfs(path.c_str(), &mount) == 0 && (mount.f_flag & ST_NOSUID) != 0))
        return false;
    return ((file.st_mode & S_ISUID) != 0 && file.st_uid != getuid()) ||
           ((file.st_mode & S_ISGID) != 0 && file.st_gid != getgid()) ||
           (getuid() != 0 && getxattr(path.c_str(), "security.capability", nullptr, 0) > 0);
}

bool names_a_loader(const File& file, const Elf64_Ehdr& header) {
    for (unsigned index = 0; index < header.e_phnum; ++index) {
        Elf64_Phdr segment{};
        file.read_at(header.e_phoff + index * sizeof segment, &segment, sizeof segment);
        if (segment.p_type == PT_INTERP) return true;
    }
    return false;
}

}  // namespace

Executable inspect_executable(const std::filesystem::path& program) {
    // The kernel's limits on scripts: the length of the first line, and how many may run each other.
    constexpr size_t longest_first_line = 256;
    constexpr int most_scripts = 4;
    Executable executable{program};
    try {
        for (int scripts = 0; scripts <= most_scripts; ++scripts) {
            executable.changes_identity = changes_identity(executable.path);
            const File file(executable.path, O_RDONLY | O_NONBLOCK);
            std::string start(longest_first_line, '\0');
            file.read_at(0, start.data(), start.size());
            if (start.starts_with(ELFMAG)) {
                Elf64_Ehdr header{};
                std::memcpy(&header, start.data(), sizeof header);
                executable.is_32_bit = header.e_ident[EI_CLASS] == ELFCLASS32;
                executable.is_static = !executable.is_32_bit && !names_a_loader(file, header);
            }
            if (!start.starts_with("#!")) break;
            std::string interpreter;
            std::istringstream(start.c_str() + 2) >> interpreter;
            executable.path = interpreter;
        }
    } catch (const SystemError&) {
        // Running it will tell what is wrong.
    }
    return executable;
}

}  // namespace furrow::os
