#include "sampler/proxy_writer.hpp"

#include "os/clock.hpp"
#include "os/error.hpp"
#include "os/time_namespace.hpp"
#include "shm/registry.hpp"

namespace furrow::sampler {
namespace {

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

ProxyWriter::ProxyWriter(const os::Directory& session, uint32_t channel,
                         const std::vector<EventClass>& classes)
    : channel_(channel), status_(session, O_RDONLY) {
    const session::ConfigFile config(session);
    const char* path = session.path().c_str();
    shm::SetName set{};
    const os::Descriptor registry = shm::claim_user_set(path, set);
    const shm::ChannelConfig settings = config.channels()[channel];
    const os::Descriptor rings =
        registry ? shm::open_rings(path, set, channel, shm::Geometry::of(config.session(), settings))
                 : os::Descriptor();
    if (!rings || !rings_.open(rings.get(), config.session(), settings, *status_))
        os::fail_to("create the recorder's own buffers in", session.path());
    retained_ = shm::open_retained(path, set);
    for (const auto& [name, fields] : classes) {
        const std::string entry = description_of(name, fields);
        if (!shm::append_entries(registry.get(), entry))
            throw SystemError(std::string("cannot describe ") + name);
        // An event's id is where its entry starts.
        ids_.push_back(
            static_cast<uint32_t>(lseek(registry.get(), 0, SEEK_CUR) - static_cast<off_t>(entry.size())));
    }
    compare_clocks();
    earlier_ = middle_ = latest_;
}

// The reading whose two neighbours on the counter are closest was the least disturbed.
void ProxyWriter::compare_clocks() {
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

void ProxyWriter::begin(const Occasion& occasion, size_t event) {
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

void ProxyWriter::put_text(std::string_view text, size_t longest) {
    put(static_cast<uint32_t>(std::min(text.size(), longest)));
    record_ += text.substr(0, longest);
}

void ProxyWriter::commit(const Occasion& occasion, Keeping keeping) {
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

}  // namespace furrow::sampler
