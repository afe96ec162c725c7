#include "compat/xml/saved_session.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "os/host.hpp"
#include "relay/address.hpp"
#include "text/printable.hpp"
#include "triggers/counting.hpp"

namespace furrow::xml {
namespace {

using session::SessionEntry;

/// Creates sessions, and destroys them again unless it is told to keep them.
class Batch {
public:
    Batch() = default;
    Batch(const Batch&) = delete;
    Batch& operator=(const Batch&) = delete;
    ~Batch() {
        for (const SessionEntry& entry : entries_) {
            try {
                control::Control::destroy(entry);
            } catch (const std::exception&) {
                // Report the failure that caused this cleanup, not this one.
            }
        }
    }

    /// None starts before all exist, so that one which cannot be made leaves the others' old traces in place.
    void make(const std::vector<SavedSession>& sessions) {
        const auto each = [&](auto step) {
            for (size_t index = 0; index < sessions.size(); ++index) {
                try {
                    step(sessions[index], index);
                } catch (const Error& error) {
                    throw Error("session " + sessions[index].name() + ": " + error.what());
                }
            }
        };
        each([&](const SavedSession& saved, size_t) { create(saved); });
        each([&](const SavedSession& saved, size_t index) {
            if (saved.is_started) note(control::Control(entries_[index]).start());
        });
    }

    std::vector<std::string> keep() {
        entries_.clear();
        return std::move(warnings_);
    }

private:
    void create(const SavedSession& saved) {
        entries_.push_back(control::create_session(saved.request));
        control::Control control(entries_.back());
        session::Definition definition = control.definition();
        definition.scheme = saved.definition.scheme;
        definition.channels = saved.definition.channels;
        definition.map_channels = saved.definition.map_channels;
        definition.trackers = saved.definition.trackers;
        definition.rotation = saved.definition.rotation;
        definition.archives = saved.definition.archives;
        for (session::Channel& channel : definition.channels) channel.sealed = false;
        note(control.apply(session::Editor(std::move(definition), control.settings(), 0)));
        triggers::publish_counts(control);
        if (!saved.snapshot_output.folder.empty()) control.add_snapshot_output(saved.snapshot_output);
    }

    void note(const control::Diagnostics& diagnostics) {
        warnings_.insert(warnings_.end(), diagnostics.warnings.begin(), diagnostics.warnings.end());
    }

    std::vector<SessionEntry> entries_;
    std::vector<std::string> warnings_;
};

std::vector<SessionEntry> namesakes_of(const std::vector<SavedSession>& sessions) {
    std::vector<SessionEntry> entries = session::list_sessions();
    std::erase_if(entries, [&](const SessionEntry& entry) {
        return !entry.is_own ||
               std::ranges::find(sessions, entry.name, &SavedSession::name) == sessions.end();
    });
    return entries;
}

}  // namespace

SavedSession SavedSession::of(const control::Control& control) {
    const session::Settings& settings = control.settings();
    SavedSession saved{.request = {.name = control.entry().name},
                       .definition = control.definition(),
                       .snapshot_output = settings.snapshot_output,
                       .is_started = control.is_recording()};
    control::NewSession& request = saved.request;
    request.takes_snapshots = settings.takes_snapshots;
    request.has_output = !settings.output.empty();
    if (request.has_output) request.output = settings.output;
    request.live_timer = settings.live_timer;
    request.profile_rate = saved.definition.profile_rate;
    // The first start makes it again.
    std::erase_if(saved.definition.channels,
                  [](const session::Channel& channel) { return channel.is_for_samples(); });
    request.format = settings.trace.format;
    // On a machine without a usable counter, the monotonic clock was not the user's choice.
    request.use_counter = saved.definition.clock != shm::Clock::monotonic || !os::counter_is_clock_source();
    std::error_code error;
    const std::filesystem::path buffers = std::filesystem::read_symlink(control.entry().path(), error);
    if (!error) request.buffer_folder = buffers.parent_path();
    return saved;
}

void SavedSession::set_output(const std::string& output) {
    snapshot_output.folder = request.takes_snapshots ? output : "";
    request.has_output = !request.takes_snapshots && !output.empty();
    request.output = request.has_output ? std::optional<std::filesystem::path>(output) : std::nullopt;
}

std::vector<std::string> restore(const std::vector<SavedSession>& sessions, bool replaces) {
    const std::vector<SessionEntry> namesakes = namesakes_of(sessions);
    if (!replaces && !namesakes.empty())
        throw Error("a session named " + namesakes[0].name + " exists already; --force replaces it",
                    ErrorCode::session_exists);
    std::vector<SavedSession> replaced;
    std::vector<std::string> warnings;
    try {
        for (const SessionEntry& entry : namesakes) {
            std::optional<SavedSession> former;
            try {
                former = SavedSession::of(control::Control(entry));
            } catch (const Error&) {
                // Too damaged to be made again, but it can be destroyed.
            }
            for (std::string& failure : control::Control::destroy(entry).diagnostics.failures)
                warnings.push_back(std::move(failure));
            if (former) replaced.push_back(std::move(*former));
        }
        Batch batch;
        batch.make(sessions);
        for (std::string& warning : batch.keep()) warnings.push_back(std::move(warning));
        return warnings;
    } catch (const Error& error) {
        try {
            Batch batch;
            batch.make(replaced);
            batch.keep();
        } catch (const Error& second) {
            throw Error(
                fmt::format("{}; what it was to replace is gone too: {}", error.what(), second.what()));
        }
        throw;
    }
}

std::string listed_path(const std::string& output) {
    if (!relay::is_url(output)) return output;
    const relay::Address address = relay::Address::parse(output);
    const bool is_version6 = address.host.find(':') != std::string::npos;
    return fmt::format("{}:{}/{} [data: {}]",
                       is_version6 ? "tcp6://[" + address.host + "]" : "tcp4://" + address.host,
                       address.control_port, address.path, address.data_port);
}

}  // namespace furrow::xml
