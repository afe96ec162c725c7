#include "triggers/matches.hpp"

#include "ctf/reader/cursor.hpp"
#include "os/clock.hpp"
#include "session/files/session_folder.hpp"

namespace furrow::triggers {
namespace {

/// Within the trigger's folder: the trace of its matches.
constexpr const char* trace_folder = "matches";
/// Limits the delay if a program's wake-up is missed just as the collector falls asleep.
constexpr uint64_t longest_sleep = 250 * os::millisecond;

}  // namespace

session::Definition Matches::definition_for(std::vector<session::Rule> rules,
                                            std::vector<std::string> contexts, bool keeps_events) {
    session::Definition definition = session::Definition::for_this_machine(shm::Clock::monotonic);
    definition.is_trigger = definition.has_started = true;
    definition.channels.push_back({.subbuffer_size = keeps_events ? 64U << 10U : 4U << 10U,
                                   .subbuffer_count = 4,
                                   .file_size = keeps_events ? 0 : 4U << 10U,
                                   .file_count = keeps_events ? 0 : 2U,
                                   .contexts = std::move(contexts),
                                   .rules = std::move(rules),
                                   .sealed = true});
    return definition;
}

Matches::Matches(const std::filesystem::path& folder)
    : collector_(folder, session::read_settings(os::Directory(folder)).trace, folder / trace_folder) {
    session::prepare_own_buffers(collector_.folder());
    collector_.start_recording();
}

uint64_t Matches::total() const {
    const collector::Tally tally = collector_.total();
    return tally.kept + tally.lost();
}

uint64_t Matches::count() {
    collector_.collect(true);
    return total();
}

uint64_t Matches::take(const std::function<void(const ctf::Event&)>& take) {
    {
        ctf::Catalog catalog({collector_.rotate()}, [](const ctf::Notice& /*notice*/) {});
        ctf::Cursor cursor(catalog);
        while (const ctf::Event* event = cursor.next()) take(*event);
    }
    collector_.folder().subdirectory(trace_folder).remove("archives");
    return total();
}

void Matches::watch(const std::function<bool()>& look) {
    collector_.run([&, seen = uint64_t{0}]() mutable -> std::optional<uint64_t> {
        for (; look(); os::sleep_for(os::millisecond)) {
            // Programs wake the collector only from its own sleep. While matches keep coming, a plain pause
            // spares them a system call for each.
            if (const uint64_t now = total(); std::exchange(seen, now) == now) return longest_sleep;
        }
        return std::nullopt;
    });
}

}  // namespace furrow::triggers
