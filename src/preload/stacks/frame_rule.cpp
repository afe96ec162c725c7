// libunwind steps once through an imaginary frame, whose registers and stack hold symbols rather than
// numbers. What it makes of them is the rule. It so never touches the program's stack.
//
// Its own unw_backtrace() would be shorter, but is slower, trusts what it has cached of a library that is
// gone, and checks addresses by writing to a pipe among the program's descriptors.

#include "preload/stacks/frame_rule.hpp"

#include <libunwind.h>
#include <link.h>

#include <cerrno>
#include <cstring>

#include "preload/next.hpp"
#include "runtime/for_helpers.hpp"

#define FURROW_QUOTED(name) #name
#define FURROW_SYMBOL_OF(name) FURROW_QUOTED(name)

namespace furrow::preload {
namespace {

#if defined(__x86_64__)
constexpr unw_regnum_t frame_pointer_register = UNW_X86_64_RBP;
#else
constexpr unw_regnum_t frame_pointer_register = UNW_AARCH64_X29;
#endif

struct Library {
    decltype(&unw_init_remote) start;
    decltype(&unw_step) step;
    decltype(&unw_get_reg) read_register;
    int (*search_table)(unw_addr_space_t, unw_word_t, unw_dyn_info_t*, unw_proc_info_t*, int, void*);
    unw_addr_space_t space;
};
constinit Library library{};
constinit Next<int(int*, int)> next_pipe2{"pipe2"};

/// An unknown number plus an offset, in a word that is no address.
struct Symbolic {
    enum : uint64_t { other_register, stack_pointer, frame_pointer, first_load };
    static constexpr uint64_t mark = uint64_t{1} << 54U;
    static constexpr int64_t zero = int64_t{1} << 39U;

    uint64_t symbol = other_register;
    int64_t offset = 0;

    static Symbolic of(uint64_t word) noexcept {
        if (word < mark || word >= 2 * mark) return {};
        return {(word - mark) >> 40U, static_cast<int64_t>(word & (2 * zero - 1)) - zero};
    }
    uint64_t word() const noexcept { return mark + (symbol << 40U) + zero + offset; }
    bool is_register() const noexcept { return symbol == stack_pointer || symbol == frame_pointer; }
};

struct Experiment {
    uint64_t address;
    bool has_tables = false;
    size_t load_count = 0;
    Symbolic loaded_from[32] = {};

    /// Where the word was read, if it is one as it was read.
    Symbolic place_of(Symbolic value) const noexcept {
        const uint64_t index = value.symbol - Symbolic::first_load;
        return index < load_count && value.offset == 0 ? loaded_from[index] : Symbolic{};
    }
};

int find_tables(unw_addr_space_t space, unw_word_t address, unw_proc_info_t* found, int wants_all,
                void* data) noexcept {
    // The start of .eh_frame_hdr, as all linkers write it.
    struct Index {
        uint8_t version, frames_encoding, count_encoding, table_encoding;
        int32_t frames;
        uint32_t count;
    } index{};
    // Not UNW_ENOINFO, at which libunwind would start to guess.
    constexpr int none = -UNW_EINVAL;
    // It takes none of the loader's locks, which a forked child may find held for ever.
    dl_find_object object{};
    if (_dl_find_object(reinterpret_cast<void*>(address), &object) != 0 || object.dlfo_eh_frame == nullptr)
        return none;
    std::memcpy(&index, object.dlfo_eh_frame, sizeof index);
    if (index.version != 1 || (index.frames_encoding & 0x7U) != 0x3 || index.count_encoding != 0x03 ||
        index.table_encoding != 0x3B)
        return none;
    unw_dyn_info_t table{};
    table.format = UNW_INFO_FORMAT_REMOTE_TABLE;
    table.start_ip = address;
    table.end_ip = address + 1;
    table.u.rti.segbase = reinterpret_cast<uintptr_t>(object.dlfo_eh_frame);
    table.u.rti.table_data = table.u.rti.segbase + sizeof index;
    table.u.rti.table_len = index.count;
    if (library.search_table(space, address, &table, found, wants_all, data) < 0) return none;
    static_cast<Experiment*>(data)->has_tables = true;
    return 0;
}

int read_memory(unw_addr_space_t /*space*/, unw_word_t address, unw_word_t* value, int writes,
                void* data) noexcept {
    auto& experiment = *static_cast<Experiment*>(data);
    if (writes != 0 || experiment.load_count == std::size(experiment.loaded_from)) return -UNW_EINVAL;
    if (address >= Symbolic::mark) {
        experiment.loaded_from[experiment.load_count] = Symbolic::of(address);
        *value = Symbolic{Symbolic::first_load + experiment.load_count++}.word();
        return 0;
    }
    // The tables themselves.
    if (dl_find_object object{}; _dl_find_object(reinterpret_cast<void*>(address), &object) != 0)
        return -UNW_EINVAL;
    std::memcpy(value, reinterpret_cast<const void*>(address), sizeof *value);
    return 0;
}

int read_register(unw_addr_space_t /*space*/, unw_regnum_t number, unw_word_t* value, int /*writes*/,
                  void* data) noexcept {
    const Symbolic symbolic{number == UNW_REG_SP               ? Symbolic::stack_pointer
                            : number == frame_pointer_register ? Symbolic::frame_pointer
                                                               : Symbolic::other_register};
    *value = number == UNW_REG_IP ? static_cast<Experiment*>(data)->address : symbolic.word();
    return 0;
}

FrameRule rule_from(const Experiment& experiment, Symbolic stack, Symbolic address, Symbolic frame) noexcept {
    const Symbolic origin = stack.is_register() ? stack : experiment.place_of(stack);
    const Symbolic return_place = experiment.place_of(address);
    const Symbolic frame_place = experiment.place_of(frame);
    const FrameRule::Kind kind = stack.is_register()                    ? FrameRule::direct
                                 : return_place.symbol == origin.symbol ? FrameRule::signal
                                                                        : FrameRule::realigned;
    const Symbolic anchor = kind == FrameRule::realigned ? stack : origin;
    const int64_t return_offset = return_place.offset - anchor.offset;
    std::optional<int64_t> frame_offset;
    if (frame_place.symbol == origin.symbol) frame_offset = frame_place.offset - origin.offset;
    const FrameRule rule(kind, origin.symbol == Symbolic::frame_pointer, origin.offset, return_offset,
                         frame_offset);
    const bool fits = origin.is_register() && return_place.symbol == anchor.symbol &&
                      rule.origin_offset() == origin.offset && rule.return_offset() == return_offset &&
                      rule.frame_offset() == frame_offset.value_or(0);
    return fits ? rule : FrameRule();
}

template <typename Function>
bool find(void* handle, const char* name, Function& function) noexcept {
    return (function = reinterpret_cast<Function>(dlsym(handle, name))) != nullptr;
}

}  // namespace

// Opened rather than linked: in the global scope it would take over the program's exceptions and backtrace().
const char* load_unwinder() noexcept {
    find_all(next_pipe2);
    void* handle = dlopen("libunwind-" FURROW_SYMBOL_OF(UNW_TARGET) ".so.8", RTLD_NOW | RTLD_LOCAL);
    decltype(&unw_create_addr_space) create_space = nullptr;
    decltype(&unw_set_caching_policy) set_caching = nullptr;
    if (handle == nullptr || !find(handle, FURROW_SYMBOL_OF(unw_create_addr_space), create_space) ||
        !find(handle, FURROW_SYMBOL_OF(unw_set_caching_policy), set_caching) ||
        !find(handle, FURROW_SYMBOL_OF(unw_init_remote), library.start) ||
        !find(handle, FURROW_SYMBOL_OF(unw_step), library.step) ||
        !find(handle, FURROW_SYMBOL_OF(unw_get_reg), library.read_register) ||
        !find(handle, FURROW_SYMBOL_OF(UNW_OBJ(dwarf_search_unwind_table)), library.search_table))
        return dlerror();
    unw_accessors_t accessors{};
    accessors.find_proc_info = find_tables;
    accessors.put_unwind_info = [](unw_addr_space_t, unw_proc_info_t*, void*) {};
    accessors.get_dyn_info_list_addr = [](unw_addr_space_t, unw_word_t*, void*) { return -int{UNW_ENOINFO}; };
    accessors.access_mem = read_memory;
    accessors.access_reg = read_register;
    unw_addr_space_t space = create_space(&accessors, 0);
    if (space == nullptr) return "no memory";
    set_caching(space, UNW_CACHE_NONE);
    library.space = space;
    return nullptr;
}

FrameRule learn_rule(uint64_t return_address) noexcept {
    if (library.space == nullptr) return {};
    // Within the call, which may be a function's last instruction.
    Experiment experiment{return_address - 1};
    unw_cursor_t cursor;
    if (library.start(&cursor, library.space, &experiment) < 0) return {};
    const int outcome = library.step(&cursor);
    if (!experiment.has_tables) return {FrameRule::guessed, true, 16, -8, -16};
    if (outcome <= 0) return {};
    const auto value_of = [&cursor](unw_regnum_t number) {
        unw_word_t word = 0;
        return library.read_register(&cursor, number, &word) < 0 ? Symbolic{} : Symbolic::of(word);
    };
    return rule_from(experiment, value_of(UNW_REG_SP), value_of(UNW_REG_IP),
                     value_of(frame_pointer_register));
}

}  // namespace furrow::preload

/// libunwind asks for its pipe when it starts, although nothing above uses it.
extern "C" FURROW_VISIBLE int pipe2(int* ends, int flags) noexcept {
    if (!furrow_adapter_is_at_work) return furrow::preload::next_pipe2(ends, flags);
    errno = EMFILE;
    return -1;
}
