#include "collector/sinks/relay_trace.hpp"

namespace furrow::collector {

RelayTrace::~RelayTrace() {
    for (const auto& [key, files] : files_) files.streams.back()->is_ending = true;
    if (metadata_) metadata_->is_ending = true;
}

void RelayTrace::send_metadata(relay::Client& client) {
    // babeltrace2 needs this signature at the start of each part of a live trace's metadata.
    constexpr std::string_view signature = "/* CTF 1.8 */\n";
    const bool is_new = !metadata_ || metadata_->is_cut;
    if (is_new) metadata_ = client.add_stream(subfolder(), "metadata");
    // Viewers go on at their offset in the next chunk's file, so that gets the very same bytes.
    if ((std::exchange(chunk_, sink_.chunk()) != sink_.chunk() || is_new) && !sent_.empty())
        client.send_metadata(*metadata_, sent_);
    if (bytes_written_ == metadata_size()) return;
    std::string part = unwritten_metadata();
    if (bytes_written_ == 0 && !std::exchange(is_distrusted_, false) && part.starts_with(text_)) {
        part.erase(0, text_.size());
    } else if (bytes_written_ == 0) {
        client.reset_metadata(*metadata_);
        text_ = sent_ = "";
    }
    bytes_written_ = metadata_size();
    if (part.empty()) return;
    text_ += part;
    if (sink_.is_live() && sent_.starts_with(signature)) part.insert(0, signature);
    client.send_metadata(*metadata_, part);
    sent_ += part;
}

void RelayTrace::flush_metadata() {
    const std::lock_guard lock(sink_.mutex());
    // A live viewer forgets a trace without streams, so a live trace's metadata waits for the first packet.
    if (sink_.client() != nullptr && (!sink_.is_live() || (metadata_ && !metadata_->is_cut)))
        send_metadata(*sink_.client());
}

bool RelayTrace::append(const StreamFile& file, FilePlace& place, std::string_view packet, uint64_t events) {
    const std::lock_guard lock(sink_.mutex());
    relay::Client* client = sink_.client();
    if (client == nullptr) return false;
    Files& files = files_[file.stream];
    if (!files.streams.empty() && files.streams.back()->is_cut) files = {};
    const bool is_new = std::exchange(files.name, file.name) != file.name;
    if (is_new) {
        if (!files.streams.empty()) files.streams.back()->is_ending = true;
        files.streams.push_back(
            client->add_stream(subfolder(), file.name, file.size_limit, file.count_limit));
    }
    send_metadata(*client);
    client->send_packet(*files.streams.back(), packet, index_entry_of(packet, place.bytes), events);
    if (is_new) sink_.note_new_stream();
    place = {place.bytes + packet.size(), place.packets + 1};
    sink_.exchange(0);
    return true;
}

bool RelayTrace::wait_for_space() {
    const std::lock_guard lock(sink_.mutex());
    return sink_.wait_for_space();
}

Unacknowledged RelayTrace::unacknowledged(StreamKey stream) {
    const std::lock_guard lock(sink_.mutex());
    const auto found = files_.find(stream);
    if (found == files_.end()) return {UINT64_MAX, true};
    std::vector<StreamPointer>& streams = found->second.streams;
    const auto unacknowledged = [](const StreamPointer& each) {
        return each->sent.events - each->confirmed.events;
    };
    std::erase_if(streams,
                  [&](const StreamPointer& each) { return each->is_ending && unacknowledged(each) == 0; });
    Unacknowledged total{.is_final = streams.back()->is_cut};
    for (const StreamPointer& each : streams) total.events += unacknowledged(each);
    return total;
}

void RelayTrace::tell_quiet(StreamKey stream, uint64_t time) {
    const std::lock_guard lock(sink_.mutex());
    const auto found = files_.find(stream);
    if (found != files_.end() && !found->second.streams.back()->is_cut)
        sink_.client()->send_beacon(*found->second.streams.back(), stream.first, time);
}

}  // namespace furrow::collector
