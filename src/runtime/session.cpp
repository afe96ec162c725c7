#include "runtime/session.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>

#include <cstdio>

#include "os/newer_names.hpp"
#include "os/step.hpp"
#include "runtime/blobs.hpp"
#include "runtime/debug.hpp"
#include "runtime/facts.hpp"
#include "runtime/plug_ins.hpp"
#include "runtime/scopes.hpp"
#include "shm/registry.hpp"
#include "shm/run_directory.hpp"

namespace furrow::runtime {
namespace {

Vector<char> describe_process() noexcept {
    char name[sizeof(ThreadFacts::name)];
    read_process_name(name);
    const int64_t now = std::time(nullptr);
    return make_entry(shm::EntryKind::process, [&](shm::BlobWriter& writer) {
        const auto root = writer.reserve<shm::ProcessEntry>(1);
        writer.set(root, 0, {writer.add(name), writer.add(program_invocation_name), getpid(), now});
    });
}

/// Tells the tools of a session that has another layout version which program cannot join it.
void mark_as_foreign(const char* session, uint32_t its_layout) noexcept {
    debug("the session %s has layout version %u, and this library %u", session, its_layout,
          furrow_identity.layout);
    char name[160];
    std::snprintf(name, sizeof name, "%u,%s,%.100s", furrow_identity.layout, furrow_identity.release,
                  program_invocation_short_name);
    shm::RunPath path;
    path.assign({session, "/buffers/", name, shm::foreign_suffix});
    const os::Descriptor mark(open(path.text, O_RDONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
}

bool is_tracked(const shm::Blob& config) noexcept {
    const auto session = config.root<shm::SessionConfig>();
    const uint32_t own[shm::attribute_count] = {static_cast<uint32_t>(getpid()), getuid(), getgid()};
    for (size_t attribute = 0; attribute < shm::attribute_count; ++attribute) {
        bool is_allowed = session.trackers[attribute].allows_all != 0;
        for (const uint32_t value : config[session.trackers[attribute].allowed])
            is_allowed = is_allowed || value == own[attribute];
        if (!is_allowed) return false;
    }
    return true;
}

}  // namespace

Session::~Session() {
    for (Channel* channel : channels_) destroy(channel);
}

os::Descriptor Session::open_in_folder(const char* name, int flags) const noexcept {
    shm::RunPath path;
    path.assign({folder(), "/", name});
    return os::Descriptor(::open(path.text, flags | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
}

/// Empty unless it is intact.
Vector<char> Session::read_config() const noexcept {
    Vector<char> bytes = read_from(open_in_folder("control/config", O_RDONLY).get(), 0, shm::largest_config);
    if (!shm::Blob::find(text_of(bytes), shm::Magic::config, shm::largest_config)) return {};
    return bytes;
}

void Session::read_maps() noexcept {
    const os::ErrnoGuard keep_errno;
    if (const os::Descriptor file = open_in_folder("control/maps", O_RDONLY))
        maps_.refresh(read_from(file.get(), 0, shm::largest_config));
}

bool Session::open(std::string_view folder, bool may_wait_for_others) noexcept {
    if (!folder_.append(folder) || !folder_.push('\0')) return false;
    os::Descriptor file = open_in_folder("status", O_RDONLY);
    struct stat about {};
    shm::Status content{};
    const ssize_t size = file ? pread(file.get(), &content, sizeof content, 0) : -1;
    if (content.file.magic == shm::Magic::status && content.file.version != furrow_identity.layout) {
        file = {};
        mark_as_foreign(folder_.data(), content.file.version);
        return false;
    }
    if (size != sizeof content || fstat(file.get(), &about) != 0) {
        debug("cannot read the session %s: %m", folder_.data());
        return false;
    }
    // Relaxed: a copy of our own.
    if (content.file.is(shm::Magic::status) && content.recording.load(std::memory_order_relaxed) == 0)
        return false;
    status_ = os::Mapping::shared(file.get(), sizeof(shm::Status), PROT_READ);
    file = {};
    config_ = read_config();
    if (!content.file.is(shm::Magic::status) || config_.empty()) {
        debug("the session %s is damaged", folder_.data());
        return false;
    }
    if (!status_) return false;
    rules_.build(config());
    read_maps();
    has_consent_ = may_wait_for_others;
    is_own_ = about.st_uid == geteuid();
    decide_whether_active();
    return true;
}

/// Acquire: the tools store the flag after the serial of the dump.
void Session::decide_whether_active() noexcept {
    const bool was_active = is_active_;
    is_active_ = status().recording.load(std::memory_order_acquire) != 0 && is_tracked(config());
    if (is_active_ && root().scheme != shm::Scheme::inquiry && !is_trigger()) check_plug_ins();
    if (is_active_ && root().clock == shm::Clock::monotonic) os::read_time_namespace_offset();
    if (!is_active_) dumped_serial_.reset();
    has_paused_ = has_paused_ || (was_active && !is_active_);
}

void Session::check_plug_ins() noexcept {
    if (!plug_in_failure().empty()) notify(plug_in_failure());
    const bool needs_clock = root().clock == shm::Clock::plug_in;
    if (needs_clock == (shm::clock_override.load(std::memory_order_relaxed) != nullptr)) return;
    char message[256];
    std::snprintf(message, sizeof message,
                  needs_clock ? "%s was not recorded while it lacked the session's LTTNG_UST_CLOCK_PLUGIN"
                              : "the clock plug-in of %s is not used: the session was created without it",
                  program_invocation_short_name);
    notify(message);
    is_active_ = !needs_clock;
}

bool Session::can_claim_buffers() const noexcept {
    struct stat status {};
    if (fstat(open_in_folder("buffers", O_PATH | O_DIRECTORY).get(), &status) != 0) return false;
    return (status.st_uid == geteuid() || (status.st_mode & S_IWOTH) != 0 || geteuid() == 0) &&
           !read_config().empty();
}

bool Session::refresh() noexcept {
    // In a jail, or without descriptors, the buffers that it has are better than none.
    if ((has_parents_buffers_ || has_buffers_of_other_user()) && can_claim_buffers()) return false;
    if (Vector<char> latest = read_config(); !latest.empty()) {
        if (shm::Blob(text_of(latest)).root<shm::SessionConfig>().identity != root().identity) return false;
        config_ = std::move(latest);
        rules_.build(config());
        read_maps();
        decide_whether_active();
        return true;
    }
    // A session that is out of reach, as after chroot(), goes on with the rules that it had.
    decide_whether_active();
    return is_active_ && root().scheme != shm::Scheme::inquiry;
}

void Session::notice_fork() noexcept {
    dumped_serial_.reset();
    has_paused_ = false;
    has_parents_buffers_ = root().scheme != shm::Scheme::per_user || maps_.are_per_process();
}

bool Session::take_dump_request(bool is_wanted) noexcept {
    bool is_punctual = false;
    for (const shm::ChannelConfig channel : config()[root().channels])
        is_punctual = (channel.flags & shm::punctual_dump_flag) != 0;
    if (!is_wanted && !is_punctual) return false;
    // Relaxed: the doorbell, or the flag's acquire, came after the store.
    const uint32_t serial = status().dump_serial.load(std::memory_order_relaxed);
    return is_active_ && !is_trigger() && std::exchange(dumped_serial_, serial) != serial && is_wanted;
}

bool Session::uses_counters() const noexcept {
    return is_active_ && std::ranges::any_of(channels_, [](const Channel* channel) {
               return channel != nullptr && channel->contexts.has_counters();
           });
}

os::Descriptor Session::open_registry() noexcept {
    const bool is_shared = root().scheme == shm::Scheme::per_user;
    os::Descriptor registry =
        presence_.mapping ? shm::open_registry(folder_.data(), set_)
                          : (is_shared ? shm::claim_user_set : shm::claim_process_set)(folder_.data(), set_);
    if (!registry) return {};
    if (!presence_.mapping) {
        user_ = geteuid();
        presence_ = shm::announce_presence(registry.get());
    }
    // After the lock: the collector takes a described process that holds none for one that has ended.
    if (!is_shared && !has_described_process_)
        has_described_process_ = shm::append_entries(registry.get(), text_of(describe_process()));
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
    if (!is_active_ || types_described_ == types.size()) return;
    const bool is_inquiry = root().scheme == shm::Scheme::inquiry;
    const auto is_known = [&](const EventType* type) {
        return (is_inquiry && !type->is_loaded) ||
               ids_.find(type->description().header().checksum) != nullptr;
    };
    const std::span<EventType* const> recent = types.subspan(types_described_);
    lacks_descriptions_ = true;
    if (!os::may_make(os::Calls::joining_sessions)) return;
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
            FURROW_STEP("writer.described");
            read_registry(registry.get());
        }
    }
    lacks_descriptions_ = !std::all_of(recent.begin(), recent.end(), is_known);
    if (!lacks_descriptions_) types_described_ = types.size();
}

namespace {

/// A tracepoint is no cancellation point.
class NoCancellation {
public:
    NoCancellation() noexcept { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &former_); }
    NoCancellation(const NoCancellation&) = delete;
    ~NoCancellation() { pthread_setcancelstate(former_, nullptr); }

private:
    int former_ = 0;
};

}  // namespace

void Session::keep(const Channel& channel, std::string_view record, std::span<char> scratch) noexcept {
    if (channel.listener == nullptr &&
        !append_retained(channel.number, record, scratch, shm::max_retained_size))
        notify_once(
            "the session's 16 MiB for copies of retained events are full, so snapshots and later chunks lack "
            "some");
}

void Session::keep_for_heir(pid_t parent) noexcept {
    const shm::RecordHeader record{0, sizeof record, static_cast<uint32_t>(parent)};
    char scratch[sizeof record + entry_overhead];
    if (presence_.mapping)
        append_retained(shm::heir_channel, {reinterpret_cast<const char*>(&record), sizeof record}, scratch,
                        shm::max_retained_size / 2);
}

bool Session::append_retained(uint32_t channel, std::string_view record, std::span<char> scratch,
                              uint32_t limit) const noexcept {
    if (!os::may_make(os::Calls::joining_sessions)) return true;
    const os::ErrnoGuard keep_errno;
    shm::BlobWriter writer(scratch);
    const auto root = writer.reserve<shm::RecordEntry>(1);
    writer.set(root, 0, {writer.add(record), channel, getpid(), presence_.pid_namespace.value_or(0)});
    const shm::Blob entry =
        writer.finish(shm::Magic::registry, static_cast<uint32_t>(shm::EntryKind::record));
    const NoCancellation no_cancellation;
    const os::Descriptor file = entry ? shm::open_retained(folder_.data(), set_) : os::Descriptor();
    return !file || shm::append_entries(file.get(), entry.bytes(), limit) || errno != EFBIG;
}

// Relaxed: the flag orders nothing.
void Session::notify_once(std::string_view message) noexcept {
    if (has_notified_.load(std::memory_order_relaxed) ||
        has_notified_.exchange(true, std::memory_order_relaxed) || !os::may_make(os::Calls::joining_sessions))
        return;
    const os::ErrnoGuard keep_errno;
    const NoCancellation no_cancellation;
    char scratch[256];
    shm::BlobWriter writer(scratch);
    const auto root = writer.reserve<shm::Text>(1);
    writer.set(root, 0, writer.add(message));
    const shm::Blob entry =
        writer.finish(shm::Magic::registry, static_cast<uint32_t>(shm::EntryKind::notice));
    if (const os::Descriptor registry = shm::open_registry(folder_.data(), set_))
        shm::append_entries(registry.get(), entry.bytes());
}

void Session::notify(std::string_view message) noexcept {
    debug("%.*s", static_cast<int>(message.size()), message.data());
    if (!is_active_ || !os::may_make(os::Calls::joining_sessions)) return;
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

void Session::report_channel_error() noexcept {
    char message[256];
    errno = channel_error_;
    std::snprintf(message, sizeof message, "%s recorded nothing while it could not open its buffers: %m",
                  program_invocation_short_name);
    notify(message);
}

Channel* Session::channel_at(uint32_t index) noexcept {
    if (index >= channels_.size() && !channels_.resize(index + 1)) return nullptr;
    if (channels_[index] != nullptr || !os::may_make(os::Calls::joining_sessions)) return channels_[index];
    const shm::SessionConfig session = root();
    shm::ChannelConfig settings = config()[session.channels][index];
    if (!has_consent_ && (!is_own_ || (settings.flags & shm::consent_flag) != 0))
        settings.blocking_timeout = 0;
    const auto geometry = shm::Geometry::of(session, settings);
    if (!geometry.is_valid() || (!presence_.mapping && !open_registry())) return nullptr;

    const os::Descriptor rings = shm::open_rings(folder_.data(), set_, index, geometry);
    Channel* channel = rings ? create<Channel>(this, is_trigger() ? &status() : nullptr) : nullptr;
    if (channel != nullptr && channel->rings.open(rings.get(), session, settings, status()) &&
        channel->contexts.assign(config(), config()[settings.contexts])) {
        static constinit unsigned channels_opened = 0;
        channel->bit = uint64_t{1} << channels_opened++ % 64;
        channel->number = index;
        channel->has_addresses = (settings.flags & shm::addresses_flag) != 0;
        channel->rings.set_announced_namespace(presence_.pid_namespace);
        prepare_for_events();
        // Most programs write from the thread that starts them. Under a limit, address space is the program's
        // first.
        if (rlimit space{}; os::has_glibc_area() && os::may_make(os::Calls::ids) &&
                            os::thread_id() == getpid() && getrlimit(RLIMIT_AS, &space) == 0 &&
                            space.rlim_cur == RLIM_INFINITY) {
            if (const EpochGuard adopted; adopted) channel->rings.prepare(adopted.thread().writing.area);
        }
        if (os::is_forbidden_to_any(os::Calls::remapping)) channel->rings.map().map_ahead();
        // There may have been no room for the message until now.
        if (channel_error_ != 0) report_channel_error();
        channel_error_ = 0;
        return channels_[index] = channel;
    }
    if (const int cause = errno != 0 ? errno : ENOMEM; std::exchange(channel_error_, cause) == 0)
        report_channel_error();
    destroy(channel);
    return nullptr;
}

/// Whether one of the channel's rules wants the event. If each that does has a filter, adds those. The end of
/// a scope also goes where its begin went, so it has a binding even if no filter can hold for it.
bool Session::apply_rules(uint32_t channel, const EventType& type, Binding& binding) const noexcept {
    const shm::Blob description = type.description();
    const bool follows_begin = type.scope_name && !is_trigger();
    const auto event = description.root<shm::EventEntry>();
    bool takes_all = false;
    rules_.for_each_selecting(
        config(), channel, description[event.name], event.level, [&](const shm::RuleConfig& rule) {
            if (rule.enabled == 0) return true;
            takes_all = rule.filter.count == 0;
            if (takes_all) return false;
            auto* filter = create<Filter>();
            const bool can_hold = filter != nullptr && filter->bind(config()[rule.filter], description);
            if (can_hold || (filter != nullptr && follows_begin)) {
                if (!can_hold) filter->reject_all();
                filter->next = std::exchange(binding.filters, filter);
                binding.filters_checksum += shm::checksum(config()[rule.filter]);
            } else {
                destroy(filter);
            }
            return true;
        });
    if (!takes_all) return binding.filters != nullptr;
    destroy_filters(std::exchange(binding.filters, nullptr));
    binding.filters_checksum = 0;
    return true;
}

uint32_t Session::id_of(const EventType* type) const noexcept {
    const uint32_t* id = type != nullptr ? ids_.find(type->description().header().checksum) : nullptr;
    return id != nullptr && os::may_make(os::Calls::clock) ? *id : shm::no_event_id;
}

/// The collector takes only events that a rule selects, even a disabled one.
void Session::find_marks(uint32_t index, Channel& channel) const noexcept {
    for (const ScopeMark mark : {scope_numbered, scope_ending}) {
        const EventType* type = type_of_mark(mark);
        if (type == nullptr || is_trigger()) continue;
        const shm::Blob description = type->description();
        const auto event = description.root<shm::EventEntry>();
        rules_.for_each_selecting(config(), index, description[event.name], event.level,
                                  [&](const shm::RuleConfig&) {
                                      channel.mark_ids[mark].store(id_of(type), std::memory_order_relaxed);
                                      return false;
                                  });
    }
}

void Session::bind(const EventType& type, Plan& plan) noexcept {
    if (!is_active_) return;
    const shm::Items<shm::ChannelConfig> channels = config()[root().channels];
    for (uint32_t index = 0; index < channels.size(); ++index) {
        const shm::ChannelConfig channel = channels[index];
        Binding binding{};
        if (channel.enabled == 0 || channel.sealed == 0 || !apply_rules(index, type, binding)) continue;
        binding.channel = channel_at(index);
        binding.id = id_of(&type);
        if (binding.channel != nullptr && type.scope_name) find_marks(index, *binding.channel);
        if (binding.channel == nullptr || !plan.bindings.push(binding)) destroy_filters(binding.filters);
    }
    maps_.bind(*this, type, plan);
}

}  // namespace furrow::runtime
