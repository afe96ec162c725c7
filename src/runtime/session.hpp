#pragma once

#include "os/descriptor.hpp"
#include "runtime/maps.hpp"
#include "shm/buffer_files.hpp"
#include "shm/rule_index.hpp"

FURROW_EXTERN FURROW_VISIBLE const furrow::shm::LibraryIdentity furrow_identity;

namespace furrow::runtime {

/// A session that this process takes part in. It holds mappings, but no descriptor between calls.
/// Under the runtime's lock.
class Session {
public:
    Session() = default;
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session();

    /// Returns false if the folder holds no started session that this library understands. Another user's
    /// session can make the program wait only if `may_wait_for_others`.
    bool open(std::string_view folder, bool may_wait_for_others) noexcept;
    std::string_view folder() const noexcept { return {folder_.data(), folder_.size() - 1}; }

    /// Takes in the latest config and status. Returns false if the process has to leave the session, because
    /// that has ended or because the process needs other buffers than those that it has, and can get them.
    bool refresh() noexcept;
    void notice_fork() noexcept;
    bool has_buffers_of_other_user() const noexcept { return presence_.mapping && user_ != geteuid(); }

    bool is_trigger() const noexcept { return root().is_trigger != 0; }
    uint32_t cpus() const noexcept { return std::max<uint32_t>(root().cpu_lanes, 1); }
    const shm::Status& status() const noexcept {
        return *reinterpret_cast<const shm::Status*>(status_.data());
    }

    /// Puts those of `types` that are new into the registry.
    void describe(std::span<EventType* const> types) noexcept;

    /// Adds a binding for each channel that wants the event.
    void bind(const EventType& type, Plan& plan) noexcept;

    /// True once for each dump of the process's state that the session asks for.
    bool take_dump_request(bool is_wanted) noexcept;
    /// True once each time that the session has started again.
    bool take_resumption() noexcept { return is_active_ && std::exchange(has_paused_, false); }
    bool uses_counters() const noexcept;
    /// Whether events are being lost for want of a description or of buffers, which another try may get.
    bool is_incomplete() const noexcept { return is_active_ && (lacks_descriptions_ || channel_error_ != 0); }

    template <typename Visit>
    void for_each_channel(Visit visit) noexcept {
        for (Channel* channel : channels_) {
            if (channel != nullptr) visit(*channel);
        }
    }

    /// Appends a copy of a record to the retained records, where no later one overwrites it. It works in
    /// `scratch`, which has `entry_overhead` more bytes than the record, and needs no lock.
    void keep(const Channel& channel, std::string_view record, std::span<char> scratch) noexcept;
    /// In a forked child: has the copies of the parent's retained events last as long as this process.
    void keep_for_heir(pid_t parent) noexcept;
    /// Tells the session of the first trouble with retained events. It takes no lock.
    void notify_once(std::string_view message) noexcept;
    static constexpr size_t entry_overhead = 64;

    /// Leaves a message for the session's user.
    void notify(std::string_view message) noexcept;

private:
    /// Returns false if the file has reached `limit`.
    bool append_retained(uint32_t channel, std::string_view record, std::span<char> scratch,
                         uint32_t limit) const noexcept;
    os::Descriptor open_in_folder(const char* name, int flags) const noexcept;
    Vector<char> read_config() const noexcept;
    void read_maps() noexcept;
    void decide_whether_active() noexcept;
    void check_plug_ins() noexcept;
    os::Descriptor open_registry() noexcept;
    void read_registry(int registry) noexcept;
    bool can_claim_buffers() const noexcept;
    void report_channel_error() noexcept;
    bool apply_rules(uint32_t channel, const EventType& type, Binding& binding) const noexcept;
    void find_marks(uint32_t index, Channel& channel) const noexcept;
    uint32_t id_of(const EventType* type) const noexcept;
    Channel* channel_at(uint32_t index) noexcept;
    shm::Blob config() const noexcept { return shm::Blob(text_of(config_)); }
    shm::SessionConfig root() const noexcept { return config().root<shm::SessionConfig>(); }

    /// With a null byte.
    Vector<char> folder_;
    Vector<char> config_;
    shm::RuleIndex<Vector<shm::RuleEntry>> rules_;
    os::Mapping status_;
    /// The program allows any channel to make it wait.
    bool has_consent_ = false;
    bool is_own_ = false;
    /// Started, and tracking this process.
    bool is_active_ = false;
    bool has_paused_ = false;
    bool has_parents_buffers_ = false;
    std::optional<uint32_t> dumped_serial_;
    std::atomic<bool> has_notified_{false};

    /// Holds the lock that tells the tools that a program is attached.
    shm::Presence presence_;
    shm::SetName set_{};
    uid_t user_ = 0;
    bool has_described_process_ = false;
    HashTable<uint32_t> ids_;
    size_t registry_read_ = 0;
    size_t types_described_ = 0;
    bool lacks_descriptions_ = false;

    /// Each entry is null until an event needs that channel.
    Vector<Channel*> channels_;
    /// The cause of the last failure to open a channel, until one opens.
    int channel_error_ = 0;
    Maps maps_;
};

}  // namespace furrow::runtime
