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
        if (!present.push({objects.base(), shm::checksum(objects.path())})) return;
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
        if (std::binary_search(former.begin(), former.end(),
                               Library{objects.base(), shm::checksum(objects.path())}))
            continue;
        if (const auto object = objects.describe())
            events.write_object(OwnEvents::lib_load, everyone, *object);
    }
}

void Libraries::add(const OwnEvents& events, uint64_t base, const char* name, const void* caller,
                    bool is_silent) noexcept {
    if (known_.empty()) return update(events, caller, is_silent);
    const auto place =
        static_cast<size_t>(std::ranges::lower_bound(known_, base, {}, &Library::base) - known_.begin());
    const uint64_t name_checksum = shm::checksum(name);
    if (place < known_.size() && known_[place].base == base) {
        const uint64_t former = std::exchange(known_[place].name, name_checksum);
        if (former != 0 && former != name_checksum) update(events, caller, is_silent);
        return;
    }
    Vector<char> path;
    const std::optional<LoadedObject> object = describe_loaded(base, name, path);
    if (!object || !known_.push({base, shm::checksum(object->path), name_checksum})) return;
    std::rotate(known_.begin() + place, known_.end() - 1, known_.end());
    if (!is_silent) events.write_object(OwnEvents::lib_load, {nullptr, caller}, *object);
}

void Libraries::remove(const OwnEvents& events, bool (*is_loaded)(const void* base), const void* caller,
                       bool is_silent) noexcept {
    known_.remove_if([&](const Library& library) {
        if (is_loaded(reinterpret_cast<const void*>(library.base))) return false;
        if (!is_silent) events.write(OwnEvents::lib_unload, {nullptr, caller}, furrow_integer(library.base));
        return true;
    });
}

}  // namespace furrow::runtime

using namespace furrow::runtime;

void furrow_adapter_update_libraries(const void* caller) {
    const bool is_for_tracer = furrow_adapter_is_at_work;
    const LockedTracer tracer;
    tracer->libraries.update(tracer->own_events, caller, is_for_tracer);
}

void furrow_adapter_note_loaded(const void* base, const char* name, const void* caller) {
    const bool is_for_tracer = furrow_adapter_is_at_work;
    const LockedTracer tracer;
    tracer->libraries.add(tracer->own_events, reinterpret_cast<uintptr_t>(base), name, caller, is_for_tracer);
}

void furrow_adapter_note_unloaded(bool (*is_loaded)(const void* base), const void* caller) {
    const bool is_for_tracer = furrow_adapter_is_at_work;
    const LockedTracer tracer;
    tracer->libraries.remove(tracer->own_events, is_loaded, caller, is_for_tracer);
}

void furrow_adapter_note_opened(const void* base, const char* name, int flags, const long* name_space,
                                const void* caller) {
    const LockedTracer tracer;
    if (!tracer->own_events.are_wanted(OwnEvents::dl_dlmopen, OwnEvents::dl_debug_link)) return;
    Vector<char> path;
    if (const auto object = describe_loaded(reinterpret_cast<uintptr_t>(base), name, path))
        tracer->own_events.write_object(name_space != nullptr ? OwnEvents::dl_dlmopen : OwnEvents::dl_dlopen,
                                        {nullptr, caller}, *object, flags,
                                        name_space != nullptr ? *name_space : 0);
}

void furrow_adapter_note_closed(const void* base, const void* caller) {
    LockedTracer()->own_events.write(OwnEvents::dl_dlclose, {nullptr, caller},
                                     furrow_integer(reinterpret_cast<uintptr_t>(base)));
}
