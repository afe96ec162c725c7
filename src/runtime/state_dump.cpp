#include "runtime/state_dump.hpp"

#include <furrow/detail/serialize.h>

#include "runtime/facts.hpp"
#include "runtime/loaded_objects.hpp"
#include "runtime/write.hpp"

namespace furrow::runtime {
namespace {

constexpr furrow_field number(const char* name, uint8_t size, uint16_t flags = 0) {
    return {name, FURROW_SHAPE_NUMBER, size, flags, 0, nullptr};
}
constexpr furrow_field string(const char* name) { return {name, FURROW_SHAPE_STRING, 0, 0, 0, nullptr}; }

constexpr furrow_field base = number("baddr", 8, FURROW_FIELD_HEXADECIMAL);
constexpr furrow_field no_fields[] = {{}};
constexpr furrow_field procname_fields[] = {
    {"procname", FURROW_SHAPE_ARRAY, 1, FURROW_FIELD_TEXT | FURROW_FIELD_SIGNED, sizeof(ThreadFacts::name),
     nullptr},
    {}};
constexpr furrow_field bin_info_fields[] = {base,
                                            number("memsz", 8),
                                            string("path"),
                                            number("is_pic", 1),
                                            number("has_build_id", 1),
                                            number("has_debug_link", 1),
                                            {}};
constexpr furrow_field build_id_fields[] = {
    base, {"build_id", FURROW_SHAPE_SEQUENCE, 1, FURROW_FIELD_HEXADECIMAL, sizeof(size_t), nullptr}, {}};
constexpr furrow_field debug_link_fields[] = {base, number("crc", 4), string("filename"), {}};

/// In the order of StateDump::Event.
constexpr std::pair<const char*, const furrow_field*> events[] = {
    {"lttng_ust_statedump:start", no_fields},
    {"lttng_ust_statedump:procname", procname_fields},
    {"lttng_ust_statedump:bin_info", bin_info_fields},
    {"lttng_ust_statedump:build_id", build_id_fields},
    {"lttng_ust_statedump:debug_link", debug_link_fields},
    {"lttng_ust_statedump:end", no_fields},
};

}  // namespace

void StateDump::read_environment() noexcept {
    omits_name_ = secure_getenv("LTTNG_UST_WITHOUT_PROCNAME_STATEDUMP") != nullptr;
    omits_objects_ = secure_getenv("LTTNG_UST_WITHOUT_BADDR_STATEDUMP") != nullptr;
}

void StateDump::declare(EventTypes& types) noexcept {
    for (size_t event = 0; event < event_count; ++event) {
        const auto [name, fields] = events[event];
        if (types_[event] == nullptr)
            types_[event] =
                types.intern({sizeof(furrow_description), name, fields, nullptr, nullptr, nullptr, nullptr});
        if (types_[event] != nullptr) types_[event]->is_loaded = true;
    }
}

bool StateDump::goes_to(Event event, const Session& session) const noexcept {
    return types_[event] != nullptr &&
           std::ranges::any_of(types_[event]->plan().bindings,
                               [&](const Binding& binding) { return binding.channel->session == &session; });
}

bool StateDump::is_recorded_by(const Session& session) const noexcept {
    return std::ranges::any_of(
        std::initializer_list<Event>{start, procname, bin_info, build_id, debug_link, end},
        [&](Event event) { return goes_to(event, session); });
}

template <typename... Values>
void StateDump::emit(Event event, const Session& session, Values... values) const noexcept {
    furrow_value list[] = {values..., {}};
    if (types_[event] != nullptr) write_to_session(*types_[event], list, session);
}

void StateDump::write(const Session& session) const noexcept {
    struct Target {
        const StateDump& dump;
        const Session& session;
    } target{*this, session};
    const auto write_object = [](void* data, const LoadedObject& object) {
        const auto& [dump, to] = *static_cast<Target*>(data);
        const furrow_value address = furrow_integer(object.base);
        const bool has_link = object.debug_link[0] != '\0';
        dump.emit(bin_info, to, address, furrow_integer(object.size),
                  furrow_elements(object.path.data(), object.path.size()),
                  furrow_integer(object.is_position_independent), furrow_integer(object.build_id_size != 0),
                  furrow_integer(has_link));
        if (object.build_id_size != 0)
            dump.emit(build_id, to, address, furrow_elements(object.build_id, object.build_id_size));
        if (has_link)
            dump.emit(debug_link, to, address, furrow_integer(object.debug_link_checksum),
                      furrow_string(object.debug_link));
    };

    emit(start, session);
    char name[sizeof(ThreadFacts::name)];
    read_process_name(name);
    if (!omits_name_) emit(procname, session, furrow_elements(name, sizeof name));
    if (!omits_objects_ &&
        (goes_to(bin_info, session) || goes_to(build_id, session) || goes_to(debug_link, session)))
        for_each_loaded_object(write_object, &target);
    emit(end, session);
}

}  // namespace furrow::runtime
