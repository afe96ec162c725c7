#include "os/executable.hpp"

#include <elf.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

#include <algorithm>
#include <climits>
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

std::vector<std::filesystem::path> folders_of(const char* list, const std::filesystem::path& program) {
    std::error_code error;
    const std::string origin = std::filesystem::canonical(program, error).parent_path();
    std::vector<std::filesystem::path> folders;
    std::istringstream text(list);
    for (std::string folder; std::getline(text, folder, ':'); folders.emplace_back(folder)) {
        for (const std::string_view token : {"$ORIGIN", "${ORIGIN}"}) {
            if (folder.starts_with(token)) folder.replace(0, token.size(), origin);
        }
    }
    return folders;
}

void read_segments(const File& file, const Elf64_Ehdr& header, Executable& executable) {
    constexpr size_t max_entries = 4096;
    std::vector<Elf64_Phdr> segments(header.e_phnum);
    file.read_at(header.e_phoff, segments.data(), segments.size() * sizeof(Elf64_Phdr));
    executable.is_static =
        std::ranges::find(segments, Elf64_Word{PT_INTERP}, &Elf64_Phdr::p_type) == segments.end();
    const auto dynamic = std::ranges::find(segments, Elf64_Word{PT_DYNAMIC}, &Elf64_Phdr::p_type);
    if (dynamic == segments.end()) return;
    std::vector<Elf64_Dyn> entries(std::min(dynamic->p_filesz / sizeof(Elf64_Dyn), max_entries));
    file.read_at(dynamic->p_offset, entries.data(), entries.size() * sizeof(Elf64_Dyn));
    const auto names = std::ranges::find(entries, DT_STRTAB, &Elf64_Dyn::d_tag);
    const auto holder = std::ranges::find_if(segments, [&](const Elf64_Phdr& segment) {
        return names != entries.end() && segment.p_type == PT_LOAD &&
               names->d_un.d_ptr - segment.p_vaddr < segment.p_filesz;
    });
    const bool has_runpath = std::ranges::find(entries, DT_RUNPATH, &Elf64_Dyn::d_tag) != entries.end();
    for (const Elf64_Dyn& entry : entries) {
        if (holder == segments.end() || (entry.d_tag != DT_NEEDED && entry.d_tag != DT_SONAME &&
                                         (entry.d_tag != DT_RPATH || has_runpath)))
            continue;
        char text[PATH_MAX + 1] = {};
        file.read_at(names->d_un.d_ptr - holder->p_vaddr + holder->p_offset + entry.d_un.d_val, text,
                     PATH_MAX);
        if (entry.d_tag == DT_NEEDED) {
            executable.libraries.emplace_back(text);
        } else if (entry.d_tag == DT_SONAME) {
            executable.is_loader = std::string_view(text).starts_with("ld-linux");
            executable.is_static = executable.is_static && !executable.is_loader;
        } else {
            executable.first_folders = folders_of(text, executable.path);
        }
    }
}

}  // namespace

Executable inspect_executable(const std::filesystem::path& program) {
    // The kernel's limits on scripts: the length of the first line, and how many may run each other.
    constexpr size_t longest_first_line = 256;
    constexpr int max_scripts = 4;
    Executable executable{program};
    try {
        for (int scripts = 0; scripts <= max_scripts; ++scripts) {
            executable.changes_identity = changes_identity(executable.path);
            const File file(executable.path, O_RDONLY | O_NONBLOCK);
            std::string start(longest_first_line, '\0');
            file.read_at(0, start.data(), start.size());
            if (start.starts_with(ELFMAG)) {
                Elf64_Ehdr header{};
                std::memcpy(&header, start.data(), sizeof header);
                executable.is_32_bit = header.e_ident[EI_CLASS] == ELFCLASS32;
                if (!executable.is_32_bit) read_segments(file, header, executable);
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

Executable inspect_command(const std::filesystem::path& program, const std::vector<std::string>& arguments) {
    Executable executable = inspect_executable(program);
    // These are the options that ld.so(8) gives a value.
    constexpr std::string_view with_value[] = {
        "--argv0",        "--audit",  "--glibc-hwcaps-mask", "--glibc-hwcaps-prepend", "--inhibit-rpath",
        "--library-path", "--preload"};
    for (size_t index = 1; executable.is_loader && index < arguments.size(); ++index) {
        if (std::ranges::find(with_value, arguments[index]) != std::end(with_value)) {
            ++index;
        } else if (!arguments[index].starts_with("--")) {
            executable = inspect_executable(arguments[index]);
            // The kernel runs the loader, so the program's own mode gives it no rights.
            executable.changes_identity = false;
            break;
        }
    }
    return executable;
}

}  // namespace furrow::os
