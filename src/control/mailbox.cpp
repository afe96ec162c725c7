#include "control/mailbox.hpp"

#include "os/error.hpp"
#include "session/files/run_directory.hpp"
#include "session/model/stored.hpp"

namespace furrow::collector {
FURROW_STORED(Tally, kept, bytes, losses)
}  // namespace furrow::collector

namespace furrow::control {

FURROW_STORED(Diagnostics, warnings, losses, failures)

template <typename Visit>
void visit_members(Request& request, Visit visit) {
    visit("kind", request.kind);
    visit("name", request.name);
    visit("most_bytes", request.max_bytes);
    visit("channel", request.channel);
    visit("age", request.age);
    visit("rings_doorbells", request.rings_doorbells);
    visit("serial", request.serial);
}
FURROW_STORED_BY_KEYS(Request)

template <typename Visit>
void visit_members(Reply& reply, Visit visit) {
    visit("serial", reply.serial);
    visit("is_done", reply.is_done);
    visit("error", reply.error);
    visit("folder", reply.folder);
    visit("number", reply.number);
    visit("epoch_offset", reply.epoch_offset);
    visit("tallies", reply.tallies);
    visit("findings", reply.diagnostics);
}
FURROW_STORED_BY_KEYS(Reply)

namespace {

constexpr size_t request_capacity = 4096;
constexpr size_t reply_capacity = 32U << 10U;
constexpr uint32_t largest_message = 4U << 20U;

template <typename Message>
Message read_message(const os::File& file) {
    shm::BlobHeader header{};
    file.read_at(0, &header, sizeof header);
    std::string bytes(std::min(header.size, largest_message), '\0');
    file.read_at(0, bytes.data(), bytes.size());
    const shm::Blob blob = shm::Blob::find(bytes, shm::Magic::message, largest_message);
    try {
        return blob ? session::decode<Message>(blob[blob.root<shm::Text>()]) : Message{};
    } catch (const Error&) {
        return {};
    }
}

void write_message(const os::File& file, const std::string& content) {
    std::string bytes(sizeof(shm::BlobHeader) + sizeof(shm::Text) + content.size(), '\0');
    shm::BlobWriter writer(bytes);
    const auto root = writer.reserve<shm::Text>(1);
    writer.set(root, 0, writer.add(content));
    file.write_at(0, writer.finish(shm::Magic::message).bytes());
}

}  // namespace

void Mailbox::create(const os::Directory& session, std::optional<gid_t> group) {
    session.replace("request", std::string(request_capacity, '\0'), 0600);
    session.replace("reply", std::string(reply_capacity, '\0'), 0600);
    session::share_with(group, session, "request", 0660);
    session::share_with(group, session, "reply", 0640);
}

Mailbox::Mailbox(const os::Directory& session, End end)
    : request_(session.open("request", end == End::command ? O_WRONLY : O_RDONLY)),
      reply_(session.open("reply", end == End::command ? O_RDONLY : O_RDWR)) {}

Request Mailbox::request() const { return read_message<Request>(request_); }
Reply Mailbox::reply() const { return read_message<Reply>(reply_); }
void Mailbox::send(const Request& request) const { write_message(request_, session::encode(request)); }

void Mailbox::send(const Reply& reply) const {
    try {
        write_message(reply_, session::encode(reply));
    } catch (const SystemError& error) {
        write_message(reply_, session::encode(Reply{.serial = reply.serial,
                                                    .is_done = reply.is_done,
                                                    .error = reply.error,
                                                    .diagnostics = {.warnings = {error.what()}}}));
    }
}

}  // namespace furrow::control

FURROW_CODED(furrow::control::Request);
FURROW_CODED(furrow::control::Reply);
