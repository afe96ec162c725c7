#pragma once

#include <furrow/detail/abi.h>

#include <utility>

// What libfurrow.so and the preloaded helpers tell each other. They are built and installed together, so none
// of this is a promise to anyone else.

/// Set while the thread works for the tracer, whose allocations, locks and libraries are not the program's.
FURROW_EXTERN FURROW_VISIBLE __thread bool furrow_adapter_is_at_work [[gnu::tls_model("initial-exec")]];

/// A helper whose events hold addresses defines this. What the process has loaded is then kept for snapshots
/// and later chunks.
FURROW_EXTERN FURROW_VISIBLE const bool furrow_helper_records_addresses;
/// The helper that calls the next three defines this.
FURROW_EXTERN FURROW_VISIBLE const bool furrow_helper_follows_libraries;

/// Writes the events of the libraries that have come and gone since the last call.
FURROW_API void furrow_adapter_update_libraries(const void* caller);
/// `base` is where the library starts. `name_space` is null for dlopen().
FURROW_API void furrow_adapter_note_opened(const void* base, int flags, const long* name_space,
                                           const void* caller);
FURROW_API void furrow_adapter_note_closed(const void* base, const void* caller);

namespace furrow::runtime {

class TracersWork {
public:
    TracersWork() noexcept : was_at_work_(std::exchange(furrow_adapter_is_at_work, true)) {}
    TracersWork(const TracersWork&) = delete;
    TracersWork& operator=(const TracersWork&) = delete;
    ~TracersWork() { furrow_adapter_is_at_work = was_at_work_; }

private:
    bool was_at_work_;
};

}  // namespace furrow::runtime
