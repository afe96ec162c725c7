#include "runtime/own_events.hpp"

#include <furrow/detail/serialize.h>

#include "runtime/attachment.hpp"
#include "runtime/for_helpers.hpp"

#pragma weak furrow_helper_records_addresses
#pragma weak furrow_helper_follows_libraries

namespace furrow::runtime {
namespace {

constexpr furrow_field base = number_field("baddr", 8, FURROW_FIELD_HEXADECIMAL);
constexpr furrow_field size = number_field("memsz", 8);
constexpr furrow_field path = string_field("path");
constexpr furrow_field has_id = number_field("has_build_id", 1);
constexpr furrow_field has_link = number_field("has_debug_link", 1);
constexpr furrow_field open_flags = number_field("flags", 4, FURROW_FIELD_SIGNED | FURROW_FIELD_HEXADECIMAL);

constexpr furrow_field no_fields[] = {{}};
constexpr furrow_field base_fields[] = {base, {}};
constexpr furrow_field procname_fields[] = {
    {"procname", FURROW_SHAPE_ARRAY, 1, FURROW_FIELD_TEXT | FURROW_FIELD_SIGNED, sizeof(ThreadFacts::name),
     nullptr},
    {}};
constexpr furrow_field bin_info_fields[] = {base,   size,     path, number_field("is_pic", 1),
                                            has_id, has_link, {}};
constexpr furrow_field load_fields[] = {base, size, path, has_id, has_link, {}};
constexpr furrow_field dlopen_fields[] = {base, size, open_flags, path, has_id, has_link, {}};
constexpr furrow_field dlmopen_fields[] = {
    base, size, number_field("nsid", 8, FURROW_FIELD_SIGNED), open_flags, path, has_id, has_link, {}};
constexpr furrow_field build_id_fields[] = {
    base, {"build_id", FURROW_SHAPE_SEQUENCE, 1, FURROW_FIELD_HEXADECIMAL, sizeof(size_t), nullptr}, {}};
constexpr furrow_field debug_link_fields[] = {base, number_field("crc", 4), string_field("filename"), {}};

/// In the order of OwnEvents::Event.
constexpr std::pair<const char*, const furrow_field*> events[] = {
    {"lttng_ust_statedump:start", no_fields},
    {"lttng_ust_statedump:procname", procname_fields},
    {"lttng_ust_statedump:end", no_fields},
    {"lttng_ust_statedump:bin_info", bin_info_fields},
    {"lttng_ust_statedump:build_id", build_id_fields},
    {"lttng_ust_statedump:debug_link", debug_link_fields},
    {"lttng_ust_lib:load", load_fields},
    {"lttng_ust_lib:build_id", build_id_fields},
    {"lttng_ust_lib:debug_link", debug_link_fields},
    {"lttng_ust_lib:unload", base_fields},
    {"lttng_ust_dl:dlmopen", dlmopen_fields},
    {"lttng_ust_dl:dlopen", dlopen_fields},
    {"lttng_ust_dl:build_id", build_id_fields},
    {"lttng_ust_dl:debug_link", debug_link_fields},
    {"lttng_ust_dl:dlclose", base_fields},
};
static_assert(std::size(events) == OwnEvents::event_count);

}  // namespace

bool OwnEvents::follows_libraries() noexcept { return &furrow_helper_follows_libraries != nullptr; }

void OwnEvents::declare(EventTypes& types) noexcept {
    const size_t count = follows_libraries() || has_late_helpers() ? event_count : lib_load;
    for (size_t event = 0; event < count; ++event) {
        const auto [name, fields] = events[event];
        if (types_[event] == nullptr) types_[event] = types.intern_own(name, fields);
        if (types_[event] != nullptr) types_[event]->is_loaded = true;
    }
}

bool OwnEvents::are_wanted(Event first, Event last, const Session* session) const noexcept {
    const auto leads_there = [session](const Binding& binding) {
        return session == nullptr || binding.channel->session == session;
    };
    return std::any_of(&types_[first], &types_[last] + 1, [&](const EventType* type) {
        return type != nullptr && std::ranges::any_of(type->plan().bindings, leads_there);
    });
}

void OwnEvents::write_list(Event event, const Audience& audience, furrow_value* values) const noexcept {
    const bool tells_state = event == dump_procname || (event >= dump_bin_info && event <= lib_unload);
    if (types_[event] != nullptr)
        write_own(*types_[event], values, audience,
                  !tells_state ? Delivery::recorded
                  : &furrow_helper_records_addresses != nullptr || has_late_helpers()
                      ? Delivery::both
                      : Delivery::both_for_addresses);
}

void OwnEvents::write_object(Event event, const Audience& audience, const LoadedObject& object, int flags,
                             long name_space) const noexcept {
    const furrow_value address = furrow_integer(object.base);
    const bool is_linked = object.debug_link[0] != '\0';
    furrow_value values[std::size(dlmopen_fields)] = {address, furrow_integer(object.size)};
    furrow_value* next = &values[2];
    if (event == dl_dlmopen) *next++ = furrow_integer(static_cast<uint64_t>(name_space));
    if (event == dl_dlmopen || event == dl_dlopen) *next++ = furrow_integer(static_cast<uint64_t>(flags));
    *next++ = furrow_elements(object.path.data(), object.path.size());
    if (event == dump_bin_info) *next++ = furrow_integer(object.is_position_independent);
    *next++ = furrow_integer(object.build_id_size != 0);
    *next++ = furrow_integer(is_linked);
    write_list(event, audience, values);

    const auto build_id = static_cast<Event>(event == dl_dlmopen ? dl_build_id : event + 1);
    if (object.build_id_size != 0)
        write(build_id, audience, address, furrow_elements(object.build_id, object.build_id_size));
    if (is_linked)
        write(static_cast<Event>(build_id + 1), audience, address, furrow_integer(object.debug_link_checksum),
              furrow_string(object.debug_link));
}

}  // namespace furrow::runtime
