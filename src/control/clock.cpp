#include "control/clock.hpp"

#include <sys/mman.h>

#include <sstream>

#include "control/search_paths.hpp"
#include "os/clock.hpp"
#include "os/host.hpp"
#include "os/process.hpp"
#include "session/model/names.hpp"

namespace furrow::control {
namespace {

constexpr const char* variable = "LTTNG_UST_CLOCK_PLUGIN";

std::string chosen_plug_in(const os::Directory& run_directory) {
    if (std::string own = os::environment(variable); !own.empty()) return own;
    const os::File file = run_directory.open_if_present("supervisor", O_RDONLY);
    std::string path = file ? file.read_all() : "";
    return !path.empty() && file.is_locked() ? path : "";
}

std::vector<std::string> ask(const std::string& plug_in) {
    const os::Descriptor answer(memfd_create("clock", 0));
    if (!answer) os::fail_to("ask the clock plug-in", plug_in);
    const std::string number = std::to_string(answer.get());
    const SearchPath libraries = library_search_path();
    const std::string program = os::installation_prefix() / "lib/furrow/describe-clock";
    os::run_to_end({program, number}, {{variable, plug_in},
                                       {libraries.variable, libraries.value},
                                       {"FURROW_SESSION", ""},
                                       {"FURROW_RUNDIR", "/dev/null"},
                                       {"FURROW_ATTACH", "0"}});
    std::istringstream text(os::read_file("/proc/self/fd/" + number));
    std::vector<std::string> parts;
    while (std::getline(text, parts.emplace_back(), '\0')) continue;
    parts.pop_back();
    return parts;
}

}  // namespace

shm::Clock choose_clock(bool is_automatic, const os::Directory& run_directory,
                        session::TraceSettings& trace) {
    if (!is_automatic) return shm::Clock::monotonic;
    const std::string plug_in = chosen_plug_in(run_directory);
    if (plug_in.empty()) return os::counter_is_clock_source() ? shm::Clock::counter : shm::Clock::monotonic;
    const std::vector<std::string> parts = ask(plug_in);
    const uint64_t frequency = parts.size() == 6 ? std::stoull(parts[2]) : 0;
    if (frequency == 0) {
        throw Error("cannot use the clock plug-in " + plug_in + ": " +
                    (parts.size() == 1   ? parts[0]
                     : parts.size() == 6 ? "its frequency is 0"
                                         : "it crashed"));
    }
    std::string name = session::as_identifier(parts[3]);
    if (name.empty() || std::isdigit(name[0]) != 0) name.insert(0, "clock_");
    trace.plug_in = {frequency, name, parts[4], parts[5]};
    // A plug-in may count from each process's own start.
    trace.start_time = 0;
    trace.epoch_offset = static_cast<int64_t>(std::stoull(parts[1]) -
                                              __uint128_t{std::stoull(parts[0])} * os::second / frequency);
    return shm::Clock::plug_in;
}

void leave_clock_choice(const os::File& supervisors_file) {
    supervisors_file.resize(0);
    supervisors_file.write_at(0, os::environment(variable));
}

}  // namespace furrow::control
