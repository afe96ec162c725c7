#include "runtime/session.hpp"

#include <fcntl.h>

#include <climits>
#include <cstdio>

#include "runtime/blobs.hpp"
#include "runtime/debug.hpp"
#include "shm/registry.hpp"
#include "shm/rules.hpp"

namespace furrow::runtime {

Session::~Session() {
    for (Channel* channel : channels_) destroy(channel);
}

os::Descriptor Session::open_in_folder(const char* name, int flags) const noexcept {
    const os::Descriptor folder(::open(folder_.data(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    if (!folder) return {};
    return os::Descriptor(openat(folder.get(), name, flags | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
}

bool Session::open(std::string_view folder) noexcept {
    if (!folder_.append(folder) || !folder_.push('\0')) return false;
    const os::Descriptor status = open_in_folder("status", O_RDONLY);
    shm::FileHeader header{};
    if (!status || pread(status.get(), &header, sizeof header, 0) != sizeof header) {
        debug("cannot read the session %s: %m", folder_.data());
        return false;
    }
    config_ = read_from(open_in_folder("config", O_RDONLY).get(), 0, shm::largest_config);
    if (!header.is(shm::Magic::status) ||
        !shm::Blob::find(text_of(config_), shm::Magic::config, shm::largest_config)) {
        debug("the session %s is damaged or of another version", folder_.data());
        return false;
    }
    status_ = os::Mapping::shared(status.get(), sizeof(shm::Status), PROT_READ);
    return static_cast<bool>(status_);
}

os::Descriptor Session::open_registry() noexcept {
    const os::Descriptor buffers = open_in_folder("buffers", O_PATH | O_DIRECTORY);
    if (!buffers) return {};
    if (presence_) return shm::open_registry(buffers.get(), set_);
    os::Descriptor registry = shm::claim_user_set(buffers.get(), set_);
    if (registry) presence_ = shm::announce_presence(registry.get());
    return registry;
}

void Session::read_registry(int registry) noexcept {
    const size_t start = registry_read_;
    const Vector<char> bytes = read_from(registry, start, shm::largest_registry);
    for (auto entry = shm::next_entry(text_of(bytes), 0); entry.blob;
         entry = shm::next_entry(text_of(bytes), entry.end())) {
        ids_.insert(entry.blob.header().checksum, static_cast<uint32_t>(start + entry.offset));
        registry_read_ = start + entry.end();
    }
}

void Session::describe(std::span<EventType* const> types) noexcept {
    if (types_described_ == types.size()) return;
    const auto is_known = [this](const EventType* type) {
        return ids_.find(type->description().header().checksum) != nullptr;
    };
    const std::span<EventType* const> recent = types.subspan(types_described_);
    // A program that has run before finds all its events in what its first look at the registry showed.
    if (!std::all_of(recent.begin(), recent.end(), is_known)) {
        const os::Descriptor registry = open_registry();
        if (!registry) return debug("cannot open the registry of %s: %m", folder_.data());
        read_registry(registry.get());
        Vector<char> entries;
        for (const EventType* type : recent) {
            if (!is_known(type) && !entries.append(text_of(type->entry))) return;
        }
        if (!entries.empty()) {
            if (!shm::append_entries(registry.get(), text_of(entries))) {
                debug("cannot add to the registry of %s: %m", folder_.data());
            }
            read_registry(registry.get());
        }
    }
    if (std::all_of(recent.begin(), recent.end(), is_known)) types_described_ = types.size();
}

void Session::notify(std::string_view message) noexcept {
    debug("%.*s", static_cast<int>(message.size()), message.data());
    const Vector<char> entry = make_entry(shm::EntryKind::notice, [message](shm::BlobWriter& writer) {
        const auto root = writer.reserve<shm::Text>(1);
        writer.set(root, 0, writer.add(message));
    });
    const os::Descriptor registry = open_registry();
    if (entry.empty() || !registry) return;
    read_registry(registry.get());
    if (ids_.find(shm::Blob(text_of(entry)).header().checksum) == nullptr) {
        shm::append_entries(registry.get(), text_of(entry));
    }
}

Channel* Session::channel_at(uint32_t index) noexcept {
    if (index >= channels_.size() && !channels_.resize(index + 1)) return nullptr;
    if (channels_[index] != nullptr) return channels_[index];
    const auto session = config().root<shm::SessionConfig>();
    const shm::ChannelConfig settings = config()[session.channels][index];
    const auto geometry = shm::Geometry::of(session, settings);
    if (!geometry.is_valid() || (!presence_ && !open_registry())) return nullptr;

    const os::Descriptor buffers = open_in_folder("buffers", O_PATH | O_DIRECTORY);
    const os::Descriptor rings = shm::open_rings(buffers.get(), set_, index, geometry);
    Channel* channel = rings ? create<Channel>() : nullptr;
    const auto& status = *reinterpret_cast<const shm::Status*>(status_.data());
    if (channel != nullptr && channel->rings.open(rings.get(), session, settings, status) &&
        channel->contexts.assign(config()[settings.contexts])) {
        return channels_[index] = channel;
    }
    if (!std::exchange(reported_unusable_channel_, true)) {
        char message[256];
        std::snprintf(message, sizeof message,
                      "%s recorded nothing, because it could not open its buffers: %m",
                      program_invocation_short_name);
        notify(message);
    }
    destroy(channel);
    return nullptr;
}

void Session::bind(const EventType& type, Vector<Binding>& bindings) noexcept {
    const shm::Blob description = type.description();
    const auto event = description.root<shm::EventEntry>();
    const auto session = config().root<shm::SessionConfig>();
    if (session.active == 0) return;
    const shm::Items<shm::ChannelConfig> channels = config()[session.channels];
    for (uint32_t index = 0; index < channels.size(); ++index) {
        bool wanted = false;
        for (const shm::RuleConfig rule : config()[channels[index].rules]) {
            wanted = wanted || (rule.enabled != 0 &&
                                shm::selects(config(), rule, description[event.name], event.level));
        }
        if (!wanted || channels[index].enabled == 0) continue;
        if (Channel* channel = channel_at(index)) {
            const uint32_t* id = ids_.find(description.header().checksum);
            bindings.push({channel, id != nullptr ? *id : shm::no_event_id});
        }
    }
}

}  // namespace furrow::runtime
