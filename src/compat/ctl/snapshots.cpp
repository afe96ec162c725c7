// <lttng/snapshot.h>.

#include <memory>

#include "compat/ctl/outputs.hpp"

using namespace furrow;
using namespace furrow::ctl;

struct lttng_snapshot_output_list {
    std::vector<lttng_snapshot_output> outputs;
    size_t next = 0;
};

namespace {

SnapshotRequest request_of(const lttng_snapshot_output& output) {
    return {output.name, output.destination, output.max_bytes == UINT64_MAX ? 0 : output.max_bytes};
}

}  // namespace

lttng_snapshot_output* lttng_snapshot_output_create() { return new (std::nothrow) lttng_snapshot_output; }
void lttng_snapshot_output_destroy(lttng_snapshot_output* output) { delete output; }

uint32_t lttng_snapshot_output_get_id(const lttng_snapshot_output* output) { return output->id; }
uint64_t lttng_snapshot_output_get_maxsize(const lttng_snapshot_output* output) { return output->max_bytes; }
const char* lttng_snapshot_output_get_name(const lttng_snapshot_output* output) {
    return output->name.c_str();
}
const char* lttng_snapshot_output_get_ctrl_url(const lttng_snapshot_output* output) {
    return output->destination.url.c_str();
}
const char* lttng_snapshot_output_get_data_url(const lttng_snapshot_output* output) {
    return output->destination.data_url.c_str();
}

int lttng_snapshot_output_set_id(uint32_t id, lttng_snapshot_output* output) {
    return id == 0 ? -LTTNG_ERR_INVALID : number_of([&] { needed(output).id = id; });
}

int lttng_snapshot_output_set_size(uint64_t size, lttng_snapshot_output* output) {
    return number_of([&] { needed(output).max_bytes = size; });
}

int lttng_snapshot_output_set_name(const char* name, lttng_snapshot_output* output) {
    return number_of([&] { needed(output).name = needed_text(name); });
}

int lttng_snapshot_output_set_ctrl_url(const char* url, lttng_snapshot_output* output) {
    return number_of([&] { needed(output).destination.url = needed_text(url); });
}

int lttng_snapshot_output_set_data_url(const char* url, lttng_snapshot_output* output) {
    return number_of([&] { needed(output).destination.data_url = needed_text(url); });
}

int lttng_snapshot_output_set_local_path(const char* path, lttng_snapshot_output* output) {
    return number_of([&] {
        require(needed(path) == '/' || needed_text(path).starts_with("file:///"));
        needed(output).destination = {path, ""};
    });
}

int lttng_snapshot_output_set_network_url(const char* url, lttng_snapshot_output* output) {
    return number_of([&] {
        relay::Address::parse(needed_text(url));
        needed(output).destination = {url, ""};
    });
}

int lttng_snapshot_output_set_network_urls(const char* ctrl_url, const char* data_url,
                                           lttng_snapshot_output* output) {
    return number_of([&] {
        relay::Address::from_urls(needed_text(ctrl_url), needed_text(data_url));
        needed(output).destination = {ctrl_url, data_url};
    });
}

int lttng_snapshot_add_output(const char* session_name, lttng_snapshot_output* output) {
    return number_of([&] {
        const SnapshotRequest wanted = request_of(needed(output));
        output->id = call(operation::add_output, needed_text(session_name), wanted);
    });
}

int lttng_snapshot_del_output(const char* session_name, lttng_snapshot_output* output) {
    return number_of([&] {
        call(operation::delete_output, needed_text(session_name),
             needed(output).id != 0 ? std::to_string(output->id) : output->name);
    });
}

int lttng_snapshot_list_output(const char* session_name, lttng_snapshot_output_list** list) {
    return number_of([&] {
        needed(list) = nullptr;
        const session::Settings settings = call(operation::describe, needed_text(session_name)).settings;
        require(settings.output.empty(), LTTNG_ERR_NOT_SNAPSHOT_SESSION);
        auto made = std::make_unique<lttng_snapshot_output_list>();
        if (const session::SnapshotOutput& own = settings.snapshot_output; !own.folder.empty())
            made->outputs.push_back({own.id, own.max_bytes, own.name, destination_of(own.folder)});
        *list = made.release();
    });
}

lttng_snapshot_output* lttng_snapshot_output_list_get_next(lttng_snapshot_output_list* list) {
    return list != nullptr && list->next < list->outputs.size() ? &list->outputs[list->next++] : nullptr;
}

void lttng_snapshot_output_list_destroy(lttng_snapshot_output_list* list) { delete list; }

int lttng_snapshot_record(const char* session_name, lttng_snapshot_output* output, int /*wait*/) {
    return number_of([&] {
        call(operation::take_snapshot, needed_text(session_name),
             output != nullptr ? request_of(*output) : SnapshotRequest());
    });
}
