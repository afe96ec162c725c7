#include "control/rotations.hpp"

#include "os/error.hpp"
#include "os/spool.hpp"
#include "session/model/stored.hpp"

namespace furrow::control {

FURROW_STORED(RotationNews, session, chunk, archive, time)

void tell_triggers(const std::filesystem::path& run_directory, const RotationNews& news) {
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator(run_directory / "sessions", error)) {
        try {
            if (entry.path().filename().string().starts_with(session::trigger_prefix) &&
                exists(entry.path() / rotations_spool, error))
                os::Spool::post(os::Directory(entry.path() / rotations_spool), session::encode(news));
        } catch (const SystemError&) {
            // It has just been removed, or its file system is full.
        }
    }
}

}  // namespace furrow::control

FURROW_CODED(furrow::control::RotationNews);
