#include "sampler/profile_writer.hpp"

#include <furrow/detail/abi.h>

#include "os/clock.hpp"
#include "os/error.hpp"
#include "os/host.hpp"
#include "os/time_namespace.hpp"
#include "shm/registry.hpp"

namespace furrow::sampler {
namespace {

/// With the other fields, this many fill the largest record of a CPU's lane.
constexpr size_t max_frames = 150;
/// Of a deeper stack. These many outermost frames are kept, so that the time still counts for main().
constexpr size_t outer_frames = 40;
constexpr size_t longest_text = 1000;

struct Field {
    const char* name;
    uint8_t shape;
    uint8_t size = 1;
    uint16_t flags = 0;
    uint32_t length = 0;
    std::span<const char* const> labels = {};
};

constexpr Field number(const char* name, uint8_t size, uint16_t flags = 0) {
    return {name, FURROW_SHAPE_NUMBER, size, flags};
}
constexpr Field string(const char* name) { return {name, FURROW_SHAPE_STRING, 1, FURROW_FIELD_TEXT}; }
constexpr Field choice(const char* name, std::span<const char* const> labels) {
    return {name, FURROW_SHAPE_NUMBER, 1, 0, 0, labels};
}

template <typename Write>
std::string entry_of(shm::EntryKind kind, const Write& write) {
    shm::BlobWriter measure;
    write(measure);
    std::string bytes(measure.size(), '\0');
    shm::BlobWriter writer(bytes);
    write(writer);
    writer.finish(shm::Magic::registry, static_cast<uint32_t>(kind));
    return bytes;
}

std::string description_of(const char* name, const std::vector<Field>& fields) {
    constexpr int32_t default_level = 13;
    return entry_of(shm::EntryKind::event, [&](shm::BlobWriter& writer) {
        const auto root = writer.reserve<shm::EventEntry>(1);
        const auto entries = writer.reserve<shm::FieldEntry>(fields.size());
        for (size_t place = 0; place < fields.size(); ++place) {
            const Field& field = fields[place];
            const auto labels = writer.reserve<shm::LabelEntry>(field.labels.size());
            for (size_t value = 0; value < field.labels.size(); ++value)
                writer.set(labels, value, {writer.add(field.labels[value]), value, value});
            writer.set(entries, place,
                       {writer.add(field.name), labels, field.shape, field.size, field.flags, field.length});
        }
        writer.set(root, 0, {writer.add(name), writer.add(""), entries, default_level});
    });
}

}  // namespace

// A collector that takes over numbers its binaries from somewhere else than the one before.
ProfileWriter::ProfileWriter(const os::Directory& session, uint32_t channel)
    : channel_(channel),
      status_(session, O_RDONLY),
      latest_binary_(
          static_cast<uint32_t>(os::random_number() % 1024 * (shm::SampledFrame::max_binaries / 2048))) {
    const session::ConfigFile config(session);
    const char* path = session.path().c_str();
    shm::SetName set{};
    const os::Descriptor registry = shm::claim_user_set(path, set);
    const shm::ChannelConfig settings = config.channels()[channel];
    const os::Descriptor rings =
        registry ? shm::open_rings(path, set, channel, shm::Geometry::of(config.session(), settings))
                 : os::Descriptor();
    if (!rings || !rings_.open(rings.get(), config.session(), settings, *status_))
        os::fail_to("create the profile's buffers in", session.path());
    retained_ = shm::open_retained(path, set);
    describe_events(registry.get());
    compare_clocks();
    earlier_ = middle_ = latest_;
}

void ProfileWriter::describe_events(int registry) {
    const Field stack_id = number("stack_id", 8, FURROW_FIELD_HEXADECIMAL);
    const Field stack{"stack", FURROW_SHAPE_SEQUENCE, 8, FURROW_FIELD_HEXADECIMAL | FURROW_FIELD_ONCE, 1};
    // In the order of Event.
    const std::pair<const char*, std::vector<Field>> events[event_count] = {
        {"furrow_profile:state", {choice("state", shm::thread_state_names)}},
        {"furrow_profile:sample", {number("period_ns", 4), stack_id, stack}},
        {"furrow_profile:blocked",
         {choice("kind", shm::awaited_names), number("object", 8, FURROW_FIELD_HEXADECIMAL),
          number("owner", 4, FURROW_FIELD_SIGNED), stack_id, stack}},
        {"furrow_profile:blocked_on", {string("name")}},
        {"furrow_profile:lost", {number("count", 8)}},
        {"furrow_profile:thread", {string("name")}},
        {"furrow_profile:binary",
         {number("number", 4), number("memsz", 8), number("is_pic", 1), string("build_id"), string("path")}},
        {"furrow_profile:jit_symbol",
         {number("address", 8, FURROW_FIELD_HEXADECIMAL), number("size", 8), string("name")}}};
    for (size_t event = 0; event < event_count; ++event) {
        const std::string entry = description_of(events[event].first, events[event].second);
        if (!shm::append_entries(registry, entry)) throw SystemError("cannot describe the profile's events");
        // An event's id is where its entry starts.
        ids_[event] = static_cast<uint32_t>(lseek(registry, 0, SEEK_CUR) - static_cast<off_t>(entry.size()));
    }
}

// The reading whose two neighbours on the counter are closest was the least disturbed.
void ProfileWriter::compare_clocks() {
    if (rings_.clock() != shm::Clock::counter) return;
    const Reading former = latest_;
    uint64_t closest = UINT64_MAX;
    for (int attempt = 0; attempt < 3; ++attempt) {
        const uint64_t before = os::read_counter_in_order();
        const uint64_t time = os::host_monotonic_now();
        const uint64_t gap = os::read_counter_in_order() - before;
        if (gap < closest) latest_ = {before + gap / 2, time};
        closest = std::min(closest, gap);
    }
    // A suspend may have reset the counter.
    if (latest_.counter < former.counter) earlier_ = middle_ = latest_;
    if (latest_.time - middle_.time > os::second) earlier_ = std::exchange(middle_, latest_);
}

void ProfileWriter::begin(const Occasion& occasion, Event event) {
    uint64_t time = occasion.time;
    if (rings_.clock() == shm::Clock::counter) {
        const auto span = static_cast<int64_t>(std::max<uint64_t>(latest_.time - earlier_.time, 1));
        time = latest_.counter - static_cast<uint64_t>(__int128_t{static_cast<int64_t>(latest_.time - time)} *
                                                       (latest_.counter - earlier_.counter) / span);
    }
    record_.clear();
    put(shm::RecordHeader{time, 0, ids_[event]});
    put(occasion.process);
    put(occasion.thread);
}

void ProfileWriter::put_text(std::string_view text, size_t longest) {
    put(static_cast<uint32_t>(std::min(text.size(), longest)));
    record_ += text.substr(0, longest);
}

void ProfileWriter::commit(const Occasion& occasion, Keeping keeping) {
    const auto set_size = [this] {
        record_.replace(offsetof(shm::RecordHeader, size), sizeof(uint32_t),
                        os::bytes_of(static_cast<uint32_t>(record_.size())));
    };
    set_size();
    rings_.append_for(occasion.cpu, std::as_bytes(std::span(record_)));
    if (keeping == Keeping::none || !retained_) return;
    // These have the format of a spare lane. Names leave room for the binaries, and for what programs retain.
    record_.insert(sizeof(shm::RecordHeader), os::bytes_of(occasion.cpu));
    set_size();
    record_.resize(shm::padded(static_cast<uint32_t>(record_.size())));
    const bool is_for_good = keeping == Keeping::for_good;
    static const uint32_t own_namespace = shm::own_pid_namespace();
    const std::string entry = entry_of(shm::EntryKind::record, [&](shm::BlobWriter& writer) {
        const auto root = writer.reserve<shm::RecordEntry>(1);
        writer.set(root, 0,
                   {writer.add(record_), channel_, is_for_good ? 0 : occasion.process,
                    is_for_good ? 0 : own_namespace});
    });
    shm::append_entries(retained_.get(), entry,
                        is_for_good ? shm::max_retained_size : shm::max_retained_size / 2);
}

void ProfileWriter::choose_frames(const Occasion& occasion, std::span<const uint64_t> addresses,
                                  const CodeMap& code) {
    for (size_t place = 0; place < addresses.size(); ++place) {
        if (frames_.size() == max_frames - outer_frames - 1 && addresses.size() - place > outer_frames + 1) {
            frames_.push_back(shm::SampledFrame::gap);
            place = addresses.size() - outer_frames;
        }
        const CodeMap::Region* region = code.find(addresses[place] - 1);
        Binary* own = region != nullptr ? region->binary.get() : nullptr;
        if (own != nullptr && own->number == 0) {
            own->number = latest_binary_ = latest_binary_ % (shm::SampledFrame::max_binaries - 1) + 1;
            begin(occasion, binary);
            put(own->number);
            put(own->size);
            put(own->is_position_independent);
            put_text(own->build_id, 128);
            put_text(own->path, longest_text);
            commit(occasion, Keeping::for_good);
        }
        frames_.push_back(own != nullptr ? shm::SampledFrame::of(own->number, addresses[place] - region->base)
                                         : addresses[place] & ~shm::SampledFrame::in_binary);
    }
}

void ProfileWriter::put_frames() {
    const std::string_view bytes(reinterpret_cast<const char*>(frames_.data()),
                                 frames_.size() * sizeof(uint64_t));
    put(shm::checksum(bytes));
    put(static_cast<uint8_t>(frames_.size()));
    record_ += bytes;
    frames_.clear();
}

void ProfileWriter::write_state(const Occasion& occasion, shm::ThreadState value) {
    begin(occasion, state);
    put(value);
    commit(occasion);
}

void ProfileWriter::write_sample(const Occasion& occasion, uint64_t period, bool is_in_kernel,
                                 std::span<const uint64_t> addresses, const CodeMap& code) {
    if (is_in_kernel) frames_.push_back(shm::SampledFrame::kernel);
    choose_frames(occasion, addresses, code);
    begin(occasion, sample);
    put(static_cast<uint32_t>(period));
    put_frames();
    commit(occasion);
}

void ProfileWriter::write_blocked(const Occasion& occasion, const BlockedCall& call,
                                  std::span<const uint64_t> addresses, const CodeMap& code) {
    choose_frames(occasion, addresses, code);
    if (!call.target.empty()) {
        begin(occasion, target);
        put_text(call.target, longest_text);
        commit(occasion);
    }
    begin(occasion, blocked);
    put(call.kind);
    put(call.object);
    put(call.owner);
    put_frames();
    commit(occasion);
}

void ProfileWriter::write_loss(const Occasion& occasion, uint64_t count) {
    begin(occasion, loss);
    put(count);
    commit(occasion);
}

void ProfileWriter::write_name(const Occasion& occasion, std::string_view name) {
    begin(occasion, thread);
    put_text(name, longest_text);
    commit(occasion, Keeping::while_process_lives);
}

void ProfileWriter::write_jit_symbol(const Occasion& occasion, const JitSymbol& symbol) {
    begin(occasion, jit_symbol);
    put(symbol.address);
    put(symbol.size);
    put_text(symbol.name, longest_text);
    commit(occasion, Keeping::while_process_lives);
}

}  // namespace furrow::sampler
