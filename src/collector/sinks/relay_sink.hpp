#pragma once

#include <future>
#include <set>

#include "collector/sinks/sink.hpp"
#include "relay/client.hpp"

namespace furrow::collector {

/// Streams to an lttng-relayd. The relay empties any file that it is asked to open, so each connection writes
/// to a folder of its own.
class RelaySink final : public Sink {
public:
    /// `checkpoint` must outlive it. With a `snapshot`, its one chunk is a folder of that name.
    RelaySink(relay::Address address, const session::TraceSettings& settings, uint32_t live_timer,
              CheckpointFile& checkpoint, std::string snapshot = "");

    std::unique_ptr<TraceSink> make_trace(const std::string& subfolder) override;
    bool has_trace(const std::string& subfolder) const override { return subfolders_.contains(subfolder); }
    std::string rotate(uint64_t bytes) override;
    void prepare_to_delete() override;
    void delete_current() override;
    std::string finish(uint64_t bytes) override;

    void open() override;
    bool tend(bool is_needed, uint64_t bytes) override;
    bool is_open() const override { return client_ != nullptr; }
    bool allow_waiting() override;
    bool wait_for_acknowledgement(uint64_t nanoseconds = UINT64_MAX) override;
    std::string trouble() const override;
    std::string history() const override;
    bool is_live() const override { return facts_.live_timer != 0; }
    void publish_streams() override;
    Medium medium() const override { return Medium::network; }

    std::string location() const { return address_.location_of(folder_); }

    // RelayTrace calls the methods below from any thread, while it holds mutex().

    std::mutex& mutex() noexcept { return mutex_; }
    /// Null while there is no connection. Either call that exchanges data below may drop the connection.
    relay::Client* client() const noexcept { return client_.get(); }
    void note_new_stream() noexcept { has_unpublished_streams_ = true; }
    uint64_t chunk() const noexcept { return checkpoint_.chunk; }
    void exchange(uint64_t nanoseconds);
    bool wait_for_space();

private:
    using ClientPointer = std::unique_ptr<relay::Client>;

    void start_connecting();
    void take_connection();
    void drop_connection(const std::string& cause);
    void require_acknowledged();
    bool is_moving() const;
    std::string archive_location();

    relay::Address address_;
    relay::SessionFacts facts_;
    CheckpointFile& checkpoint_;
    std::string snapshot_;
    std::set<std::string> subfolders_;

    std::mutex mutex_;
    ClientPointer client_;
    std::future<ClientPointer> connecting_;
    /// The date that the connection under way gives the session.
    time_t next_date_ = 0;
    uint64_t next_attempt_ = 0;
    uint64_t connected_at_ = 0;
    /// How many connections in a row have broken soon after they were made.
    unsigned short_lives_ = 0;
    uint64_t waits_until_ = 0;
    bool is_new_ = false;
    bool has_unpublished_streams_ = false;
    bool has_rotated_ = false;
    std::string folder_;
    /// Why there is no connection; empty before the first attempt.
    std::string cause_;
};

}  // namespace furrow::collector
