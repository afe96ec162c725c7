#pragma once

#include <cstdint>
#include <string_view>

// What the recorder and libfurrow-hooks.so share, to trace code that was not built for it. They are installed
// together, and nothing here is stored. Addresses are those of the traced process.
//
//     area:  | AreaHeader | trampolines | sites, and the other tables | page boundary | events, detours |
//
// The recorder writes an area before anything leads there. The program can only read and run it, apart from
// its last part. It is never unmapped, since a thread may be in it at any time.
namespace furrow::shm::hooks {

inline constexpr uint64_t version = 1;
/// In the session's folder.
inline constexpr char socket_name[] = "hooks";
/// What a trampoline steps over before it calls a hook: the red zone of the ABI.
inline constexpr int red_zone = 128;
inline constexpr unsigned max_operands = 16;
/// In bytes. A longer string is cut.
inline constexpr unsigned longest_string = 256;

/// Where a value is, and what it is. Registers have the numbers that instructions give them.
struct Operand {
    enum Place : uint8_t { constant, in_register, in_high_byte, in_vector, in_memory };
    enum Type : uint8_t { unsigned_integer, signed_integer, real, pointer, string };
    static constexpr uint8_t no_register = 0xFF;
    static constexpr uint8_t stack_pointer = 4;

    /// The constant, or what is added to the registers of an address.
    int64_t number = 0;
    Place place = constant;
    Type type = unsigned_integer;
    uint8_t size = 8;
    uint8_t base = no_register;
    uint8_t index = no_register;
    uint8_t scale = 1;
    /// `number` is an address as linked. The recorder moves it before the program sees it.
    bool is_linked_address = false;
    uint8_t unused = 0;
};

/// An event whose fields are operands.
struct Capture {
    /// Of a furrow_event; 0 for none.
    uint64_t event = 0;
    uint64_t operands = 0;
    uint64_t count = 0;
};

enum class Kind : uint8_t {
    entry,
    /// Before a `ret`. It ends the calls that return there, whichever function they began in.
    exit,
    /// Before a jump to code that may have no exit hooks. Its one operand, if it has one, is the target.
    tail_jump,
    /// After a call that may have ended in such a jump.
    returned,
    /// At the start of a function that is called where an exception has been caught.
    caught,
    /// At the start of longjmp().
    long_jump,
    probe,
    /// In the function that the loader calls for debuggers.
    loader,
    /// No call of the hook, but a jump by way of a Detour.
    detour,
};

/// An attachment puts its helper in front of these at their first instructions. Were their references
/// changed, calls through pointers from before would pass it by, and the pointers would no longer compare
/// equal.
inline constexpr std::string_view detoured_functions[] = {
    "malloc",        "free",    "calloc",  "realloc",        "reallocarray", "memalign",
    "aligned_alloc", "valloc",  "pvalloc", "posix_memalign", "free_sized",   "free_aligned_sized",
    "mallocx",       "rallocx", "xallocx", "dallocx",        "sdallocx"};

/// It lies where the program can write.
struct Detour {
    /// Where calls of the function go. At first that is `continuation`.
    uint64_t target;
    uint64_t function;
    /// Does what the function did.
    uint64_t continuation;
};

enum Mark : uint8_t {
    /// Calls that get here, by a jump or a return, are ended by a hook.
    covered = 1,
    /// The function matches --under or --except.
    under = 2,
    excepted = 4,
    /// A part that the compiler has split off a function of the same name.
    split_part = 8,
    /// In a library that Furrow's own code calls.
    in_runtime = 16,
};

struct Site {
    /// Of the instruction that the hook comes before. The hook's assembly reads this member.
    uint64_t address = 0;
    uint64_t function = 0;
    uint64_t function_size = 0;
    /// Equal for the parts and clones of one function.
    uint32_t name = 0;
    Kind kind = Kind::entry;
    uint8_t marks = 0;
    uint16_t unused = 0;
    Capture arguments = {};
    Capture result = {};
};

struct MarkedAddress {
    uint64_t address;
    uint64_t marks;
};

/// One change of the program's memory. The recorder undoes it from this alone.
struct Change {
    static constexpr unsigned longest = 5;

    uint64_t address = 0;
    /// Where a thread that stands at `address` has to go before that is undone; 0 if it can stay.
    uint64_t destination = 0;
    uint8_t size = 0;
    bool is_code = true;
    uint8_t before[longest] = {};
    uint8_t after[longest] = {};
    uint32_t unused = 0;
};

struct Table {
    uint64_t address = 0;
    uint64_t count = 0;
};

struct AreaHeader {
    /// What the trampolines call.
    uint64_t hook = 0;
    /// Equal for areas that would do the same.
    uint64_t key = 0;
    /// The addresses of the executable or library that it serves.
    uint64_t object_start = 0;
    uint64_t object_end = 0;
    /// Of the part that the program cannot write.
    uint64_t size = 0;
    /// Sorted.
    Table marked = {};
    /// In the order in which they are made.
    Table changes = {};
    /// Pointers to furrow_events.
    Table events = {};
    Table detours = {};
    /// The trampolines' .eh_frame_hdr.
    uint64_t unwind_index = 0;
    /// An ELF file in memory that has their unwind tables, for debuggers.
    Table image = {};
};

struct AreaEntry {
    uint64_t address;
    /// Not 0 while the program's code may lead there.
    uint64_t is_active;
};

struct LoadedObject {
    /// What the loader has added to its addresses.
    uint64_t bias;
    uint64_t first_segment;
    /// No earlier list has had it.
    uint64_t is_new;
};

/// The outermost calls of --under and --except that a thread was in as the recorder attached. The recorder
/// writes this to the thread's storage.
struct RunningCalls {
    struct Call {
        /// Where its return address is, and that; 0 for none.
        uint64_t stack;
        uint64_t call_site;
        uint64_t marks;
    };

    /// They count only with the Guest's.
    uint64_t epoch;
    /// The outer one first.
    Call calls[2];
};

struct OpenCall {
    enum Flag : uint8_t {
        recorded = 1,
        /// Its entry is in the trace.
        written = 2,
        /// It is, or is called by, a function of --except.
        hidden = 4,
        /// It lies on another stack than one of the calls before it.
        displaced = 8,
        instrumented = 16,
    };

    /// Where its return address is. For an instrumented function, that of its call of the hook.
    uint64_t stack;
    uint64_t function;
    uint64_t call_site;
    /// A Site or, for an instrumented function, the place from which it called the hook.
    uint64_t origin;
    /// Only with a shortest duration. On the process's monotonic clock.
    uint64_t begin;
    /// How many recorded calls are open, with this one.
    uint32_t level;
    /// Where its held arguments, or else those of the calls before it, end. In words.
    uint16_t held_end;
    /// How many tail calls have led to it.
    uint8_t jumps;
    uint8_t flags;

    const Site* site() const noexcept {
        return (flags & instrumented) != 0 ? nullptr : reinterpret_cast<const Site*>(origin);
    }
};

/// In a thread's storage. The recorder reads it while the thread runs.
struct OpenCalls {
    /// The outermost comes first.
    OpenCall* calls;
    uint32_t depth;
    /// They are out of date unless this equals the Guest's.
    uint32_t epoch;
};

/// An element of a list that only grows.
struct ThreadEntry {
    ThreadEntry* next;
    const OpenCalls* owner;
    /// Of the latest thread with that storage, which may have ended; 0 if it is not known.
    int32_t id;
};

/// What the recorder reads of the program.
struct Guest {
    uint64_t version;
    uint64_t hook;
    Table areas;
    /// In the order of the loader's list.
    Table objects;
    /// Whether no thread can be in the objects that are new.
    uint64_t are_new_objects_idle;
    /// The process was started with FURROW_HOOKS.
    uint64_t is_preloaded;
    /// Each attachment has its own.
    uint64_t epoch;
    /// From a thread's pointer to its RunningCalls.
    uint64_t running_calls;
    /// Where the address of the first ThreadEntry is.
    uint64_t threads;
};

/// A program connects to the socket and sends the address of its Guest. It then answers each command with one
/// number, until the recorder hangs up. A recorder that has attached calls furrow_hooks_run() instead.
struct Command {
    enum Action : uint64_t {
        /// The shortest duration in nanoseconds, the greatest depth, and whether there is --under.
        set_limits,
        /// Answers with the address of the Guest.
        list_objects,
        /// An address and the sizes of an area's two parts. Answers with 0 or an error number.
        map_area,
        /// The address of an area that is complete. Answers likewise.
        activate_area,
    };

    Action action;
    uint64_t operands[3] = {};
};

}  // namespace furrow::shm::hooks
