#pragma once

#include "os/descriptor.hpp"
#include "runtime/vector.hpp"
#include "shm/run_directory.hpp"

namespace furrow::runtime {

/// Where this process looks for sessions. The environment is read once, since the program may change it.
class Places {
public:
    /// The user's own, and root's with and without the key of FURROW_HOME.
    static constexpr size_t max_run_directories = 3;

    void read_environment() noexcept;

    /// The folders of the `furrow record` commands that the program runs under, with colons between them.
    std::string_view recordings() const noexcept { return text_of(recordings_); }
    bool allows_thread() const noexcept { return allows_thread_; }
    bool allows_blocking() const noexcept { return allows_blocking_; }

    /// Number 0 is the user's own, which `create` makes if it is missing. No descriptor if there is no such
    /// directory, or others could have written to it.
    os::Descriptor open_run_directory(size_t number, shm::RunPath& path, bool create = false) const noexcept;

private:
    Vector<char> recordings_;
    /// FURROW_RUNDIR, or else the link in LTTNG_UST_APP_PATH; absolute, with a null byte.
    Vector<char> chosen_;
    bool is_linked_ = false;
    shm::RunKey key_;
    bool allows_thread_ = false;
    bool allows_blocking_ = false;
};

}  // namespace furrow::runtime
