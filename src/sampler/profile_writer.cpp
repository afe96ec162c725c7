#include "sampler/profile_writer.hpp"

#include "os/host.hpp"

namespace furrow::sampler {
namespace {

/// With the other fields, this many fill the largest record of a CPU's lane.
constexpr size_t max_frames = 150;
/// Of a deeper stack. These many outermost frames are kept, so that the time still counts for main().
constexpr size_t outer_frames = 40;
constexpr size_t longest_text = 1000;

std::vector<EventClass> event_classes() {
    const Field stack_id = Field::number("stack_id", 8, FURROW_FIELD_HEXADECIMAL);
    const Field stack{"stack", FURROW_SHAPE_SEQUENCE, 8, FURROW_FIELD_HEXADECIMAL | FURROW_FIELD_ONCE, 1};
    // In the order of ProfileWriter::Event.
    return {{"furrow_profile:state", {Field::choice("state", shm::thread_state_names)}},
            {"furrow_profile:sample", {Field::number("period_ns", 4), stack_id, stack}},
            {"furrow_profile:blocked",
             {Field::choice("kind", shm::awaited_names), Field::number("object", 8, FURROW_FIELD_HEXADECIMAL),
              Field::number("owner", 4, FURROW_FIELD_SIGNED), stack_id, stack}},
            {"furrow_profile:blocked_on", {Field::string("name")}},
            {"furrow_profile:lost", {Field::number("count", 8)}},
            {"furrow_profile:thread", {Field::string("name")}},
            {"furrow_profile:binary",
             {Field::number("number", 4), Field::number("memsz", 8), Field::number("is_pic", 1),
              Field::string("build_id"), Field::string("path")}},
            {"furrow_profile:jit_symbol",
             {Field::number("address", 8, FURROW_FIELD_HEXADECIMAL), Field::number("size", 8),
              Field::string("name")}}};
}

}  // namespace

// A collector that takes over numbers its binaries from somewhere else than the one before.
ProfileWriter::ProfileWriter(const os::Directory& session, uint32_t channel)
    : ProxyWriter(session, channel, event_classes()),
      latest_binary_(
          static_cast<uint32_t>(os::random_number() % 1024 * (shm::SampledFrame::max_binaries / 2048))) {}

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
    put_bytes(bytes);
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
