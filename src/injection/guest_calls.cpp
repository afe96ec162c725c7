#include "injection/guest_calls.hpp"

#include <dlfcn.h>
#include <gelf.h>

#include <algorithm>

#include "remote/safe_point.hpp"
#include "symbols/names.hpp"

namespace furrow::injection {
namespace {

LoadedLibrary libc_of(const remote::Process& process) {
    std::optional<LoadedLibrary> libc = LoadedLibrary::find(process, {"libc.so.6", "libc-2."});
    if (!libc) throw Error("it does not use glibc");
    return std::move(*libc);
}

uint64_t find_spare_code(const remote::Process& process, const LoadedLibrary& libc) {
    constexpr size_t size = remote::BorrowedThread::return_code_size;
    if (const uint64_t address = libc.spare_code(size)) return address;
    const std::optional<LoadedLibrary> loader = LoadedLibrary::find(process, {"ld-linux", "ld-2."});
    if (const uint64_t address = loader ? loader->spare_code(size) : 0) return address;
    throw Error("its glibc has no spare bytes of code");
}

}  // namespace

std::optional<LoadedLibrary> LoadedLibrary::find(const remote::Process& process,
                                                 std::initializer_list<std::string_view> starts) {
    const std::vector<remote::Mapping> mappings = process.first_mappings_of_code();
    const auto first = std::ranges::find_if(mappings, [&](const remote::Mapping& mapping) {
        return std::ranges::any_of(starts, [&](std::string_view start) {
            return symbols::base_name(mapping.path).starts_with(start);
        });
    });
    if (first == mappings.end()) return std::nullopt;
    LoadedLibrary library;
    library.file_ = symbols::ElfFile::open(process.place_of(*first));
    if (!library.file_) throw Error("cannot read " + first->path);
    library.symbols_ = library.file_->read_symbols();
    library.bias_ = first->start - library.file_->first_address();
    return library;
}

uint64_t LoadedLibrary::address_of(std::string_view symbol) const {
    const auto found = std::ranges::find(symbols_, symbol, &symbols::Symbol::name);
    return found != symbols_.end() ? bias_ + found->address : 0;
}

uint64_t LoadedLibrary::spare_code(size_t size) const {
    constexpr uint64_t page_size = 4096;
    GElf_Phdr segment;
    for (int number = 0; gelf_getphdr(file_->handle(), number, &segment) != nullptr; ++number) {
        const uint64_t end = segment.p_vaddr + segment.p_memsz;
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0 && -end % page_size >= size)
            return bias_ + end;
    }
    return 0;
}

void borrow_thread(const remote::Process& process, const std::function<void(remote::BorrowedThread&)>& work) {
    const LoadedLibrary libc = libc_of(process);
    const uint64_t return_code = find_spare_code(process, libc);
    remote::as_tracer([&] {
        remote::BorrowedThread thread(process, remote::stop_at_safe_point(process), return_code,
                                      libc.address_of("__errno_location"));
        work(thread);
    });
}

// Before glibc 2.34, dlopen() is in a library that a program need not have.
void open_library(const remote::Process& process, remote::BorrowedThread& thread,
                  const std::filesystem::path& path) {
    constexpr uint64_t as_dlopen = 0x80000000;
    const LoadedLibrary libc = libc_of(process);
    const bool has_dlopen = libc.address_of("dlopen") != 0;
    if (thread.call(libc.address_of(has_dlopen ? "dlopen" : "__libc_dlopen_mode"),
                    {thread.text(path), RTLD_NOW | (has_dlopen ? 0 : as_dlopen)}) != 0)
        return;
    if (!has_dlopen) throw Error("it cannot load " + path.string());
    throw Error("it cannot load Furrow: " + read_text(process, thread.call(libc.address_of("dlerror"))));
}

std::string read_text(const remote::Process& process, uint64_t address) {
    const std::string bytes = process.read_bytes(address, 1024);
    return bytes.substr(0, bytes.find('\0'));
}

}  // namespace furrow::injection
