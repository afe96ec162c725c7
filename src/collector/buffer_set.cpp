#include "collector/buffer_set.hpp"

#include "os/error.hpp"
#include "shm/buffer_files.hpp"

namespace furrow::collector {

BufferSet::BufferSet(const SessionParts& session, TraceOwner owner, const std::string& folder,
                     RegistryFile registry, Catalog catalog)
    : session_(session),
      registry_(std::move(registry)),
      owner_(std::move(owner)),
      writer_(ctf::metadata_writer(session.settings.format)),
      folder_(session.sink.make_trace(folder)),
      catalog_(std::move(catalog)) {
    if (session.settings.has_metadata_packets) folder_->use_packets(uuid_of_trace(session.settings, owner_));
    folder_->start_over(preamble());
}

std::string BufferSet::preamble() const {
    return writer_.preamble(class_of_trace(session_.settings, owner_));
}

void BufferSet::rewrite_metadata() {
    folder_->start_over(preamble());
    folder_->flush_metadata();
}

void BufferSet::regenerate_metadata() {
    folder_->distrust_metadata();
    rewrite_metadata();
}

void BufferSet::add_channel(uint32_t number) {
    const session::ConfigFile& config = session_.config;
    const shm::ChannelConfig settings = config.channels()[number];
    os::File progress;
    try {
        if (session_.progress != nullptr)
            progress =
                session_.progress->open(owner_.set_name + "." + std::to_string(number), O_RDWR | O_CREAT);
    } catch (const SystemError&) {
        // Only a collector that takes over needs the progress file.
    }
    ChannelOutput output{.folder = *folder_,
                         .checkpoint = session_.checkpoint,
                         .uuid = uuid_of_trace(session_.settings, owner_),
                         .number = number,
                         .name = std::string(config.blob()[settings.name]),
                         .start_time = session_.settings.start_time,
                         .file_size = settings.file_size,
                         .file_count = settings.file_count,
                         .is_copy = session_.progress == nullptr,
                         .progress = std::move(progress),
                         .is_live = session_.sink.is_live()};
    auto channel = std::make_unique<ChannelCollector>(config, std::move(output));
    folder_->add_metadata(channel->declaration(session_.settings, writer_));
    channels_.push_back(std::move(channel));
}

void BufferSet::refresh() {
    registry_.read_into(catalog_);
    const shm::Items<shm::ChannelConfig> configured = session_.config.channels();
    for (uint32_t number = 0; number < configured.size() && channels_.size() < configured.size(); ++number) {
        const auto is_it = [number](const auto& channel) { return channel->number() == number; };
        if (configured[number].sealed != 0 && std::ranges::none_of(channels_, is_it)) add_channel(number);
    }
    for (const auto& channel : channels_) folder_->add_metadata(channel->declare_events(catalog_, writer_));
    folder_->flush_metadata();
}

bool BufferSet::replace_deleted_trace() {
    if (!folder_->was_deleted()) return false;
    for (const auto& channel : channels_)
        channel->for_each_stream([](StreamWriter& stream) { stream.forget_deleted_file(); });
    rewrite_metadata();
    return true;
}

std::string BufferSet::rings_name(const ChannelCollector& channel) const {
    return owner_.set_name + "." + std::to_string(channel.number());
}

std::optional<std::string> BufferSet::mend_registry() {
    return registry_.mend() ? std::optional(registry_.damage()) : std::nullopt;
}

std::vector<std::string> BufferSet::mend_rings() {
    std::vector<std::string> diagnostics;
    if (session_.progress == nullptr) return diagnostics;
    for (const auto& channel : channels_) {
        if (!channel->has_rings()) continue;
        const std::string name = rings_name(*channel);
        const std::optional<struct stat> status = session_.buffers.status(name);
        const std::string path = session_.buffers.path() / name;
        if (!status || !channel->are_its_rings(*status)) {
            if (session_.buffers.status(owner_.set_name + ".registry"))
                diagnostics.push_back(path +
                                      " was deleted; programs that have started since are not recorded");
        } else if (channel->need_reopening(*status) && channel->reopen_rings()) {
            diagnostics.push_back(path +
                                  " was cut short; the events in it are lost, and programs that wrote to it "
                                  "just then have got SIGBUS");
        }
    }
    return diagnostics;
}

std::optional<struct stat> BufferSet::find_rings() {
    std::optional<struct stat> unfinished;
    for (const auto& channel : channels_) {
        channel->free_abandoned_lanes(registry_.file());
        if (channel->has_rings()) continue;
        os::File file = session_.buffers.open_if_present(rings_name(*channel),
                                                         session_.progress == nullptr ? O_RDONLY : O_RDWR);
        if (!file || !is_owners(file)) continue;
        const struct stat status = file.status();
        channel->open_rings(std::move(file));
        if (!channel->has_rings()) unfinished = status;
    }
    return unfinished;
}

RetainedRecords BufferSet::retained_records() const {
    try {
        const os::File file = session_.buffers.open_if_present(owner_.set_name + ".kept", O_RDONLY);
        if (file && is_owners(file)) return RetainedRecords(file);
    } catch (const SystemError&) {
        // The retained records are only copies, so no event is lost without them.
    }
    return RetainedRecords({});
}

void BufferSet::repeat_overwritten(const TimeMap& times) const {
    const RetainedRecords kept = retained_records();
    for (const auto& channel : channels_) channel->repeat_overwritten(kept, times);
}

/// A second link may lead to a file that was never meant as buffers.
bool BufferSet::is_owners(const os::File& file) const {
    return file.status().st_uid == owner_.user && file.status().st_nlink == 1;
}

uint64_t BufferSet::undelivered_events() const noexcept {
    uint64_t events = 0;
    for (const auto& channel : channels_) events += channel->undelivered_events();
    return events;
}

void BufferSet::add_signs(Signs& signs) const {
    signs.add_file(registry_.file().descriptor());
    if (owner_.process) signs.add(has_programs() ? 1 : 0);
    for (const auto& channel : channels_) channel->add_signs(signs);
}

bool BufferSet::has_programs() const noexcept { return shm::has_programs(registry_.file().descriptor()); }

}  // namespace furrow::collector
