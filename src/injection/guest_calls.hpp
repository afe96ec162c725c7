#pragma once

#include <functional>
#include <map>

#include "remote/borrowed_thread.hpp"
#include "symbols/elf_file.hpp"

namespace furrow::injection {

/// A library that a process has loaded.
class LoadedLibrary {
public:
    /// The first whose file name starts with one of `starts`. Throws an Error if its file cannot be read.
    static std::optional<LoadedLibrary> find(const remote::Process& process,
                                             std::initializer_list<std::string_view> starts);

    /// In the process; 0 if it has no such symbol.
    uint64_t address_of(std::string_view symbol) const;
    /// Of a thread-local variable, within the library's part of a thread's storage.
    std::optional<uint64_t> offset_in_thread(std::string_view variable) const;

private:
    std::shared_ptr<symbols::ElfFile> file_;
    std::vector<symbols::Symbol> symbols_;
    uint64_t bias_ = 0;
};

std::optional<LoadedLibrary> find_hooks(const remote::Process& process);
/// The address of the process's Guest.
uint64_t guest_in(const LoadedLibrary& hooks);

/// Has one of the process's threads make the calls of `work`. Throws an Error if none can.
void borrow_thread(const remote::Process& process, const std::function<void(remote::BorrowedThread&)>& work);

/// Throws an Error with the loader's complaint.
void open_library(const remote::Process& process, remote::BorrowedThread& thread,
                  const std::filesystem::path& path);

/// Of a string in the process.
std::string read_text(const remote::Process& process, uint64_t address);

}  // namespace furrow::injection
