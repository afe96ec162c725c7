#include "runtime/redirection.hpp"

#include <link.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include <algorithm>
#include <cstring>
#include <string_view>

#include "os/futex.hpp"
#include "runtime/attachment.hpp"
#include "runtime/for_helpers.hpp"

namespace furrow::runtime {
namespace {

/// Before glibc 2.34 the first has some of the functions, and copies of others. libc's own come last, and so
/// remain the originals.
constexpr const char* parts_of_libc[] = {"libpthread.so.0", "libc.so.6"};

/// An executable or library, as the loader has mapped it.
class LinkedObject {
public:
    explicit LinkedObject(const dl_phdr_info& info) noexcept
        : base_(info.dlpi_addr), segments_(info.dlpi_phdr, info.dlpi_phnum) {
        const auto dynamic = std::ranges::find(segments_, Elf64_Word{PT_DYNAMIC}, &Elf64_Phdr::p_type);
        if (dynamic != segments_.end())
            entries_ = reinterpret_cast<const Elf64_Dyn*>(base_ + dynamic->p_vaddr);
    }

    uintptr_t base() const noexcept { return base_; }

    void* address_of(const Elf64_Sym& symbol) const noexcept {
        return reinterpret_cast<void*>(base_ + symbol.st_value);
    }
    /// Release: a thread that the loader gives a replacement finds the original that it calls.
    void set_address(Elf64_Sym& symbol, const void* address) const noexcept {
        __atomic_store_n(&symbol.st_value, reinterpret_cast<uintptr_t>(address) - base_, __ATOMIC_RELEASE);
    }

    /// 0 if there is no such entry.
    uint64_t number(int64_t tag) const noexcept {
        for (const Elf64_Dyn* entry = entries_; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
            if (entry->d_tag == tag) return entry->d_un.d_val;
        }
        return 0;
    }

    /// The loader has added the base to an address, unless the section is read-only.
    template <typename Item>
    Item* table(int64_t tag) const noexcept {
        const uint64_t address = number(tag);
        return reinterpret_cast<Item*>(address == 0 || address >= base_ ? address : base_ + address);
    }

    const Elf64_Phdr* segment_at(const void* place, Elf64_Word type = PT_LOAD) const noexcept {
        for (const Elf64_Phdr& segment : segments_) {
            if (segment.p_type == type &&
                reinterpret_cast<uintptr_t>(place) - (base_ + segment.p_vaddr) < segment.p_memsz)
                return &segment;
        }
        return nullptr;
    }

    bool is_called(const char* soname) const noexcept {
        const char* names = table<const char>(DT_STRTAB);
        return names != nullptr && number(DT_SONAME) != 0 &&
               std::strcmp(names + number(DT_SONAME), soname) == 0;
    }
    bool is_libc() const noexcept {
        return std::ranges::any_of(parts_of_libc, [&](const char* part) { return is_called(part); });
    }

private:
    uintptr_t base_;
    std::span<const Elf64_Phdr> segments_;
    const Elf64_Dyn* entries_ = nullptr;
};

/// Makes a range of an object writable for as long as it lasts.
class WriteAccess {
public:
    WriteAccess(const LinkedObject& object, void* start, size_t size) noexcept {
        const Elf64_Phdr* segment = object.segment_at(start);
        // A segment that may be written is not read-only yet if another thread is still loading the object.
        is_granted_ =
            segment != nullptr && (segment->p_flags & PF_W) != 0 &&
            (object.segment_at(start, PT_GNU_RELRO) == nullptr || os::probe_for_writing(start) == 0);
        if (is_granted_ || segment == nullptr) return;
        const size_t excess = reinterpret_cast<uintptr_t>(start) % static_cast<size_t>(getpagesize());
        pages_ = {static_cast<std::byte*>(start) - excess, size + excess};
        protection_ = PROT_READ | ((segment->p_flags & PF_X) != 0 ? PROT_EXEC : 0);
        // Sandboxes refuse, or kill for, memory that is both writable and executable.
        bool is_safe = (protection_ & PROT_EXEC) == 0 || prctl(PR_GET_SECCOMP) == 0;
        // Older linkers put the tables before the code in one segment. Pages of tables alone need never run.
        const auto* later_table = object.table<const std::byte>(DT_JMPREL);
        const uintptr_t page_end = (reinterpret_cast<uintptr_t>(start) + size - 1) | (getpagesize() - 1);
        if (!is_safe && segment->p_offset == 0 && object.segment_at(later_table) == segment &&
            page_end < reinterpret_cast<uintptr_t>(later_table)) {
            protection_ = PROT_READ;
            is_safe = true;
        }
        is_granted_ = is_safe && mprotect(pages_.data(), pages_.size(), protection_ | PROT_WRITE) == 0;
    }
    WriteAccess(const WriteAccess&) = delete;
    WriteAccess& operator=(const WriteAccess&) = delete;
    ~WriteAccess() {
        if (is_granted_ && !pages_.empty()) mprotect(pages_.data(), pages_.size(), protection_);
    }

    explicit operator bool() const noexcept { return is_granted_; }

private:
    std::span<std::byte> pages_;
    int protection_ = 0;
    bool is_granted_ = false;
};

/// Calls `visit` with each version of the name, through the table that DT_GNU_HASH gives.
template <typename Visit>
void for_each_symbol(const LinkedObject& object, std::string_view name, Visit visit) noexcept {
    struct Header {
        uint32_t bucket_count, first_symbol, filter_words, filter_shift;
    };
    const auto* header = object.table<const Header>(DT_GNU_HASH);
    if (header == nullptr) return;
    const auto* buckets = reinterpret_cast<const uint32_t*>(header + 1) + size_t{2} * header->filter_words;
    const uint32_t* hashes = buckets + header->bucket_count - header->first_symbol;
    uint32_t hash = 5381;
    for (const char letter : name) hash = hash * 33 + static_cast<unsigned char>(letter);
    // The lowest bit of a stored hash marks the end of its bucket.
    for (uint32_t index = buckets[hash % header->bucket_count]; index != 0; ++index) {
        if ((hashes[index] | 1U) == (hash | 1U)) {
            Elf64_Sym& symbol = object.table<Elf64_Sym>(DT_SYMTAB)[index];
            if (name == object.table<const char>(DT_STRTAB) + symbol.st_name &&
                ELF64_ST_TYPE(symbol.st_info) == STT_FUNC)
                visit(symbol);
        }
        if ((hashes[index] & 1U) != 0) break;
    }
}

/// Returns whether it has any of them.
bool redirect_symbols(const LinkedObject& libc, std::span<const Redirection> redirections) noexcept {
    Elf64_Sym* const first = libc.table<Elf64_Sym>(DT_SYMTAB);
    Elf64_Sym* last = first;
    for (const Redirection& each : redirections) {
        for_each_symbol(libc, each.name, [&](Elf64_Sym& symbol) {
            *each.original = libc.address_of(symbol);
            last = std::max(last, &symbol);
        });
    }
    if (last == first) return false;
    const WriteAccess access(libc, first, static_cast<size_t>(last + 1 - first) * sizeof *first);
    for (const Redirection& each : access ? redirections : redirections.first(0)) {
        for_each_symbol(libc, each.name,
                        [&](Elf64_Sym& symbol) { libc.set_address(symbol, each.replacement); });
    }
    return true;
}

bool holds_address_of_symbol(const Elf64_Rela& relocation) noexcept {
    const auto type = ELF64_R_TYPE(relocation.r_info);
#if defined(__x86_64__)
    const bool is_address = type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_X86_64_64;
#else
    const bool is_address =
        type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT || type == R_AARCH64_ABS64;
#endif
    return is_address && relocation.r_offset % sizeof(void*) == 0;
}

void redirect_references(const LinkedObject& object, std::span<const Redirection> redirections) noexcept {
    // Most addresses are outside of this range, and then take no search.
    uintptr_t lowest = UINTPTR_MAX;
    uintptr_t highest = 0;
    for (const Redirection& each : redirections) {
        if (*each.original == nullptr) continue;
        lowest = std::min(lowest, reinterpret_cast<uintptr_t>(*each.original));
        highest = std::max(highest, reinterpret_cast<uintptr_t>(*each.original));
    }
    const auto redirect = [&](int64_t table, int64_t size, uint64_t skipped) {
        const Elf64_Rela* relocations = object.table<const Elf64_Rela>(table);
        for (uint64_t index = skipped, count = object.number(size) / sizeof *relocations; index < count;
             ++index) {
            if (!holds_address_of_symbol(relocations[index])) continue;
            auto* slot = reinterpret_cast<void**>(object.base() + relocations[index].r_offset);
            // Relaxed, and release as in set_address(): another thread may be calling through it, or binding
            // it.
            void* const target = __atomic_load_n(slot, __ATOMIC_RELAXED);
            if (reinterpret_cast<uintptr_t>(target) < lowest || reinterpret_cast<uintptr_t>(target) > highest)
                continue;
            const auto found =
                std::ranges::find(redirections, target, [](auto& each) { return *each.original; });
            if (found == redirections.end()) continue;
            if (const WriteAccess access(object, slot, sizeof *slot); access)
                __atomic_store_n(slot, found->replacement, __ATOMIC_RELEASE);
        }
    };
    redirect(DT_JMPREL, DT_PLTRELSZ, 0);
    // The relative ones, which are most, come first and name no symbol.
    redirect(DT_RELA, DT_RELASZ, object.number(DT_RELACOUNT));
}

template <typename Visit>
void for_each_linked_object(Visit visit) noexcept {
    const auto each = [](dl_phdr_info* info, size_t /*size*/, void* data) {
        (*static_cast<Visit*>(data))(LinkedObject(*info));
        return 0;
    };
    dl_iterate_phdr(each, &visit);
}

/// Changes the symbols of `library` that lead to an original. All stay as they are if its table is out of
/// reach.
void take_over_symbols(const LinkedObject& library, std::span<const Redirection> redirections) noexcept {
    const auto for_each_match = [&](auto visit) {
        for (const Redirection& each : redirections) {
            if (library.segment_at(*each.original) == nullptr &&
                library.segment_at(each.replacement) == nullptr)
                continue;
            for_each_symbol(library, each.name, [&](Elf64_Sym& symbol) {
                if (library.address_of(symbol) == *each.original) visit(symbol, each.replacement);
            });
        }
    };
    Elf64_Sym* last = nullptr;
    for_each_match([&](Elf64_Sym& symbol, void* /*replacement*/) { last = std::max(last, &symbol); });
    if (last == nullptr) return;
    Elf64_Sym* const first = library.table<Elf64_Sym>(DT_SYMTAB);
    if (const WriteAccess access(library, first, static_cast<size_t>(last + 1 - first) * sizeof *first);
        access)
        for_each_match(
            [&](Elf64_Sym& symbol, void* replacement) { library.set_address(symbol, replacement); });
}

}  // namespace

void redirect_libc(std::span<const Redirection> redirections) noexcept {
    if (keep_for_static_program != nullptr) keep_for_static_program(redirections);
    for (const char* part : parts_of_libc) {
        bool has_any = false;
        for_each_linked_object([&](const LinkedObject& object) {
            if (object.is_called(part)) has_any |= redirect_symbols(object, redirections);
        });
        if (!has_any) continue;
        for_each_linked_object([&](const LinkedObject& object) {
            if (!object.is_libc() &&
                object.segment_at(reinterpret_cast<const void*>(&redirect_libc)) == nullptr)
                redirect_references(object, redirections);
        });
    }
}

void rebind(std::span<const Redirection> redirections, const void* helper) noexcept {
    const auto is_spared = [&](const LinkedObject& object) {
        return object.segment_at(helper) != nullptr ||
               object.segment_at(reinterpret_cast<const void*>(&rebind)) != nullptr;
    };
    // The symbols first, since the loader may be binding a reference meanwhile.
    for (const auto change : {take_over_symbols, redirect_references}) {
        for_each_linked_object([&](const LinkedObject& object) {
            if (!is_spared(object)) change(object, redirections);
        });
    }
}

bool are_in_same_object(const void* first, const void* second) noexcept {
    bool are_together = false;
    for_each_linked_object([&](const LinkedObject& object) {
        are_together =
            are_together || (object.segment_at(first) != nullptr && object.segment_at(second) != nullptr);
    });
    return are_together;
}

}  // namespace furrow::runtime

void furrow_adapter_take_over(const void* helper, const furrow_takeover* list, size_t count) {
    using namespace furrow::runtime;
    constexpr size_t most = furrow_longest_takeover;
    void* originals[most]{};
    Redirection exported[most]{};
    Redirection hidden[most]{};
    size_t exported_count = 0;
    size_t hidden_count = 0;
    for_each_linked_object([&](const LinkedObject& object) {
        if (object.segment_at(helper) == nullptr) return;
        for (size_t index = 0; index < std::min(count, most); ++index) {
            const auto [name, original, replacement, next] = list[index];
            originals[index] = original;
            if (original == nullptr) continue;
            if (replacement != nullptr) hidden[hidden_count++] = {name, replacement, &originals[index]};
            // By the table, since the name may lead to the program's own function.
            for_each_symbol(object, replacement == nullptr ? name : "", [&](const Elf64_Sym& symbol) {
                exported[exported_count++] = {list[index].name, object.address_of(symbol), &originals[index]};
            });
        }
    });
    if (furrow_adapter_is_loading_unasked) {
        note_takeovers(helper, {exported, exported_count}, {list, count});
        return note_takeovers(helper, {hidden, hidden_count}, {list, count});
    }
    for_each_linked_object([&](const LinkedObject& object) {
        if (object.is_libc()) take_over_symbols(object, {exported, exported_count});
        if (hidden_count == 0 || object.segment_at(helper) != nullptr) return;
        take_over_symbols(object, {hidden, hidden_count});
        if (std::none_of(hidden, hidden + hidden_count, [&](const Redirection& each) {
                return object.segment_at(*each.original) != nullptr;
            }))
            redirect_references(object, {hidden, hidden_count});
    });
}
