// <lttng/save.h> and <lttng/load.h>.

#include "compat/ctl/client.hpp"

using namespace furrow::ctl;

struct lttng_save_session_attr : SaveRequest {};

struct lttng_load_session_attr : LoadRequest {
    /// In place of new_output, which holds the URLs of the two ports.
    std::string new_url;
};

namespace {

const char* if_set(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

}  // namespace

lttng_save_session_attr* lttng_save_session_attr_create() {
    return new (std::nothrow) lttng_save_session_attr;
}
void lttng_save_session_attr_destroy(lttng_save_session_attr* attr) { delete attr; }

const char* lttng_save_session_attr_get_session_name(lttng_save_session_attr* attr) {
    return attr != nullptr ? if_set(attr->session) : nullptr;
}

int lttng_save_session_attr_set_session_name(lttng_save_session_attr* attr, const char* session_name) {
    return number_of([&] { needed(attr).session = text_or_empty(session_name); });
}

const char* lttng_save_session_attr_get_output_url(lttng_save_session_attr* attr) {
    return attr != nullptr ? if_set(attr->folder) : nullptr;
}

int lttng_save_session_attr_set_output_url(lttng_save_session_attr* attr, const char* url) {
    return number_of([&] { needed(attr).folder = text_or_empty(url); });
}

int lttng_save_session_attr_get_overwrite(lttng_save_session_attr* attr) {
    return number_of([&] { return needed(attr).replaces; });
}

int lttng_save_session_attr_set_overwrite(lttng_save_session_attr* attr, int overwrite) {
    return number_of([&] { needed(attr).replaces = overwrite != 0; });
}

int lttng_save_session_attr_get_omit_output(lttng_save_session_attr* attr) {
    return number_of([&] { return needed(attr).omits_output; });
}

int lttng_save_session_attr_set_omit_output(lttng_save_session_attr* attr, int omit_output) {
    return number_of([&] { needed(attr).omits_output = omit_output != 0; });
}

int lttng_save_session_attr_get_omit_name(lttng_save_session_attr* attr) {
    return number_of([&] { needed(attr); });
}

int lttng_save_session_attr_set_omit_name(lttng_save_session_attr* attr, int omit_name) {
    return number_of([&] {
        needed(attr);
        require(omit_name == 0, LTTNG_ERR_NOT_SUPPORTED);
    });
}

int lttng_save_session(lttng_save_session_attr* attr) {
    return number_of([&] { call(operation::save, needed(attr)); });
}

lttng_load_session_attr* lttng_load_session_attr_create() {
    return new (std::nothrow) lttng_load_session_attr;
}
void lttng_load_session_attr_destroy(lttng_load_session_attr* attr) { delete attr; }

const char* lttng_load_session_attr_get_session_name(lttng_load_session_attr* attr) {
    return attr != nullptr ? if_set(attr->session) : nullptr;
}

int lttng_load_session_attr_set_session_name(lttng_load_session_attr* attr, const char* session_name) {
    return number_of([&] { needed(attr).session = text_or_empty(session_name); });
}

const char* lttng_load_session_attr_get_input_url(lttng_load_session_attr* attr) {
    return attr != nullptr ? if_set(attr->path) : nullptr;
}

int lttng_load_session_attr_set_input_url(lttng_load_session_attr* attr, const char* url) {
    return number_of([&] { needed(attr).path = text_or_empty(url); });
}

int lttng_load_session_attr_get_overwrite(lttng_load_session_attr* attr) {
    return number_of([&] { return needed(attr).replaces; });
}

int lttng_load_session_attr_set_overwrite(lttng_load_session_attr* attr, int overwrite) {
    return number_of([&] { needed(attr).replaces = overwrite != 0; });
}

const char* lttng_load_session_attr_get_override_session_name(lttng_load_session_attr* attr) {
    return attr != nullptr ? if_set(attr->new_name) : nullptr;
}

int lttng_load_session_attr_set_override_session_name(lttng_load_session_attr* attr,
                                                      const char* session_name) {
    return number_of([&] { needed(attr).new_name = text_or_empty(session_name); });
}

const char* lttng_load_session_attr_get_override_url(lttng_load_session_attr* attr) {
    return attr != nullptr ? if_set(attr->new_url) : nullptr;
}

int lttng_load_session_attr_set_override_url(lttng_load_session_attr* attr, const char* url) {
    return number_of([&] { needed(attr).new_url = text_or_empty(url); });
}

const char* lttng_load_session_attr_get_override_ctrl_url(lttng_load_session_attr* attr) {
    return attr != nullptr ? if_set(attr->new_output.url) : nullptr;
}

int lttng_load_session_attr_set_override_ctrl_url(lttng_load_session_attr* attr, const char* url) {
    return number_of([&] { needed(attr).new_output.url = text_or_empty(url); });
}

const char* lttng_load_session_attr_get_override_data_url(lttng_load_session_attr* attr) {
    return attr != nullptr ? if_set(attr->new_output.data_url) : nullptr;
}

int lttng_load_session_attr_set_override_data_url(lttng_load_session_attr* attr, const char* url) {
    return number_of([&] { needed(attr).new_output.data_url = text_or_empty(url); });
}

int lttng_load_session(lttng_load_session_attr* attr) {
    return number_of([&] {
        LoadRequest wanted = static_cast<const LoadRequest&>(needed(attr));
        require(wanted.new_output.url.empty() == wanted.new_output.data_url.empty());
        require(wanted.new_output.url.empty() || attr->new_url.empty());
        if (!attr->new_url.empty()) wanted.new_output.url = attr->new_url;
        call(operation::load, wanted);
    });
}
