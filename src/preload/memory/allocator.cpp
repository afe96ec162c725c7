// liblttng-ust-libc-wrapper.so: malloc() and its family, in front of whichever allocator comes next. A
// block's release is written before it happens, so that it comes before the block's next allocation in any
// thread.

#include "preload/memory/allocator.hpp"

#include <gnu/libc-version.h>
#include <link.h>
#include <malloc.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <optional>

#include "os/errno_guard.hpp"
#include "os/pages.hpp"
#include "preload/leaks/leak_check.hpp"
#include "preload/memory/byte_sampler.hpp"
#include "preload/memory/entry_points.hpp"
#include "preload/memory/heap_map.hpp"
#include "preload/memory/resident_samples.hpp"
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
/// Stands for any of the above but `freed`, while allocations are sampled.
constinit StackEvent<size_t, Address, uint32_t> sampled{"furrow_memory:sampled", "size\0ptr\0interval"};
/// Ends a block in place of a realloc() that a filter has dropped, or that may not be sampled.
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
constinit Next<size_t(void*)> next_usable_size{"malloc_usable_size"};

// Only some allocators have these, and programs test for them. So the helper does not export them.
constinit Next<void(void*, size_t)> next_free_sized{"free_sized"};
constinit Next<void(void*, size_t, size_t)> next_free_aligned_sized{"free_aligned_sized"};
constinit Next<void*(size_t, int)> next_mallocx{"mallocx"};
constinit Next<void*(void*, size_t, int)> next_rallocx{"rallocx"};
constinit Next<size_t(void*, size_t, size_t, int)> next_xallocx{"xallocx"};
constinit Next<void(void*, int)> next_dallocx{"dallocx"};
constinit Next<void(void*, size_t, int)> next_sdallocx{"sdallocx"};

/// See furrow_helper_forget_block(). The first is the complement of the address, so as to keep no block
/// reachable.
constinit thread_local uintptr_t last_allocated [[gnu::tls_model("initial-exec")]] = 0;
constinit thread_local const void* being_deleted [[gnu::tls_model("initial-exec")]] = nullptr;
constinit thread_local uint64_t bytes_before_new [[gnu::tls_model("initial-exec")]] = 0;

// Both are set before the first block.
constinit bool is_allocator_libcs = false;
constinit bool allocator_tells_sizes = false;

[[gnu::noinline]] void look_for_allocator() noexcept {
    find_all(next_malloc, next_free, next_calloc, next_realloc, next_reallocarray, next_memalign,
             next_aligned_alloc, next_valloc, next_pvalloc, next_posix_memalign, next_usable_size);
    is_allocator_libcs = furrow_helper_is_allocators(reinterpret_cast<void*>(gnu_get_libc_version));
    allocator_tells_sizes = furrow_helper_is_allocators(reinterpret_cast<void*>(next_usable_size.find()));
}

/// All at once, before the first block: dlsym() frees the text of an earlier error, which the program may
/// have yet to ask dlerror() for. No thread can start before that.
[[gnu::always_inline]] inline void find_allocator() noexcept {
    static constinit bool has_looked = false;
    if (has_looked) [[likely]]
        return;
    has_looked = true;
    look_for_allocator();
}

/// LeakSanitizer passes over the dynamic loader's blocks, which it can tell only by their caller.
[[gnu::noinline]] void excuse_loaders_block(const void* block, const void* caller) noexcept {
    const link_map* library = library_of(caller);
    if (block != nullptr && library != nullptr && library->l_addr == _r_debug.r_ldbase)
        __lsan_ignore_object(block);
}

/// Whether glibc has taken the block straight from the kernel, so that it is zeroed and its pages untouched.
bool is_freshly_mapped(const void* block) noexcept {
    constexpr size_t mapped_flag = 2;  // in the size of the chunk
    return is_allocator_libcs && (static_cast<const size_t*>(block)[-1] & mapped_flag) != 0;
}

/// One call of the family. Those that the allocator or the tracer makes meanwhile are not the program's.
class Call {
public:
    Call() noexcept : is_nested_(std::exchange(furrow_adapter_is_in_allocator, true)) { find_allocator(); }
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call() { furrow_adapter_is_in_allocator = is_nested_; }

    bool is_programs() const noexcept { return !is_nested_ && !furrow_adapter_is_at_work; }
    /// The tracer's blocks are mapped too, since the loader keeps the program's in lists with them.
    bool is_mapped() const noexcept { return !is_nested_ && heap_map.is_kept(); }

    /// Before a block is freed. Returns whether the trace has its allocation, as far as the helper knows.
    [[gnu::always_inline]] bool releases(const void* block) const noexcept {
        if (is_mapped()) heap_map.remove(block);
        if (interval_ == 0) return is_programs();
        return !is_nested_ && sampled_blocks.take(block);
    }

protected:
    bool is_nested_;
    uint64_t interval_ = sampling_interval.load(std::memory_order_relaxed);
};

/// A call that asks for `size` bytes.
class Allocation : public Call {
public:
    /// It picks before the allocator runs, whose own calls count bytes too.
    [[gnu::always_inline]] explicit Allocation(size_t size) noexcept
        : size_(size), is_picked_(interval_ != 0 && pick(size, interval_)) {}
    [[gnu::always_inline]] ~Allocation() {
        if (is_mapped()) wipe_dead_frames();
    }

    /// Returns whether the caller has to write its event. The first `written` bytes hold nothing stale.
    [[gnu::always_inline]] bool gave(void* block, size_t written = 0) const noexcept {
        if (__lsan_ignore_object != nullptr) [[unlikely]]
            excuse_loaders_block(block, __builtin_return_address(0));
        return gave(callers_frame(), block, written);
    }

    [[gnu::always_inline]] bool gave(const Frame& caller, void* block, size_t written) const noexcept {
        last_allocated = ~reinterpret_cast<uintptr_t>(block);
        if (block != nullptr && is_mapped()) {
            if (written < size_ && !is_freshly_mapped(block))
                wipe_stale_addresses(static_cast<char*>(block) + written, size_ - written);
            heap_map.add(block, size_);
        }
        if (!is_programs() || (interval_ != 0 && !is_picked_)) return false;
        // Threads that only load it share its cache line.
        if (!has_allocated.load(std::memory_order_relaxed))
            has_allocated.store(true, std::memory_order_relaxed);
        sample_now_and_then();
        if (interval_ == 0) return true;
        if (block != nullptr && sampled.is_on()) sampled_blocks.add(block);
        sampled(caller, size_, block, static_cast<uint32_t>(interval_));
        return false;
    }

    bool is_sampling() const noexcept { return interval_ != 0; }

private:
    size_t size_;
    bool is_picked_;
};

/// `next` takes the former block and `arguments`, which come to `size` bytes.
template <auto& next, typename... Arguments>
[[gnu::always_inline]] inline void* resize(void* former, size_t size, Arguments... arguments) noexcept {
    const Allocation call(size);
    std::optional<Resizing> resizing;
    if (call.is_mapped()) resizing.emplace();
    const size_t former_size = call.is_mapped() ? heap_map.size_of(former) : HeapMap::no_block;
    // The allocator keeps all that the block had room for, and programs may count on that.
    size_t written = former == nullptr ? 0 : SIZE_MAX;
    if (former_size != HeapMap::no_block && allocator_tells_sizes)
        written = furrow::os::round_up(next_usable_size(former), 8);
    const bool was_recorded = call.releases(former);
    void* const block = next(former, arguments...);
    const bool has_ended_former = former != nullptr && (block != nullptr || size == 0);
    if (!has_ended_former && former_size != HeapMap::no_block) heap_map.add(former, former_size);
    if (call.is_sampling() && was_recorded)
        has_ended_former ? resized_unseen(__builtin_return_address(0), former) : sampled_blocks.add(former);
    if (call.gave(block, written))
        has_ended_former ? resized.write_or(resized_unseen, callers_frame(), Address{former}, size, block)
                         : resized(callers_frame(), former, size, block);
    return block;
}

template <auto& next, typename... Rest>
[[gnu::always_inline]] inline void release(void* block, Rest... rest) noexcept {
    const Call call;
    if ((block != being_deleted || block == nullptr) && call.releases(block)) {
        sample_now_and_then();
        freed(__builtin_return_address(0), block);
    }
    next(block, rest...);
}

template <auto& next, typename... Rest>
void traced_release(void* block, Rest... rest) {
    release<next>(block, rest...);
}

size_t product_of(size_t count, size_t size) noexcept {
    return __builtin_mul_overflow(count, size, &size) ? SIZE_MAX : size;
}

void* traced_mallocx(size_t size, int flags) {
    const Allocation call(size);
    void* block = next_mallocx(size, flags);
    if (call.gave(block)) allocated(callers_frame(), size, block);
    return block;
}

void* traced_rallocx(void* former, size_t size, int flags) {
    return resize<next_rallocx>(former, size, size, flags);
}

/// It resizes in place, to at most `size` and `extra`, and returns how much the block then has room for.
size_t traced_xallocx(void* block, size_t size, size_t extra, int flags) {
    size_t room = 0;
    {
        const Call call;
        room = next_xallocx(block, size, extra, flags);
    }
    if (room < size) return room;
    size += std::min(room - size, extra);
    const Allocation call(size);
    if (call.is_sampling() && call.releases(block)) resized_unseen(__builtin_return_address(0), block);
    if (call.gave(block, SIZE_MAX))
        resized.write_or(resized_unseen, callers_frame(), Address{block}, size, block);
    return room;
}

/// After an attachment, realloc()'s own call of malloc() gets here too, and must not be sampled in its place.
void* resize_unsampled(void* former, size_t size) {
    const Call call;
    return next_realloc(former, size);
}

void take_over_allocator() noexcept {
    take_over({next_free_sized.takeover(traced_release<next_free_sized, size_t>),
               next_free_aligned_sized.takeover(traced_release<next_free_aligned_sized, size_t, size_t>),
               next_mallocx.takeover(traced_mallocx), next_rallocx.takeover(traced_rallocx),
               next_xallocx.takeover(traced_xallocx),
               next_dallocx.takeover(traced_release<next_dallocx, int>),
               next_sdallocx.takeover(traced_release<next_sdallocx, size_t, int>)});
    // Behind another allocator, a plug-in that binds to libc's keeps that one, and its blocks stay unseen.
    if (!is_allocator_libcs && !furrow_adapter_is_loading_unasked) return;
    take_over({next_malloc.takeover(), next_free.takeover(), next_calloc.takeover(), next_realloc.takeover(),
               next_reallocarray.takeover(), next_memalign.takeover(), next_aligned_alloc.takeover(),
               next_valloc.takeover(), next_pvalloc.takeover(), next_posix_memalign.takeover(),
               next_usable_size.takeover()});
}

size_t page_size() noexcept { return static_cast<size_t>(getpagesize()); }

void warn_of_unseen_allocations() noexcept {
    const auto warn = [](const char* format) {
        char message[512];
        std::snprintf(message, sizeof message, format, program_invocation_short_name);
        furrow_adapter_notify(message);
    };
    const void* expected =
        furrow_adapter_is_loading_unasked ? reinterpret_cast<void*>(next_malloc.find()) : &allocated;
    if (library_of(dlsym(RTLD_DEFAULT, "malloc")) != library_of(expected)) {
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

/// False after dlopen(), and behind a program's own allocator.
bool is_first_in_search() noexcept {
    // A program without position-independent code has addresses of its own for the functions that it points
    // to.
    return library_of(dlsym(RTLD_DEFAULT, "malloc")) == library_of(&allocated) ||
           library_of(dlsym(RTLD_DEFAULT, "valloc")) == library_of(&allocated);
}

uint64_t wanted_sampling_interval() noexcept {
    const char* const text = secure_getenv("FURROW_MEMORY_SAMPLING");
    if (text == nullptr) return 0;
    char* end = nullptr;
    const uint64_t interval = std::strtoull(text, &end, 10);
    if (*end == '\0' && interval <= furrow::shm::longest_sampling_interval) return interval;
    furrow_adapter_notify(
        "FURROW_MEMORY_SAMPLING is ignored: it is not a number of bytes from 0 to 1073741824");
    return 0;
}

[[gnu::constructor]] void load() {
    const furrow::runtime::TracersWork work;
    const furrow::os::ErrnoGuard keep_errno;
    find_allocator();
    prepare_unwinding();
    announce(allocated, zeroed, resized, aligned, posix_aligned, freed, sampled, resized_unseen);
    if (const char* const seed = secure_getenv("FURROW_MEMORY_SEED"))
        sampling_seed = std::strtoull(seed, nullptr, 10);
    furrow_memory_set_sampling(wanted_sampling_interval());
    pthread_atfork(nullptr, nullptr, restart_picking);
    prepare_leak_check(reinterpret_cast<void*>(next_malloc.find()), is_first_in_search());
    warn_of_unseen_allocations();
    take_over_allocator();
}

}  // namespace

void* furrow::preload::traced_malloc(size_t size) noexcept {
    const Allocation call(size);
    void* block = next_malloc(size);
    if (call.gave(block)) allocated(callers_frame(), size, block);
    return block;
}

void* furrow::preload::traced_calloc(size_t count, size_t size) noexcept {
    const Allocation call(product_of(count, size));
    void* block = next_calloc(count, size);
    if (call.gave(block, SIZE_MAX)) zeroed(callers_frame(), count, size, block);
    return block;
}

void* furrow::preload::traced_realloc(void* former, size_t size) noexcept {
    return resize<next_realloc>(former, size, size);
}

void furrow::preload::traced_free(void* block) noexcept { release<next_free>(block); }

bool furrow_helper_is_allocators(const void* function) {
    return library_of(function) == library_of(reinterpret_cast<void*>(next_malloc.find()));
}

void furrow_memory_set_sampling(uint64_t mean_bytes) {
    find_allocator();
    // The samples then go on, and their events tell so.
    if (mean_bytes == 0 && !trace_all_calls()) return;
    if (mean_bytes != 0) {
        heap_map.give_up(furrow::shm::CheckObstacle::sampling);
        // So the trace tells of the sampling even if no block is picked.
        has_allocated.store(true, std::memory_order_relaxed);
    }
    sampled_blocks.clear();
    sampling_interval.store(std::min(mean_bytes, furrow::shm::longest_sampling_interval),
                            std::memory_order_relaxed);
    // LeakSanitizer has to hear of each of the loader's blocks.
    if (mean_bytes != 0 && __lsan_ignore_object == nullptr)
        bypass_tracing({next_malloc.find(), next_free.find(), next_calloc.find(),
                        furrow_adapter_is_loading_unasked ? resize_unsampled : next_realloc.find()});
}

void furrow_helper_note_new(const Frame* caller, size_t alignment, size_t size, const void* block) {
    // An unsampled malloc() leaves no other sign than the bytes that it has counted.
    if (~reinterpret_cast<uintptr_t>(block) == last_allocated || bytes_until_sample != bytes_before_new)
        return;
    if (const Allocation call(size); call.gave(*caller, const_cast<void*>(block), 0))
        alignment == 0 ? allocated(*caller, size, block) : aligned(*caller, alignment, size, block);
}

void furrow_helper_note_delete(const void* caller, const void* block) {
    being_deleted = block;
    const Call call;
    if (!call.releases(block)) return;
    sample_now_and_then();
    freed(caller, block);
}

void furrow_helper_forget_block() {
    last_allocated = UINTPTR_MAX;
    being_deleted = nullptr;
    bytes_before_new = bytes_until_sample;
}

#pragma GCC visibility push(default)
extern "C" {

void* reallocarray(void* former, size_t count, size_t size) noexcept {
    return resize<next_reallocarray>(former, product_of(count, size), count, size);
}

void* memalign(size_t alignment, size_t size) noexcept {
    const Allocation call(size);
    void* block = next_memalign(alignment, size);
    if (call.gave(block)) aligned(callers_frame(), alignment, size, block);
    return block;
}

void* aligned_alloc(size_t alignment, size_t size) noexcept {
    const Allocation call(size);
    void* block = next_aligned_alloc(alignment, size);
    if (call.gave(block)) aligned(callers_frame(), alignment, size, block);
    return block;
}

void* valloc(size_t size) noexcept {
    const Allocation call(size);
    void* block = next_valloc(size);
    if (call.gave(block)) aligned(callers_frame(), page_size(), size, block);
    return block;
}

void* pvalloc(size_t size) noexcept {
    const size_t whole_pages = std::max(furrow::os::round_up(size, page_size()), size);
    const Allocation call(whole_pages);
    void* block = next_pvalloc(size);
    if (call.gave(block)) aligned(callers_frame(), page_size(), block != nullptr ? whole_pages : size, block);
    return block;
}

int posix_memalign(void** block, size_t alignment, size_t size) noexcept {
    const Allocation call(size);
    const int result = next_posix_memalign(block, alignment, size);
    void* const given = result == 0 ? *block : nullptr;
    if (call.gave(given)) posix_aligned(callers_frame(), given, alignment, size, result);
    return result;
}

/// A program that asks may keep pointers in all of the block's room.
size_t malloc_usable_size(void* block) noexcept {
    const Call call;
    const size_t room = next_usable_size(block);
    if (call.is_mapped() && allocator_tells_sizes && heap_map.size_of(block) < room)
        heap_map.add(block, room);
    return room;
}
}
#pragma GCC visibility pop
