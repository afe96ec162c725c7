#include "record/recording_trigger.hpp"

#include "control/diagnostics.hpp"
#include "session/files/session_folder.hpp"

namespace furrow::record {

RecordingTrigger::RecordingTrigger(const os::Directory& recording, std::vector<session::Rule> rules)
    : definition_(triggers::Matches::definition_for(std::move(rules), {}, false)),
      matches_(session::create_session_folder(
                   recording, "trigger",
                   {session::TraceSettings::for_new_session("trigger", ctf::Format::ctf_1_8)}, definition_)
                   .path()) {}

void RecordingTrigger::start(std::function<void()> on_match) {
    thread_ = std::thread([this, on_match = std::move(on_match)] {
        try {
            matches_.watch([&, seen = uint64_t{0}]() mutable {
                if (is_ending_) return false;
                if (const uint64_t count = matches_.count(); std::exchange(seen, count) != count) {
                    has_fired_ = true;
                    on_match();
                }
                return true;
            });
        } catch (const std::runtime_error& error) {
            failure_ = error.what();
        }
    });
}

void RecordingTrigger::stop() noexcept {
    is_ending_ = true;
    matches_.wake();
    if (thread_.joinable()) thread_.join();
}

uint64_t RecordingTrigger::finish(std::vector<std::string>& warnings) {
    stop();
    if (!failure_.empty()) warnings.push_back("--trigger has stopped working: " + failure_);
    const uint64_t count = matches_.count();
    for (const std::string& warning : control::explain(matches_.collector().report(), definition_,
                                                       control::Remedies::for_session(folder()))
                                          .warnings)
        warnings.push_back("--trigger: " + warning);
    return count;
}

}  // namespace furrow::record
