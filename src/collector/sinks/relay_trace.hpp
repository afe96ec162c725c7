#pragma once

#include <map>

#include "collector/sinks/relay_sink.hpp"

namespace furrow::collector {

/// A trace on a relay.
class RelayTrace final : public TraceSink {
public:
    RelayTrace(RelaySink& sink, std::string subfolder) : TraceSink(std::move(subfolder)), sink_(sink) {}
    ~RelayTrace() override;

    void flush_metadata() override;
    void distrust_metadata() override { is_distrusted_ = true; }
    bool append(const StreamFile& file, FilePlace& place, std::string_view packet, uint64_t events) override;

    bool reuses_files() const noexcept override { return true; }
    /// Numbering continues, because live viewers go on reading the stream.
    uint64_t number_after_clearing(uint64_t next) const noexcept override { return next; }
    uint64_t awaiting_acknowledgement(uint64_t events) const noexcept override { return events; }
    bool wait_for_space() override;
    Unacknowledged unacknowledged(StreamKey stream) override;
    void tell_quiet(StreamKey stream, uint64_t time) override;

private:
    using StreamPointer = relay::Client::StreamPointer;

    /// A stream's files. The last is being written; the others await acknowledgement.
    struct Files {
        std::string name;
        std::vector<StreamPointer> streams;
    };

    void send_metadata(relay::Client& client);

    RelaySink& sink_;
    StreamPointer metadata_;
    /// The metadata that the relay has, the bytes that it was sent as, and in which chunk.
    std::string text_;
    std::string sent_;
    uint64_t chunk_ = 0;
    bool is_distrusted_ = false;
    std::map<StreamKey, Files> files_;
};

}  // namespace furrow::collector
