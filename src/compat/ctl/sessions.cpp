// <lttng/lttng.h>, <lttng/session.h>, <lttng/session-descriptor.h>, <lttng/handle.h> and <lttng/domain.h>.

#include "compat/ctl/client.hpp"
#include "relay/address.hpp"

using namespace furrow;
using namespace furrow::ctl;

struct lttng_session_descriptor {
    SessionRequest request;
};

namespace {

enum class Output { none, local, network };

lttng_session_descriptor* describe(const char* name, Output output, const char* url, const char* data_url,
                                   bool takes_snapshots, unsigned long long live_timer = 0) noexcept {
    lttng_session_descriptor* descriptor = nullptr;
    code_of([&] {
        Destination destination{text_or_empty(url), text_or_empty(data_url)};
        if (output == Output::local) require(url == nullptr || url[0] == '/');
        if (output == Output::network) {
            destination = {data_url != nullptr ? relay::Address::from_urls(destination.url, data_url).url()
                           : url != nullptr    ? relay::Address::parse(url).url()
                                               : relay::Address().url(),
                           ""};
        }
        require(live_timer <= UINT32_MAX);
        descriptor = new (std::nothrow)
            lttng_session_descriptor{{text_or_empty(name), output != Output::none, destination,
                                      takes_snapshots, static_cast<uint32_t>(live_timer)}};
    });
    return descriptor;
}

int create(const char* name, const char* url, bool takes_snapshots, uint32_t live_timer) noexcept {
    return number_of([&] {
        require(needed(name) != '\0');
        call(operation::create,
             {name, !text_or_empty(url).empty(), {text_or_empty(url), ""}, takes_snapshots, live_timer});
    });
}

int with_session(const Operation<void(std::string)>& operation, const char* name) noexcept {
    return number_of([&] { call(operation, needed_text(name)); });
}

}  // namespace

int lttng_session_daemon_alive() {
    return code_of([] { call(operation::check); }) == LTTNG_OK ? 1 : 0;
}

int lttng_set_tracing_group(const char* name) {
    return number_of([&] { set_tracing_group(needed_text(name)); });
}

lttng_handle* lttng_create_handle(const char* session_name, lttng_domain* domain) {
    lttng_handle* handle = nullptr;
    code_of([&] {
        const std::string name = text_or_empty(session_name);
        require(name.size() < sizeof handle->session_name);
        handle = allocate<lttng_handle>(1);
        copy_text(handle->session_name, name);
        if (domain != nullptr) handle->domain = *domain;
    });
    return handle;
}

void lttng_destroy_handle(lttng_handle* handle) { std::free(handle); }

int lttng_create_session(const char* name, const char* url) { return create(name, url, false, 0); }
int lttng_create_session_snapshot(const char* name, const char* snapshot_url) {
    return create(name, snapshot_url, true, 0);
}

int lttng_create_session_live(const char* name, const char* url, unsigned int timer_interval) {
    return timer_interval == 0 ? -LTTNG_ERR_INVALID : create(name, url, false, timer_interval);
}

lttng_error_code lttng_create_session_ext(lttng_session_descriptor* session_descriptor) {
    return code_of([&] {
        SessionRequest& request = needed(session_descriptor).request;
        request.name = call(operation::create, request);
    });
}

lttng_session_descriptor* lttng_session_descriptor_create(const char* name) {
    return describe(name, Output::none, nullptr, nullptr, false);
}

lttng_session_descriptor* lttng_session_descriptor_local_create(const char* name, const char* path) {
    return describe(name, Output::local, path, nullptr, false);
}

lttng_session_descriptor* lttng_session_descriptor_network_create(const char* name, const char* control_url,
                                                                  const char* data_url) {
    return describe(name, Output::network, control_url, data_url, false);
}

lttng_session_descriptor* lttng_session_descriptor_snapshot_create(const char* name) {
    return describe(name, Output::none, nullptr, nullptr, true);
}

lttng_session_descriptor* lttng_session_descriptor_snapshot_local_create(const char* name, const char* path) {
    return describe(name, Output::local, path, nullptr, true);
}

lttng_session_descriptor* lttng_session_descriptor_snapshot_network_create(const char* name,
                                                                           const char* control_url,
                                                                           const char* data_url) {
    return describe(name, Output::network, control_url, data_url, true);
}

lttng_session_descriptor* lttng_session_descriptor_live_create(const char* name,
                                                               unsigned long long live_timer_interval_us) {
    if (live_timer_interval_us == 0) return nullptr;
    return describe(name, Output::none, nullptr, nullptr, false, live_timer_interval_us);
}

lttng_session_descriptor* lttng_session_descriptor_live_network_create(
    const char* name, const char* control_url, const char* data_url,
    unsigned long long live_timer_interval_us) {
    if (live_timer_interval_us == 0) return nullptr;
    return describe(name, Output::network, control_url, data_url, false, live_timer_interval_us);
}

lttng_session_descriptor_status lttng_session_descriptor_get_session_name(
    const lttng_session_descriptor* descriptor, const char** name) {
    if (descriptor == nullptr || name == nullptr) return LTTNG_SESSION_DESCRIPTOR_STATUS_INVALID;
    *name = descriptor->request.name.empty() ? nullptr : descriptor->request.name.c_str();
    return *name == nullptr ? LTTNG_SESSION_DESCRIPTOR_STATUS_UNSET : LTTNG_SESSION_DESCRIPTOR_STATUS_OK;
}

void lttng_session_descriptor_destroy(lttng_session_descriptor* descriptor) { delete descriptor; }

int lttng_set_session_shm_path(const char* session_name, const char* shm_path) {
    return number_of(
        [&] { call(operation::set_buffer_folder, needed_text(session_name), text_or_empty(shm_path)); });
}

int lttng_set_consumer_url(lttng_handle* handle, const char* control_url, const char* data_url) {
    return number_of([&] {
        call(operation::set_output, text_in(needed(handle).session_name),
             {needed_text(control_url), text_or_empty(data_url)});
    });
}

int lttng_start_tracing(const char* session_name) { return with_session(operation::start, session_name); }
int lttng_stop_tracing(const char* session_name) { return with_session(operation::stop, session_name); }
int lttng_stop_tracing_no_wait(const char* session_name) {
    return with_session(operation::stop, session_name);
}
int lttng_regenerate_statedump(const char* session_name) {
    return with_session(operation::dump_state, session_name);
}
int lttng_regenerate_metadata(const char* session_name) {
    return with_session(operation::regenerate_metadata, session_name);
}
int lttng_metadata_regenerate(const char* session_name) {
    return with_session(operation::regenerate_metadata, session_name);
}

int lttng_data_pending(const char* session_name) {
    return number_of([&] {
        require(!call(operation::describe, needed_text(session_name)).is_recording,
                LTTNG_ERR_SESSION_STARTED);
    });
}

int lttng_destroy_session(const char* name) {
    return number_of([&] { call(operation::destroy, needed_text(name)); });
}
int lttng_destroy_session_no_wait(const char* name) { return lttng_destroy_session(name); }

int lttng_list_sessions(lttng_session** sessions) {
    return number_of([&] {
        needed(sessions) = nullptr;
        const std::vector<SessionFacts> list = call(operation::list_sessions);
        if (list.empty()) return list.size();
        *sessions = allocate<lttng_session>(list.size(), list.size() * sizeof(uint64_t));
        auto* creation_times = reinterpret_cast<uint64_t*>(*sessions + list.size());
        for (size_t index = 0; index < list.size(); ++index) {
            lttng_session& session = (*sessions)[index];
            copy_text(session.name, list[index].name);
            copy_text(session.path, list[index].listed_path);
            session.enabled = list[index].is_recording;
            session.snapshot_mode = list[index].settings.takes_snapshots;
            session.live_timer_interval = list[index].settings.live_timer;
            creation_times[index] = list[index].settings.trace.creation_time().value_or(0);
            session.extended.ptr = &creation_times[index];
        }
        return list.size();
    });
}

lttng_error_code lttng_session_get_creation_time(const lttng_session* session, uint64_t* creation_time) {
    return code_of(
        [&] { needed(creation_time) = needed(static_cast<const uint64_t*>(needed(session).extended.ptr)); });
}

int lttng_list_domains(const char* session_name, lttng_domain** domains) {
    return number_of([&] {
        needed(domains) = nullptr;
        const session::Definition definition = call(operation::define, needed_text(session_name));
        const std::vector<session::Domain> own = definition.domains();
        const auto count = static_cast<int>(own.size());
        if (count == 0) return 0;
        *domains = allocate<lttng_domain>(count);
        for (int index = 0; index < count; ++index) {
            (*domains)[index].type =
                static_cast<lttng_domain_type>(session::facts_of(own[index]).lttng_number);
            (*domains)[index].buf_type =
                definition.scheme == shm::Scheme::per_user ? LTTNG_BUFFER_PER_UID : LTTNG_BUFFER_PER_PID;
        }
        return count;
    });
}
