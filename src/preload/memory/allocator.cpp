// liblttng-ust-libc-wrapper.so: malloc() and its family, in front of whichever allocator comes next. A
// block's release is written before it happens, so that it comes before the block's next allocation in any
// thread.

#include "preload/memory/allocator.hpp"

#include <gnu/libc-version.h>
#include <link.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "os/errno_guard.hpp"
#include "os/pages.hpp"
#include "preload/memory/sampling.hpp"
#include "preload/next.hpp"
#include "preload/stacks/stack_event.hpp"
#include "runtime/adapters.hpp"
#include "runtime/for_helpers.hpp"

extern "C" [[gnu::weak]] void __lsan_ignore_object(const void* block);

using namespace furrow::preload;

namespace {

constinit StackEvent<size_t, Address> allocated{"lttng_ust_libc:malloc", "size\0ptr"};
constinit StackEvent<size_t, size_t, Address> zeroed{"lttng_ust_libc:calloc", "nmemb\0size\0ptr"};
constinit StackEvent<Address, size_t, Address> resized{"lttng_ust_libc:realloc", "in_ptr\0size\0ptr"};
constinit StackEvent<size_t, size_t, Address> aligned{"lttng_ust_libc:memalign", "alignment\0size\0ptr"};
constinit StackEvent<Address, size_t, size_t, int> posix_aligned{"lttng_ust_libc:posix_memalign",
                                                                 "out_ptr\0alignment\0size\0result"};
constinit Event<Address> freed{"lttng_ust_libc:free", "ptr"};
/// Ends a block in place of a realloc() that a filter has dropped.
constinit Event<Address> resized_unseen{"furrow_memory:realloc_filtered", "in_ptr"};

constinit Next<void*(size_t)> next_malloc{"malloc"};
constinit Next<void(void*)> next_free{"free"};
constinit Next<void*(size_t, size_t)> next_calloc{"calloc"};
constinit Next<void*(void*, size_t)> next_realloc{"realloc"};
constinit Next<void*(void*, size_t, size_t)> next_reallocarray{"reallocarray"};
constinit Next<void*(size_t, size_t)> next_memalign{"memalign"};
constinit Next<void*(size_t, size_t)> next_aligned_alloc{"aligned_alloc"};
constinit Next<void*(size_t)> next_valloc{"valloc"};
constinit Next<void*(size_t)> next_pvalloc{"pvalloc"};
constinit Next<int(void**, size_t, size_t)> next_posix_memalign{"posix_memalign"};

// Only some allocators have these, and programs test for them. So the helper does not export them.
constinit Next<void(void*, size_t)> next_free_sized{"free_sized"};
constinit Next<void(void*, size_t, size_t)> next_free_aligned_sized{"free_aligned_sized"};
constinit Next<void*(size_t, int)> next_mallocx{"mallocx"};
constinit Next<void*(void*, size_t, int)> next_rallocx{"rallocx"};
constinit Next<size_t(void*, size_t, size_t, int)> next_xallocx{"xallocx"};
constinit Next<void(void*, int)> next_dallocx{"dallocx"};
constinit Next<void(void*, size_t, int)> next_sdallocx{"sdallocx"};

/// See furrow_helper_forget_block().
constinit thread_local const void* last_allocated [[gnu::tls_model("initial-exec")]] = nullptr;
constinit thread_local const void* being_deleted [[gnu::tls_model("initial-exec")]] = nullptr;

/// All at once, before the first block: dlsym() frees the text of an earlier error, which the program may
/// have yet to ask dlerror() for. No thread can start before that.
[[gnu::always_inline]] inline void find_allocator() noexcept {
    static constinit bool has_looked = false;
    if (has_looked) [[likely]]
        return;
    has_looked = true;
    find_all(next_malloc, next_free, next_calloc, next_realloc, next_reallocarray, next_memalign,
             next_aligned_alloc, next_valloc, next_pvalloc, next_posix_memalign);
}

/// LeakSanitizer passes over the dynamic loader's blocks, which it can tell only by their caller.
[[gnu::noinline]] void excuse_loaders_block(const void* block, const void* caller) noexcept {
    const link_map* library = library_of(caller);
    if (block != nullptr && library != nullptr && library->l_addr == _r_debug.r_ldbase)
        __lsan_ignore_object(block);
}

/// One call of the family. Those that the allocator or the tracer makes meanwhile are not the program's.
class Call {
public:
    Call() noexcept : is_nested_(std::exchange(furrow_adapter_is_in_allocator, true)) { find_allocator(); }
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call() { furrow_adapter_is_in_allocator = is_nested_; }

    bool is_programs() const noexcept { return !is_nested_ && !furrow_adapter_is_at_work; }

    /// Returns is_programs().
    [[gnu::always_inline]] bool has_allocated(const void* block) const noexcept {
        last_allocated = block;
        if (__lsan_ignore_object != nullptr) [[unlikely]]
            excuse_loaders_block(block, __builtin_return_address(0));
        if (is_programs()) sample_now_and_then();
        return is_programs();
    }

private:
    bool is_nested_;
};

[[gnu::always_inline]] inline void note_resizing(const void* former, size_t size,
                                                 const void* block) noexcept {
    const bool has_ended_former = former != nullptr && (block != nullptr || size == 0);
    has_ended_former ? resized.write_or(resized_unseen, callers_frame(), former, size, block)
                     : resized(callers_frame(), former, size, block);
}

template <auto& next, typename... Rest>
[[gnu::always_inline]] inline void release(void* block, Rest... rest) noexcept {
    const Call call;
    if (call.is_programs() && (block != being_deleted || block == nullptr)) {
        sample_now_and_then();
        freed(__builtin_return_address(0), block);
    }
    next(block, rest...);
}

template <auto& next, typename... Rest>
void traced_release(void* block, Rest... rest) {
    release<next>(block, rest...);
}

void* traced_mallocx(size_t size, int flags) {
    const Call call;
    void* block = next_mallocx(size, flags);
    if (call.has_allocated(block)) allocated(callers_frame(), size, block);
    return block;
}

void* traced_rallocx(void* former, size_t size, int flags) {
    const Call call;
    void* block = next_rallocx(former, size, flags);
    if (call.has_allocated(block)) note_resizing(former, size, block);
    return block;
}

/// It resizes in place, to at most `size` and `extra`, and returns how much the block then has room for.
size_t traced_xallocx(void* block, size_t size, size_t extra, int flags) {
    const Call call;
    const size_t room = next_xallocx(block, size, extra, flags);
    if (call.is_programs() && room >= size) note_resizing(block, size + std::min(room - size, extra), block);
    return room;
}

void take_over_allocator() noexcept {
    take_over({next_free_sized.takeover(traced_release<next_free_sized, size_t>),
               next_free_aligned_sized.takeover(traced_release<next_free_aligned_sized, size_t, size_t>),
               next_mallocx.takeover(traced_mallocx), next_rallocx.takeover(traced_rallocx),
               next_xallocx.takeover(traced_xallocx),
               next_dallocx.takeover(traced_release<next_dallocx, int>),
               next_sdallocx.takeover(traced_release<next_sdallocx, size_t, int>)});
    // Behind another allocator, a plug-in that binds to libc's keeps that one, and its blocks stay unseen.
    if (library_of(reinterpret_cast<void*>(next_malloc.find())) !=
        library_of(reinterpret_cast<void*>(gnu_get_libc_version)))
        return;
    take_over({next_malloc.takeover(), next_free.takeover(), next_calloc.takeover(), next_realloc.takeover(),
               next_reallocarray.takeover(), next_memalign.takeover(), next_aligned_alloc.takeover(),
               next_valloc.takeover(), next_pvalloc.takeover(), next_posix_memalign.takeover()});
}

size_t page_size() noexcept { return static_cast<size_t>(getpagesize()); }

void warn_of_unseen_allocations() noexcept {
    const auto warn = [](const char* format) {
        char message[512];
        std::snprintf(message, sizeof message, format, program_invocation_short_name);
        furrow_adapter_notify(message);
    };
    if (library_of(dlsym(RTLD_DEFAULT, "malloc")) != library_of(&allocated)) {
        // Without position-independent code, taking a function's address gives it one in the program.
        Dl_info place{};
        void* entry = nullptr;
        if (dladdr1(dlsym(RTLD_DEFAULT, "malloc"), &place, &entry, RTLD_DL_SYMENT) != 0 && entry != nullptr &&
            static_cast<const Elf64_Sym*>(entry)->st_shndx != SHN_UNDEF)
            warn("the allocations of %s are not recorded: it has a malloc() that comes before the helper's");
    } else if (furrow_helper_is_allocators(dlsym(RTLD_DEFAULT, "_Znwm"))) {
        warn(
            "the allocations of %s with new are not recorded: its allocator has an operator of its own; add "
            "libfurrow-new-wrapper.so.1 to the start of LD_PRELOAD");
    }
}

[[gnu::constructor]] void load() {
    const furrow::runtime::TracersWork work;
    const furrow::os::ErrnoGuard keep_errno;
    find_allocator();
    prepare_unwinding();
    announce(allocated, zeroed, resized, aligned, posix_aligned, freed, resized_unseen);
    warn_of_unseen_allocations();
    take_over_allocator();
}

}  // namespace

bool furrow_helper_is_allocators(const void* function) {
    return library_of(function) == library_of(reinterpret_cast<void*>(next_malloc.find()));
}

void furrow_helper_note_new(const Frame* caller, size_t alignment, size_t size, const void* block) {
    const Call call;
    if (!call.is_programs() || block == last_allocated) return;
    sample_now_and_then();
    alignment == 0 ? allocated(*caller, size, block) : aligned(*caller, alignment, size, block);
}

void furrow_helper_note_delete(const void* caller, const void* block) {
    being_deleted = block;
    const Call call;
    if (!call.is_programs()) return;
    sample_now_and_then();
    freed(caller, block);
}

void furrow_helper_forget_block() { last_allocated = being_deleted = nullptr; }

#pragma GCC visibility push(default)
extern "C" {

void* malloc(size_t size) noexcept {
    const Call call;
    void* block = next_malloc(size);
    if (call.has_allocated(block)) allocated(callers_frame(), size, block);
    return block;
}

void free(void* block) noexcept { release<next_free>(block); }

void* calloc(size_t count, size_t size) noexcept {
    const Call call;
    void* block = next_calloc(count, size);
    if (call.has_allocated(block)) zeroed(callers_frame(), count, size, block);
    return block;
}

void* realloc(void* former, size_t size) noexcept {
    const Call call;
    void* block = next_realloc(former, size);
    if (call.has_allocated(block)) note_resizing(former, size, block);
    return block;
}

void* reallocarray(void* former, size_t count, size_t size) noexcept {
    const Call call;
    void* block = next_reallocarray(former, count, size);
    if (__builtin_mul_overflow(count, size, &size)) size = SIZE_MAX;
    if (call.has_allocated(block)) note_resizing(former, size, block);
    return block;
}

void* memalign(size_t alignment, size_t size) noexcept {
    const Call call;
    void* block = next_memalign(alignment, size);
    if (call.has_allocated(block)) aligned(callers_frame(), alignment, size, block);
    return block;
}

void* aligned_alloc(size_t alignment, size_t size) noexcept {
    const Call call;
    void* block = next_aligned_alloc(alignment, size);
    if (call.has_allocated(block)) aligned(callers_frame(), alignment, size, block);
    return block;
}

void* valloc(size_t size) noexcept {
    const Call call;
    void* block = next_valloc(size);
    if (call.has_allocated(block)) aligned(callers_frame(), page_size(), size, block);
    return block;
}

void* pvalloc(size_t size) noexcept {
    const Call call;
    void* block = next_pvalloc(size);
    if (block != nullptr) size = furrow::os::round_up(size, page_size());
    if (call.has_allocated(block)) aligned(callers_frame(), page_size(), size, block);
    return block;
}

int posix_memalign(void** block, size_t alignment, size_t size) noexcept {
    const Call call;
    const int result = next_posix_memalign(block, alignment, size);
    const void* given = result == 0 ? *block : nullptr;
    if (call.has_allocated(given)) posix_aligned(callers_frame(), given, alignment, size, result);
    return result;
}
}
#pragma GCC visibility pop
