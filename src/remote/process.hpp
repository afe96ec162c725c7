#pragma once

#include <sys/types.h>

#include <vector>

#include "os/error.hpp"
#include "os/file.hpp"

// Looks into other processes of x86-64, and takes control of their threads.
namespace furrow::remote {

struct Mapping {
    uint64_t start = 0;
    uint64_t end = 0;
    uint64_t file_offset = 0;
    bool is_code = false;
    /// Another file may have that path by now.
    bool is_deleted = false;
    /// Empty, or a name such as "[stack]", if it is of no file.
    std::string path = {};
};

/// Null if none has the address.
const Mapping* find_mapping(const std::vector<Mapping>& mappings, uint64_t address);

/// A process, for as long as it does not call exec().
class Process {
public:
    /// Throws a SystemError if its memory cannot be opened.
    explicit Process(pid_t id);

    pid_t id() const { return id_; }
    /// A thread that was alive. The main one shows no memory once it has ended.
    pid_t live_thread() const { return live_thread_; }
    /// That thread's folder in /proc.
    std::filesystem::path folder() const;

    /// By address.
    std::vector<Mapping> mappings() const;
    /// The first of each executable and library.
    std::vector<Mapping> first_mappings_of_code() const;
    /// Where this process can open the file of a mapping. Throws an Error if nowhere.
    std::filesystem::path place_of(const Mapping& mapping) const;

    /// Executable bytes that glibc's code leaves over in its last page. Throws an Error if there are too few.
    /// They are for the return of a borrowed thread, and after that for resume_transfer().
    uint64_t spare_code() const;
    static constexpr uint64_t place_of_resuming_code = 16;
    static constexpr uint64_t spare_code_size = 40;

    /// As much of it as is mapped.
    std::string read_bytes(uint64_t address, size_t size) const;
    /// These throw an Error unless all of it is.
    void read_into(uint64_t address, void* destination, size_t size) const;
    template <typename Object>
    Object read(uint64_t address) const {
        Object object;
        read_into(address, &object, sizeof object);
        return object;
    }
    /// It need not be writable for the process.
    void write(uint64_t address, std::string_view bytes) const;

private:
    pid_t id_;
    pid_t live_thread_;
    os::File memory_;
};

}  // namespace furrow::remote
