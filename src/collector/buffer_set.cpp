#include "collector/buffer_set.hpp"

#include "shm/buffer_files.hpp"

namespace furrow::collector {

// A file's owner is the one thing about it that its writer cannot choose.
BufferSet::BufferSet(const SessionParts& session, const std::string& name, os::File registry)
    : session_(session),
      registry_(std::move(registry)),
      owner_{name, registry_.status().st_uid},
      writer_(ctf::metadata_writer(session.settings.format)),
      folder_(session.output, owner_.folder()) {
    folder_.add_metadata(writer_.preamble(class_of_trace(session.settings, owner_)));
    refresh();
}

void BufferSet::add_channel(uint32_t number) {
    const ConfigFile& config = session_.config;
    os::File progress;
    try {
        progress = session_.progress.open(owner_.set_name + "." + std::to_string(number), O_RDWR | O_CREAT);
    } catch (const SystemError&) {
        // Only a collector that takes over needs it.
    }
    ChannelOutput output{folder_,
                         uuid_of_trace(session_.settings, owner_),
                         number,
                         std::string(config.blob()[config.channels()[number].name]),
                         session_.settings.start_time,
                         std::move(progress)};
    by_number_[number] =
        channels_.emplace_back(std::make_unique<ChannelCollector>(config, std::move(output))).get();
    folder_.add_metadata(channels_.back()->declaration(writer_));
}

void BufferSet::refresh() {
    catalog_.refresh(registry_);
    const shm::Items<shm::ChannelConfig> configured = session_.config.channels();
    for (uint32_t number = 0; number < configured.size(); ++number) {
        if (configured[number].sealed != 0 && !by_number_.contains(number)) add_channel(number);
    }
    for (const auto& channel : channels_) folder_.add_metadata(channel->declare_events(catalog_, writer_));
    folder_.flush_metadata();
}

void BufferSet::find_rings() {
    for (const auto& [number, channel] : by_number_) {
        if (channel->has_rings()) continue;
        const os::File file =
            session_.buffers.open_if_present(owner_.set_name + "." + std::to_string(number), O_RDWR);
        if (file && file.status().st_uid == owner_.user) channel->open_rings(file);
    }
}

bool BufferSet::has_programs() const noexcept { return shm::has_programs(registry_.descriptor()); }

}  // namespace furrow::collector
