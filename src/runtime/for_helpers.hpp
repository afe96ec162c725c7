#pragma once

#include <furrow/detail/abi.h>

#include <atomic>
#include <utility>

// What libfurrow.so and the preloaded helpers tell each other. They are built and installed together, so none
// of this is a promise to anyone else.

/// Set while the thread works for the tracer, whose allocations, locks and libraries are not the program's.
FURROW_EXTERN FURROW_VISIBLE __thread bool furrow_adapter_is_at_work [[gnu::tls_model("initial-exec")]];

/// Set while the thread is in the allocator, whose own calls of it are not the program's. A longjmp() out of
/// there clears it.
FURROW_EXTERN FURROW_VISIBLE __thread bool furrow_adapter_is_in_allocator [[gnu::tls_model("initial-exec")]];

/// Whether the aligned word can be read without a fault. False in a sandbox that forbids the question.
FURROW_API bool furrow_adapter_is_readable(uint64_t address);

/// Whether a seccomp filter may punish a call that asks the kernel about a file.
FURROW_API bool furrow_adapter_is_in_sandbox(void);

/// Whether no seccomp filter punishes the calls that the helper for profiles makes.
FURROW_API bool furrow_adapter_may_profile(void);

/// Whether no seccomp filter punishes the calls of a group: see os::bit_of().
FURROW_API bool furrow_adapter_may_make(uint32_t group);
/// The runtime's os::forbidden_calls, for code that may call nothing.
FURROW_EXTERN FURROW_VISIBLE const uint32_t* const furrow_adapter_forbidden_calls;

/// A helper whose events hold addresses defines this. What the process has loaded is then kept for snapshots
/// and later chunks.
FURROW_EXTERN FURROW_VISIBLE const bool furrow_helper_records_addresses;
/// Defined by the helper that records allocations. The runtime then offers samples of resident memory.
FURROW_EXTERN FURROW_VISIBLE const bool furrow_helper_records_memory;
/// Defined by that helper too. The runtime calls it at exit, after the program's handlers and destructors.
FURROW_API void furrow_helper_check_leaks(void);
/// Takes a sample of resident memory if one is due, and returns whether it did.
FURROW_API bool furrow_adapter_sample_memory(void);

/// Like furrow_write_values(). A channel that does not take `event` gets `substitute`, with the first of the
/// values, if it wants that.
FURROW_API void furrow_adapter_write_or_substitute(const furrow_event* event, const furrow_event* substitute,
                                                   furrow_value* values, const void* caller);

inline constexpr size_t furrow_longest_takeover = 32;
struct furrow_takeover {
    const char* name;
    /// A library's function of that name. Null if there is none.
    void* original;
    /// Null for the helper's own export of that name, which takes over only from libc.
    void* replacement;
    /// Where the helper keeps the function that it calls in turn.
    std::atomic<void*>* next = nullptr;
};
/// Has the loader give the replacements to whoever looks in those libraries first, as a plug-in does that is
/// opened with RTLD_DEEPBIND. A function that the helper does not export is also replaced where it has been
/// bound already. `helper` is any address in the helper. The list has at most furrow_longest_takeover
/// entries.
FURROW_API void furrow_adapter_take_over(const void* helper, const furrow_takeover* list, size_t count);

/// Set while the thread loads or runs a helper for `furrow record --pid`. New events then start no listener,
/// and furrow_adapter_take_over() only notes its list.
FURROW_EXTERN FURROW_VISIBLE __thread bool furrow_adapter_is_loading_unasked
    [[gnu::tls_model("initial-exec")]];
/// Carries out what the helper has noted, also where its functions have been bound already.
FURROW_API void furrow_adapter_resume_takeovers(const void* helper);
/// For one of shm::hooks::detoured_functions. Has a resumed helper call `continuation` in its place, and
/// returns the helper's function; or else returns `continuation`.
FURROW_API void* furrow_adapter_detour(const void* function, void* continuation);
/// Undoes that for all helpers.
FURROW_API void furrow_adapter_suspend_takeovers(void);
/// Joins the sessions, which are as in FURROW_SESSION, and leaves those of the last call. Null is for none.
FURROW_API void furrow_adapter_attach(const char* sessions);
/// What furrow_helper_records_memory does for a helper that was preloaded.
FURROW_API void furrow_adapter_offer_resident_memory(void);

/// Defined by the helper that calls the five functions below.
FURROW_EXTERN FURROW_VISIBLE const bool furrow_helper_follows_libraries;

/// Writes the events of the libraries that have come and gone since the last call, from a look at all of
/// them.
FURROW_API void furrow_adapter_update_libraries(const void* caller);
/// Writes the events for one library, which may be known already. `base` is where it starts and `name` is the
/// loader's name for it. The caller keeps it loaded.
FURROW_API void furrow_adapter_note_loaded(const void* base, const char* name, const void* caller);
/// Writes the events for the libraries that have been unloaded. `is_loaded` must take no lock.
FURROW_API void furrow_adapter_note_unloaded(bool (*is_loaded)(const void* base), const void* caller);
/// `name_space` is null for dlopen().
FURROW_API void furrow_adapter_note_opened(const void* base, const char* name, int flags,
                                           const long* name_space, const void* caller);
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

class UnaskedLoading {
public:
    UnaskedLoading() noexcept : was_set_(std::exchange(furrow_adapter_is_loading_unasked, true)) {}
    UnaskedLoading(const UnaskedLoading&) = delete;
    UnaskedLoading& operator=(const UnaskedLoading&) = delete;
    ~UnaskedLoading() { furrow_adapter_is_loading_unasked = was_set_; }

private:
    bool was_set_;
};

}  // namespace furrow::runtime
