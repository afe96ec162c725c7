#include "injection/guest_calls.hpp"

#include <dlfcn.h>
#include <elf.h>

#include <algorithm>

#include "remote/safe_point.hpp"
#include "shm/blob.hpp"
#include "symbols/names.hpp"

namespace furrow::injection {
namespace {

LoadedLibrary libc_of(const remote::Process& process) {
    std::optional<LoadedLibrary> libc = LoadedLibrary::find(process, {"libc.so.6", "libc-2."});
    if (!libc) throw Error("it does not use glibc");
    return std::move(*libc);
}

/// Keeps the failure that the thread's dlerror() has yet to tell, which each call of the loader would forget.
class PendingLoaderError {
public:
    PendingLoaderError(const remote::Process& process, const LoadedLibrary& libc,
                       const remote::BorrowedThread& thread)
        : process_(process) {
        const std::optional<uint64_t> own = libc.offset_in_thread("__libc_dlerror_result");
        const std::optional<uint64_t> known = libc.offset_in_thread("errno");
        if (!own || !known) return;
        address_ = thread.errno_address() - *known + *own;
        error_ = process.read<uint64_t>(address_);
        if (error_ != 0) process.write(address_, os::bytes_of(uint64_t{0}));
    }
    PendingLoaderError(const PendingLoaderError&) = delete;
    ~PendingLoaderError() {
        try {
            if (error_ != 0) process_.write(address_, os::bytes_of(error_));
        } catch (const Error&) {
            // The process has ended.
        }
    }

private:
    const remote::Process& process_;
    uint64_t address_ = 0;
    uint64_t error_ = 0;
};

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

std::optional<uint64_t> LoadedLibrary::offset_in_thread(std::string_view variable) const {
    const std::string_view names = file_->section(".dynstr");
    const std::string_view table = file_->section(".dynsym");
    const std::string wanted = std::string(variable) + '\0';
    for (size_t at = 0; at + sizeof(Elf64_Sym) <= table.size(); at += sizeof(Elf64_Sym)) {
        const auto symbol = shm::load<Elf64_Sym>(&table[at]);
        if (ELF64_ST_TYPE(symbol.st_info) == STT_TLS && symbol.st_name < names.size() &&
            names.substr(symbol.st_name).starts_with(wanted))
            return symbol.st_value;
    }
    return std::nullopt;
}

std::optional<LoadedLibrary> find_hooks(const remote::Process& process) {
    return LoadedLibrary::find(process, {"libfurrow-hooks.so"});
}

uint64_t guest_in(const LoadedLibrary& hooks) { return hooks.address_of("furrow_hooks_guest"); }

void borrow_thread(const remote::Process& process, const std::function<void(remote::BorrowedThread&)>& work) {
    const LoadedLibrary libc = libc_of(process);
    remote::as_tracer([&] {
        remote::BorrowedThread thread(process, remote::stop_at_safe_point(process),
                                      libc.address_of("__errno_location"));
        const PendingLoaderError error(process, libc, thread);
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
