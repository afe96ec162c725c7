#include "runtime/libraries.hpp"

#include <furrow/detail/serialize.h>

#include "runtime/tracer.hpp"

namespace furrow::runtime {

void Libraries::update(const OwnEvents& events, const void* caller, bool is_silent) noexcept {
    if (!events.are_wanted(OwnEvents::lib_load, OwnEvents::lib_unload)) {
        known_ = {};
        return;
    }
    LoadedObjects objects;
    Vector<Library> present;
    while (objects.advance()) {
        if (!present.push({objects.base(), objects.inode()})) return;
    }
    if (present.empty()) return;
    std::swap(known_, present);
    const Vector<Library>& former = present;
    if (is_silent || former.empty()) return;

    const Audience everyone{nullptr, caller};
    for (const Library& library : former) {
        if (!std::binary_search(known_.begin(), known_.end(), library))
            events.write(OwnEvents::lib_unload, everyone, furrow_integer(library.base));
    }
    for (objects.rewind(); objects.advance();) {
        if (std::binary_search(former.begin(), former.end(), Library{objects.base(), objects.inode()}))
            continue;
        if (const auto object = objects.describe())
            events.write_object(OwnEvents::lib_load, everyone, *object);
    }
}

}  // namespace furrow::runtime

using namespace furrow::runtime;

void furrow_adapter_update_libraries(const void* caller) {
    const bool is_for_tracer = furrow_adapter_is_at_work;
    const LockedTracer tracer;
    tracer->libraries.update(tracer->own_events, caller, is_for_tracer);
}

void furrow_adapter_note_opened(const void* base, int flags, const long* name_space, const void* caller) {
    const LockedTracer tracer;
    if (!tracer->own_events.are_wanted(OwnEvents::dl_dlmopen, OwnEvents::dl_debug_link)) return;
    for (LoadedObjects objects; objects.advance();) {
        const auto object =
            objects.base() == reinterpret_cast<uintptr_t>(base) ? objects.describe() : std::nullopt;
        if (!object) continue;
        return tracer->own_events.write_object(
            name_space != nullptr ? OwnEvents::dl_dlmopen : OwnEvents::dl_dlopen, {nullptr, caller}, *object,
            flags, name_space != nullptr ? *name_space : 0);
    }
}

void furrow_adapter_note_closed(const void* base, const void* caller) {
    LockedTracer()->own_events.write(OwnEvents::dl_dlclose, {nullptr, caller},
                                     furrow_integer(reinterpret_cast<uintptr_t>(base)));
}
