#include "session/files/latest.hpp"

#include "ctf/reader/cursor.hpp"
#include "doctor/checks.hpp"
#include "os/error.hpp"

namespace furrow::doctor {

void check_latest_recording(Checks& checks) {
    std::filesystem::path trace;
    try {
        trace = session::latest_recording();
    } catch (const Error&) {
        return;
    }
    bool has_joined = false;
    try {
        ctf::Catalog catalog({trace}, [](const ctf::Notice& /*notice*/) {});
        // The check of its session tells more.
        if (catalog.is_live()) return;
        has_joined = !catalog.event_classes().empty();
        if (ctf::Cursor(catalog, {.exclusions = {"lttng_ust_statedump:*"}}).next() != nullptr) return;
    } catch (const Error&) {
        // Without a program there may be no trace at all.
    }
    checks.push_back(
        {"latest recording", Check::warning, trace.string() + " has no event of a program's own",
         has_joined ? "no event came that passed its rules, filters and levels"
                    : "no program joined it, or none had such events; ask 'furrow doctor PROGRAM', and let "
                      "FURROW_SESSION and LD_LIBRARY_PATH through any 'sudo' or 'env -i'"});
}

}  // namespace furrow::doctor
