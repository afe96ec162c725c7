#include "preload/memory/entry_points.hpp"

#include "preload/leaks/process_status.hpp"
#include "preload/memory/byte_sampler.hpp"
#include "preload/memory/own_memory.hpp"

namespace furrow::preload {

/// Where a call goes that is not sampled. Relaxed: either function is right for a call that meets a change.
struct Routes {
    std::atomic<void* (*)(size_t)> malloc{traced_malloc};
    std::atomic<void (*)(void*)> free{traced_free};
    std::atomic<void* (*)(size_t, size_t)> calloc{traced_calloc};
    std::atomic<void* (*)(void*, size_t)> realloc{traced_realloc};

    void set(const AllocatorFunctions& to) noexcept {
        free.store(to.free, std::memory_order_relaxed);
        malloc.store(to.malloc, std::memory_order_relaxed);
        calloc.store(to.calloc, std::memory_order_relaxed);
        realloc.store(to.realloc, std::memory_order_relaxed);
    }
};

[[gnu::used, gnu::visibility("hidden")]] constinit Routes routes asm("furrow_routes");

#if defined(__x86_64__)

// An untaken branch and then a jump through `routes` cost a program that does little but allocate 5% of its
// time. One conditional jump straight into the allocator costs half of that. So each entry point has such a
// jump, which leads to the one through `routes` until aim_jumps() rewrites its distance.
//
// The two tests are those of passes_unsampled() and SampledBlocks::may_have().
asm(R"(
    .macro furrow_entry name
        .p2align 6
        .globl \name
        .type \name, @function
    \name:
        .cfi_startproc
)"
#if defined(__CET__)
    "endbr64"
#endif
    R"(
    .endm

    .macro furrow_test_block
        mov %edi, %eax
        shl $5, %eax
        shr $12, %eax
        lea furrow_sampled_blocks(%rip), %rdx
        cmpb $0, (%rdx, %rax)
    .endm

    .macro furrow_count instruction, size
        mov furrow_bytes_until_sample@gottpoff(%rip), %rax
        stc
        \instruction \size, %fs:(%rax)
    .endm

    .macro furrow_jump_if opcode, name
        .byte 0x0F, \opcode
        .globl furrow_\name\()_jump
        .hidden furrow_\name\()_jump
    furrow_\name\()_jump:
        .long furrow_\name\()_route - . - 4
    .endm

    .macro furrow_exit name, offset
        jmp furrow_traced_\name
        .globl furrow_\name\()_route
        .hidden furrow_\name\()_route
    furrow_\name\()_route:
        jmp *furrow_routes + \offset(%rip)
        .cfi_endproc
        .size \name, . - \name
    .endm

    .set .Lno_carry, 0x83
    .set .Lzero, 0x84
    .pushsection .text
    .p2align 8

    furrow_entry malloc
        furrow_count sbb, %rdi
        furrow_jump_if .Lno_carry, malloc
        furrow_count adc, %rdi
    furrow_exit malloc, 0

    furrow_entry free
        furrow_test_block
        furrow_jump_if .Lzero, free
    furrow_exit free, 8

    furrow_entry calloc
        mov %rdi, %rdx
        imul %rsi, %rdx
        furrow_count sbb, %rdx
        furrow_jump_if .Lno_carry, calloc
        furrow_count adc, %rdx
    furrow_exit calloc, 16

    furrow_entry realloc
        furrow_test_block
        jne furrow_traced_realloc
        furrow_count sbb, %rsi
        furrow_jump_if .Lno_carry, realloc
        furrow_count adc, %rsi
    furrow_exit realloc, 24

    .popsection
)");
static_assert(SampledBlocks::granule_bits == 7 && SampledBlocks::granule_count == 1U << 20U);

#pragma GCC visibility push(hidden)
extern "C" {
extern char furrow_malloc_jump[], furrow_free_jump[], furrow_calloc_jump[], furrow_realloc_jump[];
extern char furrow_malloc_route[], furrow_free_route[], furrow_calloc_route[], furrow_realloc_route[];
}
#pragma GCC visibility pop

namespace {

constinit bool are_jumps_direct = false;

/// Without an `allocator` they lead through `routes`, as does any that cannot reach it. Returns false if the
/// code may not be written.
bool aim_jumps(const AllocatorFunctions* allocator) noexcept {
    if (!sandbox_allows(os::Calls::rewriting_code) || has_inherited_stricter_filter()) return false;
    // The entry points are within one page. It stays executable, since other threads may be in it.
    const uintptr_t page = reinterpret_cast<uintptr_t>(furrow_malloc_jump) / 4096 * 4096;
    if (kernel_call(SYS_mprotect, page, 4096, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) return false;
    const auto aim = [&](char* jump, const char* route, auto function) {
        const intptr_t end = reinterpret_cast<intptr_t>(jump) + 4;
        intptr_t distance =
            allocator != nullptr ? reinterpret_cast<intptr_t>(allocator->*function) - end : INTPTR_MAX;
        if (distance != static_cast<int32_t>(distance)) distance = reinterpret_cast<intptr_t>(route) - end;
        // One store within a cache line, so that a thread sees the former distance or the new one.
        asm volatile("movl %1, (%0)" : : "r"(jump), "r"(static_cast<int32_t>(distance)) : "memory");
    };
    aim(furrow_free_jump, furrow_free_route, &AllocatorFunctions::free);
    aim(furrow_malloc_jump, furrow_malloc_route, &AllocatorFunctions::malloc);
    aim(furrow_calloc_jump, furrow_calloc_route, &AllocatorFunctions::calloc);
    aim(furrow_realloc_jump, furrow_realloc_route, &AllocatorFunctions::realloc);
    kernel_call(SYS_mprotect, page, 4096, PROT_READ | PROT_EXEC);
    are_jumps_direct = allocator != nullptr;
    return true;
}

}  // namespace

#else

namespace {

constexpr bool are_jumps_direct = false;
bool aim_jumps(const AllocatorFunctions* /*allocator*/) noexcept { return false; }

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void* malloc(size_t size) noexcept {
    if (!passes_unsampled(size)) [[unlikely]]
        return traced_malloc(size);
    return routes.malloc.load(std::memory_order_relaxed)(size);
}

void free(void* block) noexcept {
    if (sampled_blocks.may_have(block)) [[unlikely]]
        return traced_free(block);
    routes.free.load(std::memory_order_relaxed)(block);
}

void* calloc(size_t count, size_t size) noexcept {
    if (!passes_unsampled(count * size)) [[unlikely]]
        return traced_calloc(count, size);
    return routes.calloc.load(std::memory_order_relaxed)(count, size);
}

void* realloc(void* former, size_t size) noexcept {
    if (sampled_blocks.may_have(former) || !passes_unsampled(size)) [[unlikely]]
        return traced_realloc(former, size);
    return routes.realloc.load(std::memory_order_relaxed)(former, size);
}
}
#pragma GCC visibility pop

#endif

void bypass_tracing(const AllocatorFunctions& allocator) noexcept {
    routes.set(allocator);
    if (!are_jumps_direct) aim_jumps(&allocator);
}

bool trace_all_calls() noexcept {
    if (are_jumps_direct && !aim_jumps(nullptr)) return false;
    routes.set({traced_malloc, traced_free, traced_calloc, traced_realloc});
    return true;
}

}  // namespace furrow::preload
