#pragma once

#include <pthread.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

// Every byte that traced programs share with the tools. docs/architecture.md explains the protocols.
//
//     RUN/doorbell                 rung when a session changes
//     RUN/sessions/NAME            a SESSION, or a link to one
//     RUN/sessions/.trigger-NAME   the SESSION that records the matches of a trigger
//     SESSION/control/config       what to record; never changed, only replaced by rename
//     SESSION/control/maps         what to count, if the session has map channels; replaced likewise
//     SESSION/status               one page that the collector writes and the programs read
//     SESSION/buffers/SET.registry the descriptions of events; programs append to it
//     SESSION/buffers/SET.kept     copies of the events that say what is loaded where; programs append to it
//     SESSION/buffers/SET.N        the lanes of channel N
//     SESSION/buffers/SET.N.map    the counters of map channel N
//
// A SET is the buffers of one user, or of one process. Numbers are little-endian. Nothing shared holds a
// pointer.
namespace furrow::shm {

/// Changes with any of the layouts below. `furrow recover` has to go on reading the buffers of earlier ones.
inline constexpr uint32_t layout_version = 1;

enum class Magic : uint32_t {
    config = 0x43575246,      // "FRWC"
    status = 0x53575246,      // "FRWS"
    registry = 0x45575246,    // "FRWE"
    rings = 0x52575246,       // "FRWR"
    clock = 0x54575246,       // "FRWT"
    progress = 0x50575246,    // "FRWP"
    doorbell = 0x44575246,    // "FRWD"
    checkpoint = 0x4C575246,  // "FRWL"
    message = 0x4D575246,     // "FRWM"
    maps = 0x41575246,        // "FRWA"
    counters = 0x4E575246,    // "FRWN"
};

struct FileHeader {
    Magic magic;
    uint32_t version = layout_version;

    bool operator==(const FileHeader&) const = default;
    bool is(Magic expected) const noexcept { return magic == expected && version == layout_version; }
};

// ---- What is the same in all versions, so that each can tell its user of the others
//
// Programs find sessions in RUN/sessions, and in the folders that FURROW_SESSION lists. SESSION/status starts
// with a FileHeader. A program that finds another version there joins nothing, and creates the empty file
//
//     SESSION/buffers/LAYOUT,RELEASE,PROGRAM.foreign        such as "2,0.3.1,server.foreign"
//
// from its library's identity and its own name. Tools leave the sessions of other versions alone. All
// versions share the doorbell, so every program hears of every session.

inline constexpr char foreign_suffix[] = ".foreign";

/// libfurrow.so exports it as `furrow_identity`. The marker finds it in the library's file.
struct LibraryIdentity {
    std::array<char, 16> marker;
    uint32_t layout;
    char release[28];
};
inline constexpr auto identity_marker = std::to_array("\177Furrow library");
static_assert(sizeof(LibraryIdentity) == 48);

// On the doorbell, a program holds a read lock on one byte, far past the file's end, which tells who it is
// and up to which generation it has applied the sessions. The kernel drops the lock when the program ends.

struct Doorbell {
    /// Not the layout version. A doorbell with another number is neither rung nor replaced.
    FileHeader file{Magic::doorbell, 1};
    /// A futex, to which each ring adds 1.
    uint32_t generation = 0;
};
inline constexpr unsigned process_id_bits = 24;
constexpr int64_t doorbell_byte(uint32_t generation, uint32_t process) noexcept {
    return int64_t{generation} << process_id_bits | process;
}

// ---- Blobs: the config, and each record of the registry
//
//     | BlobHeader | root structure | arrays and texts, which Slices locate |

struct BlobHeader {
    FileHeader file;
    uint64_t checksum;  // of the bytes from `size` on
    uint32_t size;      // of the whole blob
    uint32_t kind;
};
static_assert(sizeof(BlobHeader) == 24);

/// `count` items from `offset`, in bytes from the start of the blob.
template <typename Item>
struct Slice {
    uint32_t offset = 0;
    uint32_t count = 0;
};
using Text = Slice<char>;

// ---- config

inline constexpr uint32_t largest_config = 16U << 20U;

enum class Clock : uint32_t { counter, monotonic, plug_in };

enum class ContextKind : uint32_t {
    // The same for all of a thread's events.
    vpid,
    vtid,
    procname,
    pthread_id,
    vuid,
    veuid,
    vsuid,
    vgid,
    vegid,
    vsgid,
    cgroup_ns,
    ipc_ns,
    mnt_ns,
    net_ns,
    pid_ns,
    time_ns,
    user_ns,
    uts_ns,
    // Read for each event.
    ip,
    cpu_id,
    counter,
    application
};

struct ContextConfig {
    ContextKind kind;
    uint32_t counter_type;  // of perf_event_attr, like the next
    uint64_t counter_config;
    Text name;  // as users type it: "vpid", "perf:thread:faults", "$app.shop:user"
};
static_assert(sizeof(ContextConfig) == 24);
inline constexpr size_t max_application_contexts = 16;
inline constexpr size_t max_counters = 8;

/// An application's context is one of these bytes, then the number, or a string. The numbers are LTTng's.
enum class ValueTag : uint8_t {
    none,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
    real32,
    real64,
    string
};

struct RuleConfig {
    Text pattern;
    Slice<Text> exclusions;
    Text filter;          // a filter::Program; empty for none
    int32_t most_severe;  // the range of log levels, both ends included
    int32_t least_severe;
    uint32_t enabled;
};

inline constexpr uint64_t wait_forever = UINT64_MAX;

/// All events go to the first spare lane that is free.
inline constexpr uint8_t per_channel_flag = 1;
/// Only programs with LTTNG_UST_ALLOW_BLOCKING wait for room.
inline constexpr uint8_t consent_flag = 2;
/// A state dump that no rule wants when it is due is skipped, as in LTTng. Otherwise it waits for a rule.
inline constexpr uint8_t punctual_dump_flag = 4;
/// Its session records addresses, so snapshots and chunks repeat what is loaded where.
inline constexpr uint8_t addresses_flag = 8;

/// A session only ever gains channels, and a channel's sizes and contexts are fixed once it is `sealed`.
struct ChannelConfig {
    Text name;
    Slice<ContextConfig> contexts;
    Slice<RuleConfig> rules;
    uint64_t blocking_timeout;  // nanoseconds that a writer waits for room, or wait_forever
    uint64_t file_size;         // at which a stream goes on in a new file; 0 for never
    uint64_t file_count;        // after which it reuses the oldest; 0 for never
    uint32_t lane_size;         // a power of two
    uint32_t wake_size;         // unread bytes from which writers wake the collector; 0 for never
    uint32_t packet_size;       // at which the collector ends a packet
    uint8_t overwrite;
    uint8_t enabled;
    uint8_t sealed;
    uint8_t flags;
};
static_assert(sizeof(ChannelConfig) == 64);

/// Which values of one attribute a process may have, to be recorded.
struct TrackerConfig {
    uint32_t allows_all;
    Slice<uint32_t> allowed;
};
enum class Attribute : uint32_t { process, user, group };
inline constexpr size_t attribute_count = 3;

enum class Scheme : uint32_t {
    per_user,
    per_process,
    inquiry  // nothing is recorded: each process only describes itself and the events that it has
};

struct SessionConfig {
    uint64_t identity;  // random: tells a session from an earlier one of the same name
    Clock clock;
    Scheme scheme;
    uint32_t cpu_lanes;
    uint32_t spare_lanes;
    Slice<ChannelConfig> channels;
    TrackerConfig trackers[attribute_count];
    Text source;          // for the tools: the definition that all this was compiled from
    uint32_t is_trigger;  // then each event wakes the collector, after the sessions have got it
};
static_assert(sizeof(SessionConfig) == 80);

// ---- maps

inline constexpr uint32_t max_map_keys = 1U << 20U;
/// In bytes, with the null byte. Longer keys are cut.
inline constexpr size_t map_key_size = 256;

struct MapConfig {
    uint32_t max_keys;
    Scheme scheme;
    uint32_t counts_each_rule;  // otherwise an event adds 1 to a key, however many rules lead there
};

struct CountConfig {
    RuleConfig rule;
    Text key;  // with {event_name} and {provider_name} for those, and {{ and }} for braces
    uint32_t map;
};

struct MapsConfig {
    Slice<MapConfig> maps;
    Slice<CountConfig> counts;
};

// A file of counters. It is sparse, and map_file.hpp has the offsets.
//
//     | CountersHeader | a 64-bit checksum for each key | each key's text | CPU 0's counters | CPU 1's | ...
//
// A key takes the first slot from its checksum on that has that checksum, or 0. Each CPU has one counter more
// than there are slots, for the keys that found none.

struct CountersHeader {
    FileHeader file;
    char process_name[16];  // of the last process that opened it
};

// ---- status

struct Status {
    FileHeader file;
    /// Whether the session is started. While 0, writers get no more room, which stops even programs that do
    /// not hear the doorbell.
    std::atomic<uint32_t> recording;
    /// Programs dump their state once for each value.
    std::atomic<uint32_t> dump_serial;
    std::atomic<int32_t> collector_pid;
    /// The futex on which the collector sleeps; 1 while it does.
    std::atomic<uint32_t> collector_sleeps;
    /// Robust, and held by the collector. Programs only read its futex word, which the kernel marks when the
    /// holder dies: that needs no descriptor and works across PID namespaces.
    /// Its size differs between architectures, so it has room for any.
    union {
        pthread_mutex_t collector_lives;
        std::byte space[64];
    };
};
static_assert(sizeof(Status) == 88);

// ---- registry
//
// Blobs, back to back. An event's id is the offset of its blob, so that damage to one renumbers no other.

inline constexpr uint32_t largest_registry = 256U << 20U;
inline constexpr uint32_t largest_description = 4U << 20U;
inline constexpr uint32_t no_event_id = UINT32_MAX;

enum class EntryKind : uint32_t {
    event,    // the root is an EventEntry
    notice,   // the root is a Text: a problem that a program met, for the user
    process,  // the root is a ProcessEntry; the first entry of a process's own set
    record,   // the root is a RecordEntry; only in SET.kept, which is otherwise like a registry
};

struct ProcessEntry {
    Text name;
    Text command;
    int64_t id;
    int64_t since;  // seconds from the epoch
};

struct RecordEntry {
    Text record;  // as on a spare lane, with the padding
    uint32_t channel;
    int32_t process;
    uint32_t pid_namespace;
};
/// An entry with this channel has only a header, whose id is the process that has forked the entry's.
inline constexpr uint32_t heir_channel = UINT32_MAX;
/// Programs add nothing to a SET.kept of this size.
inline constexpr uint32_t max_retained_size = 16U << 20U;

struct LabelEntry {
    Text text;
    uint64_t first;
    uint64_t last;
};

/// The numbers mean what they do in furrow_field.
struct FieldEntry {
    Text name;
    Slice<LabelEntry> labels;
    uint8_t shape;
    uint8_t number_size;
    uint16_t flags;
    uint32_t length;
};
static_assert(sizeof(FieldEntry) == 24);

struct EventEntry {
    Text name;
    Text uri;
    Slice<FieldEntry> fields;
    int32_t level;
};
static_assert(sizeof(EventEntry) == 28);

// ---- rings
//
//     | RingsHeader, a `used` byte per lane | lane 0 | lane 1 | ...      the CPUs' lanes, then the spare ones
//     lane:  | Lane, one page | data, `lane_size` bytes | slack |       each starts at a multiple of 64 KiB
//
// The file is sparse. A lane's pages are committed as writers first reach them.

/// A place in a lane: all the bytes ever written, plus all the events ever written times 2^32, modulo 2^64.
/// One store thus commits a record and counts it, and the difference of two places gives both amounts.
using Position = uint64_t;
inline constexpr Position one_event = Position{1} << 32U;
constexpr uint32_t bytes_between(Position from, Position to) noexcept {
    return static_cast<uint32_t>(to - from);
}
constexpr uint32_t events_between(Position from, Position to) noexcept { return (to - from) >> 32U; }
constexpr bool is_within(Position place, Position limit) noexcept {
    return static_cast<int32_t>(bytes_between(place, limit)) >= 0;
}

/// Why a writer gave up on an event, other than for a full lane.
enum class Refusal : uint32_t { too_large, no_memory, lanes_busy, undescribed };
inline constexpr size_t refusal_count = 4;

struct RingsHeader {
    FileHeader file;
    std::atomic<uint64_t> refused[refusal_count];
    std::atomic<uint64_t> largest_refused;  // bytes
};
static_assert(sizeof(RingsHeader) == 48);

inline constexpr size_t mark_count = 64;

/// Set in Lane::owner if the owner's process holds a lock on the byte of the registry that is numbered by its
/// PID namespace. When no such lock is left, the collector frees the lane.
inline constexpr uint64_t announced_owner = uint64_t{1} << 31U;

struct Lane {
    // Written by writers.
    std::atomic<Position> head;       // the end of the last record; storing it is the commit
    std::atomic<Position> limit;      // up to here the memory is committed and free to be written
    std::atomic<uint64_t> owner;      // of a spare lane: its PID namespace times 2^32, plus its thread id
    std::atomic<uint32_t> committed;  // bytes of data, from the start

    // Written by the collector, which also pulls `limit` back to stop the writers.
    alignas(128) std::atomic<Position> tail;  // all before it has been read; its low half is a futex
    std::atomic<Position> floor;              // snapshots leave out what is before it
    std::atomic<uint32_t> writers_wait;       // set by writers
    std::atomic<uint32_t> is_known;           // never cleared, so 0 tells of a page that the file has lost

    alignas(128) std::atomic<uint64_t> discarded;  // by writers that found the lane full
    /// Places where a record starts, one for each 64th of the data. A reader resumes at one of them after
    /// it was overtaken or met damage.
    std::atomic<Position> marks[mark_count];

    /// Written by the collector when the cycle counter has started again, as after some suspends. Readings
    /// then repeat, and only its place tells a record from before. Zero in the entries that are not in use.
    struct Restart {
        std::atomic<Position> head;
        std::atomic<uint64_t> time;  // on the trace's clock; no record before `head` is later
    } restarts[16];

    // Written by the collector when it gives memory back to the system.

    /// While `has_barrier` is set in it, writers keep the limit before this place.
    alignas(128) std::atomic<uint64_t> barrier;
    /// Set while pages within `committed` may be missing.
    std::atomic<uint32_t> is_sparse;
};
inline constexpr uint64_t has_barrier = uint64_t{1} << 32U;
inline constexpr size_t lane_data_offset = 4096;
static_assert(sizeof(Lane) <= lane_data_offset && std::atomic<Position>::is_always_lock_free);

/// A record starts at a multiple of 8 bytes:
///
///     | RecordHeader | CPU number, 32 bits, on a spare lane only | contexts | payload | padding |
///
/// On a spare lane it may wrap around the end of the data. On a CPU's lane it never does: `skip_to_start` in
/// place of a time says that the rest of the data is unused.
struct RecordHeader {
    uint64_t time;  // on the clock that the config names
    uint32_t size;  // with this header, without the padding
    uint32_t id;
};
static_assert(sizeof(RecordHeader) == 16);
inline constexpr uint64_t skip_to_start = UINT64_MAX;
inline constexpr uint32_t record_alignment = 8;

/// Writers may spoil this many bytes past their limit.
inline constexpr uint32_t guard_size = 64;
/// Larger records go to the spare lanes. The slack holds one, whatever a damaged limit allows.
inline constexpr uint32_t largest_cpu_record = 1280;
inline constexpr uint32_t smallest_lane = 4096;
inline constexpr uint32_t largest_lane = 1U << 30U;

}  // namespace furrow::shm
