#include "session/model/settings.hpp"

#include "os/clock.hpp"
#include "os/host.hpp"
#include "os/time_namespace.hpp"

namespace furrow::session {

TraceSettings TraceSettings::for_new_session(std::string name, ctf::Format format) {
    return {.name = std::move(name),
            .format = format,
            .identity = os::random_number(),
            .host = os::host_name(),
            .created = os::local_time(date_format),
            .boot_id = os::boot_id(),
            .start_time = os::monotonic_now(),
            .epoch_offset = os::monotonic_epoch_offset(),
            .namespace_offset = os::time_namespace_offset};
}

std::optional<time_t> TraceSettings::creation_time() const {
    tm parts{};
    if (strptime(created.c_str(), date_format, &parts) == nullptr) return std::nullopt;
    const long offset = parts.tm_gmtoff;
    return timegm(&parts) - offset;
}

}  // namespace furrow::session
