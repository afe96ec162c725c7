// <lttng/channel.h>.

#include "compat/ctl/client.hpp"
#include "session/model/channel_attributes.hpp"

using namespace furrow;
using namespace furrow::ctl;

namespace {

/// What `attr.extended` points to, in the channel's own block of memory.
struct Extension {
    uint64_t discarded = 0;
    uint64_t monitor_timer = session::Channel().monitor_timer;
    /// Microseconds, or -1.
    int64_t blocking_timeout = 0;
};

Extension& extension_of(const lttng_channel* channel) {
    return needed(static_cast<Extension*>(needed(channel).attr.extended.ptr));
}

lttng_channel* allocate_channels(size_t count) {
    auto* channels = allocate<lttng_channel>(count, count * sizeof(Extension));
    auto* extensions = reinterpret_cast<Extension*>(channels + count);
    for (size_t index = 0; index < count; ++index)
        channels[index].attr.extended.ptr = new (&extensions[index]) Extension;
    return channels;
}

unsigned int timer(uint64_t microseconds) {
    return static_cast<unsigned int>(std::min<uint64_t>(microseconds, UINT_MAX));
}

void describe(lttng_channel& to, const session::Channel& channel, uint32_t live_timer, uint64_t discarded) {
    copy_text(to.name, channel.name);
    to.enabled = channel.enabled;
    to.attr.overwrite = channel.overwrite;
    to.attr.subbuf_size = channel.subbuffer_size;
    to.attr.num_subbuf = channel.subbuffer_count;
    to.attr.switch_timer_interval = timer(channel.switch_timer);
    to.attr.read_timer_interval = timer(channel.read_timer);
    to.attr.output = LTTNG_EVENT_MMAP;
    to.attr.tracefile_size = channel.file_size;
    to.attr.tracefile_count = channel.file_count;
    to.attr.live_timer_interval = live_timer;
    extension_of(&to) = {discarded, channel.monitor_timer,
                         session::timeout_in_microseconds(channel.blocking_timeout)};
}

}  // namespace

void lttng_channel_set_default_attr(lttng_domain* domain, lttng_channel_attr* attr) {
    if (domain == nullptr || attr == nullptr) return;
    void* const extension = attr->extended.ptr;
    *attr = {};
    attr->overwrite = -1;
    attr->subbuf_size = domain->buf_type == LTTNG_BUFFER_PER_UID ? 512U << 10U : 16U << 10U;
    attr->num_subbuf = 4;
    attr->output = LTTNG_EVENT_MMAP;
    attr->extended.ptr = extension;
    if (extension != nullptr) *static_cast<Extension*>(extension) = {};
}

// Also for the kernel, so that the refusal comes from lttng_enable_channel(), which can say why.
lttng_channel* lttng_channel_create(lttng_domain* domain) {
    lttng_channel* channel = nullptr;
    code_of([&] {
        require(needed(domain).type == LTTNG_DOMAIN_UST || domain->type == LTTNG_DOMAIN_KERNEL);
        channel = allocate_channels(1);
        lttng_channel_set_default_attr(domain, &channel->attr);
    });
    return channel;
}

void lttng_channel_destroy(lttng_channel* channel) { std::free(channel); }

int lttng_enable_channel(lttng_handle* handle, lttng_channel* chan) {
    return number_of([&] {
        const Place place = place_of(handle);
        const lttng_channel_attr& attr = needed(chan).attr;
        require(place.domain == session::Domain::user, LTTNG_ERR_INVALID_CHANNEL_DOMAIN);
        require(attr.output == LTTNG_EVENT_MMAP, LTTNG_ERR_NOT_SUPPORTED);
        const Extension extension = attr.extended.ptr != nullptr ? extension_of(chan) : Extension();
        const session::Channel channel{
            .name = text_in(chan->name),
            .overwrite = attr.overwrite > 0,
            .subbuffer_size = attr.subbuf_size,
            .subbuffer_count = attr.num_subbuf,
            .blocking_timeout = session::timeout_from_microseconds(extension.blocking_timeout),
            .switch_timer = attr.switch_timer_interval,
            .read_timer = attr.read_timer_interval,
            .monitor_timer = extension.monitor_timer,
            .file_size = attr.tracefile_size,
            .file_count = attr.tracefile_count};
        call(operation::enable_channel, place, channel, attr.overwrite >= 0);
    });
}

int lttng_disable_channel(lttng_handle* handle, const char* name) {
    return number_of([&] { call(operation::disable_channel, place_of(handle), needed_text(name)); });
}

int lttng_list_channels(lttng_handle* handle, lttng_channel** channels) {
    return number_of([&] {
        needed(channels) = nullptr;
        const Place place = place_of(handle);
        std::vector<session::Channel> list = call(operation::define, place.session).channels;
        // The channels of loggers are listed in user space.
        if (place.domain != session::Domain::user || list.empty()) return size_t{0};
        const uint32_t live_timer = call(operation::describe, place.session).settings.live_timer;
        std::vector<uint64_t> discarded = call(operation::count_discarded, place.session);
        discarded.resize(list.size());
        *channels = allocate_channels(list.size());
        for (size_t index = 0; index < list.size(); ++index)
            describe((*channels)[index], list[index], live_timer, discarded[index]);
        return list.size();
    });
}

int lttng_channel_get_discarded_event_count(lttng_channel* chan, uint64_t* discarded_events) {
    return number_of([&] { needed(discarded_events) = extension_of(chan).discarded; });
}

int lttng_channel_get_lost_packet_count(lttng_channel* chan, uint64_t* lost_packets) {
    return number_of([&] {
        require(chan != nullptr);
        needed(lost_packets) = 0;
    });
}

int lttng_channel_get_monitor_timer_interval(lttng_channel* chan, uint64_t* monitor_timer_interval) {
    return number_of([&] { needed(monitor_timer_interval) = extension_of(chan).monitor_timer; });
}

int lttng_channel_set_monitor_timer_interval(lttng_channel* chan, uint64_t monitor_timer_interval) {
    return number_of([&] { extension_of(chan).monitor_timer = monitor_timer_interval; });
}

int lttng_channel_get_blocking_timeout(lttng_channel* chan, int64_t* blocking_timeout) {
    return number_of([&] { needed(blocking_timeout) = extension_of(chan).blocking_timeout; });
}

int lttng_channel_set_blocking_timeout(lttng_channel* chan, int64_t blocking_timeout) {
    return number_of([&] {
        // LTTng's limit: milliseconds in 32 bits.
        require(blocking_timeout >= -1 && blocking_timeout / 1000 <= INT32_MAX);
        extension_of(chan).blocking_timeout = blocking_timeout;
    });
}
