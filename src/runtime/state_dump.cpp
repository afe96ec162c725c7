#include "runtime/state_dump.hpp"

#include <furrow/detail/serialize.h>

#include "runtime/facts.hpp"
#include "runtime/session.hpp"

namespace furrow::runtime {

void StateDump::read_environment() noexcept {
    omits_name_ = secure_getenv("LTTNG_UST_WITHOUT_PROCNAME_STATEDUMP") != nullptr;
    omits_objects_ = secure_getenv("LTTNG_UST_WITHOUT_BADDR_STATEDUMP") != nullptr;
}

void StateDump::write(const OwnEvents& events, Session& session) const noexcept {
    if (!session.take_dump_request(
            events.are_wanted(OwnEvents::dump_start, OwnEvents::dump_debug_link, &session)))
        return;
    const Audience audience{&session, __builtin_return_address(0)};
    events.write(OwnEvents::dump_start, audience);
    char name[sizeof(ThreadFacts::name)];
    read_process_name(name);
    if (!omits_name_) events.write(OwnEvents::dump_procname, audience, furrow_elements(name, sizeof name));
    if (!omits_objects_ &&
        events.are_wanted(OwnEvents::dump_bin_info, OwnEvents::dump_debug_link, &session)) {
        for (LoadedObjects objects; objects.advance();) {
            if (const auto object = objects.describe())
                events.write_object(OwnEvents::dump_bin_info, audience, *object);
        }
    }
    events.write(OwnEvents::dump_end, audience);
}

}  // namespace furrow::runtime
