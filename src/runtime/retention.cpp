#include "runtime/retention.hpp"

#include <furrow/trace.h>

#include "filter/wildcard.hpp"
#include "runtime/tracer.hpp"
#include "runtime/write.hpp"

namespace furrow::runtime {
namespace {

constexpr size_t largest_retention = 1U << 30U;

/// Never freed. The first two members are set before any plan leads here. Relaxed, the others: one is a hint
/// and one a count.
constinit struct {
    std::byte* start = nullptr;
    size_t size = 0;
    std::atomic<size_t> used = 0;
    std::atomic<uint64_t> refused = 0;
} retained;

Retention::Entry* retained_at(size_t offset) noexcept {
    return offset + sizeof(Retention::Entry) <= retained.size
               ? reinterpret_cast<Retention::Entry*>(retained.start + offset)
               : nullptr;
}

/// Such as "4096", "64K" or "1.5 MiB"; 0 for anything else. The tools' parser needs the C++ library.
size_t parse_retention_limit(const char* text) noexcept {
    char* end = nullptr;
    auto number = static_cast<double>(std::strtoull(text, &end, 10));
    for (double unit = *end == '.' ? (++end, 0.1) : 0; unit != 0 && *end >= '0' && *end <= '9'; unit /= 10)
        number += unit * (*end++ - '0');
    while (*end == ' ') ++end;
    constexpr std::string_view units = "kmg";
    const size_t unit = units.find(static_cast<char>(*end | 0x20));
    if (unit != std::string_view::npos) ++end;
    if (*end != '\0' && strcasecmp(end, "b") != 0 && strcasecmp(end, "ib") != 0) return 0;
    const size_t shift = unit == std::string_view::npos ? 0 : 10 * (unit + 1);
    number *= static_cast<double>(size_t{1} << shift);
    return number > largest_retention ? 0 : static_cast<size_t>(number);
}

/// The inverse of serializing, for filters. An unwritten field is 0 or empty.
furrow_value take_value(const furrow_field& field, const unsigned char*& next) noexcept {
    const auto take = [&](size_t size) {
        uint64_t bits = 0;
        std::memcpy(&bits, std::exchange(next, next + size), size);
        return bits;
    };
    const bool is_number = field.shape == FURROW_SHAPE_NUMBER;
    if ((field.flags & FURROW_FIELD_UNWRITTEN) != 0)
        return {is_number ? 0 : reinterpret_cast<uintptr_t>(""), 0};
    if (!is_number) {
        const bool is_string = field.shape == FURROW_SHAPE_STRING;
        const uint64_t count = field.shape == FURROW_SHAPE_ARRAY
                                   ? field.length
                                   : take(is_string ? sizeof(uint32_t) : field.length);
        return {reinterpret_cast<uintptr_t>(
                    std::exchange(next, next + count * (is_string ? 1 : field.number_size))),
                count};
    }
    uint64_t bits = take(field.number_size);
    const unsigned excess = 64 - 8 * field.number_size;
    if ((field.flags & FURROW_FIELD_REAL) != 0 && field.number_size == sizeof(float)) {
        bits =
            std::bit_cast<uint64_t>(static_cast<double>(std::bit_cast<float>(static_cast<uint32_t>(bits))));
    } else if ((field.flags & FURROW_FIELD_SIGNED) != 0) {
        bits = static_cast<uint64_t>(static_cast<int64_t>(bits << excess) >> excess);
    }
    return {bits, 0};
}

/// The value of plans_published with which the type's plan came; 0 if the type is not retained.
uint64_t retaining_plan(const EventType& type) noexcept {
    const Vector<Binding>& bindings = type.plan().bindings;
    const Binding* found = std::ranges::find(bindings, Use::retain, &Binding::use);
    return found == bindings.end() ? 0 : found->since;
}

}  // namespace

void Retention::read_environment() noexcept {
    if (const char* text = shm::setting("FURROW_RETAIN_SIZE")) {
        const size_t limit = parse_retention_limit(text);
        has_bad_limit_ = limit == 0;
        if (limit != 0) limit_ = limit;
    }
    if (const char* patterns = shm::setting("FURROW_RETAIN")) add(patterns);
}

bool Retention::add(std::string_view patterns) noexcept {
    if (retained.start == nullptr) {
        retained.start = os::Mapping::anonymous(limit_).release();
        retained.size = retained.start == nullptr ? 0 : limit_;
    }
    if (os::may_make(os::Calls::ids)) process_ = getpid();
    if (channel_ == nullptr) channel_ = create<Channel>(nullptr);
    return retained.start != nullptr && channel_ != nullptr && patterns_.append(patterns) &&
           patterns_.push(',');
}

pid_t Retention::note_fork() noexcept {
    return process_ == 0 || !os::may_make(os::Calls::ids) ? 0 : std::exchange(process_, getpid());
}

bool Retention::selects(std::string_view name) const noexcept {
    for (std::string_view rest = text_of(patterns_); !rest.empty();) {
        const std::string_view pattern(rest.data(), std::min(rest.find_first_of(", "), rest.size()));
        if (filter::matches_wildcard(pattern, name)) return true;
        rest.remove_prefix(std::min(pattern.size() + 1, rest.size()));
    }
    return false;
}

void Retention::bind(EventType& type, Plan& plan) noexcept {
    const shm::Blob description = type.description();
    // The runtime's own events are not loaded, and it repeats those itself.
    if (!type.is_loaded || !selects(description[description.root<shm::EventEntry>().name])) return;
    prepare_for_events();
    for (Binding& binding : plan.bindings) {
        if (binding.use != Use::record || binding.channel->listener != nullptr) continue;
        binding.use = Use::record_and_keep;
        if (has_bad_limit_)
            binding.channel->session->notify_once(
                "a program's FURROW_RETAIN_SIZE is not a size up to 1G, so it retains 4M");
    }
    plan.bindings.push({channel_, 0, true, nullptr, 0, 0, Use::retain, &type});
}

bool Retention::is_full() noexcept { return retained.refused.load(std::memory_order_relaxed) != 0; }

// The size claims the entry, so that a reader can step over one that is not complete. Relaxed: `type`
// publishes it.
Retention::Entry* Retention::claim(size_t payload_size) noexcept {
    const size_t size = os::round_up(sizeof(Entry) + payload_size, alignof(Entry));
    for (size_t offset = retained.used.load(std::memory_order_relaxed);
         !is_full() && offset + size <= retained.size;) {
        Entry* entry = retained_at(offset);
        if (uint32_t taken = 0; !entry->size.compare_exchange_strong(taken, static_cast<uint32_t>(size),
                                                                     std::memory_order_relaxed)) {
            offset += taken;
            continue;
        }
        retained.used.store(offset + size, std::memory_order_relaxed);
        entry->payload_size = static_cast<uint32_t>(payload_size);
        return entry;
    }
    retained.refused.fetch_add(1, std::memory_order_relaxed);
    return nullptr;
}

void Retention::replay(Entry& entry, const EventType& type, uint64_t plan) noexcept {
    Vector<furrow_value> values;
    for (const Binding& binding : type.plan().bindings) {
        if (binding.use != Use::record_and_keep || binding.since != plan || entry.plan >= plan) continue;
        const Vector<uint64_t>& until = binding.channel->retained_until;
        if (type.number < until.size() && entry.plan <= until[type.number]) continue;
        if (values.empty() && !values.resize(type.leaves.size() + 1))
            return binding.channel->rings.refuse(shm::Refusal::no_memory);
        const unsigned char* next = entry.payload();
        for (size_t place = 0; place < type.leaves.size(); ++place)
            values[place] = take_value(type.leaves[place], next);
        write_again(binding, values.data(), {entry.payload(), entry.payload_size});
    }
}

void Retention::catch_up(std::span<EventType* const> types, size_t first_new) noexcept {
    if (patterns_.empty()) return;
    Vector<uint64_t> plans;
    bool has_waited = false;
    for (const EventType* type : types) {
        const uint64_t plan = type->number < first_new ? retaining_plan(*type) : 0;
        for (const Binding& binding : type->plan().bindings) {
            const Vector<uint64_t>& until = binding.channel->retained_until;
            if (binding.use != Use::record_and_keep || binding.since != plan ||
                (type->number < until.size() && until[type->number] == plan))
                continue;
            // An event that began under the former plan has to be among the entries.
            if (!std::exchange(has_waited, true)) wait_for_readers(50 * os::millisecond);
            if (type->number < plans.size() || plans.resize(type->number + 1)) plans[type->number] = plan;
            if (is_full()) tell_of_limit(*binding.channel->session);
        }
    }
    // Acquire: pairs with the store that completes an entry.
    for (size_t offset = 0; has_waited && retained_at(offset) != nullptr;) {
        Entry& entry = *retained_at(offset);
        const uint32_t size = entry.size.load(std::memory_order_relaxed);
        if (size == 0) break;
        const EventType* type = entry.type.load(std::memory_order_acquire);
        if (type != nullptr && type->number < plans.size() && plans[type->number] != 0)
            replay(entry, *type, plans[type->number]);
        offset += size;
    }
    for (const EventType* type : types) {
        for (const Binding& binding : type->plan().bindings) {
            Vector<uint64_t>& until = binding.channel->retained_until;
            if (binding.use == Use::record_and_keep &&
                (type->number < until.size() || until.resize(type->number + 1)))
                until[type->number] = retaining_plan(*type);
        }
    }
}

void Retention::tell_of_limit(Session& session) noexcept {
    session.notify_once(
        "a program has reached its FURROW_RETAIN_SIZE, so later sessions, snapshots and chunks get only "
        "the first of its retained events; raise that, or narrow the patterns");
}

}  // namespace furrow::runtime

int furrow_retain(const char* patterns) {
    using namespace furrow::runtime;
    if (patterns == nullptr) return EINVAL;
    const LockedTracer tracer;
    if (!tracer->retention.add(patterns)) return ENOMEM;
    tracer->plan_all();
    return 0;
}
