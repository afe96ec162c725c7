#include "agent/connection.hpp"

#include <poll.h>
#include <sys/socket.h>

#include "filter/compiler.hpp"
#include "filter/program.hpp"
#include "os/big_endian.hpp"
#include "os/error.hpp"
#include "shm/context_types.hpp"

namespace furrow::agent {
namespace {

constexpr uint32_t protocol_version = 2;
constexpr size_t name_size = 256;
constexpr uint32_t largest_list = 16U << 20U;

std::string number_bytes(int64_t number) {
    return os::to_big_endian(static_cast<uint64_t>(number), sizeof(uint32_t));
}
std::string text_bytes(const std::string& text) {
    return number_bytes(static_cast<int64_t>(text.size() + 1)) + text + '\0';
}

/// A pattern that is too long becomes a wider one.
std::string name_bytes(const std::string& pattern) {
    std::string name = pattern.size() < name_size ? pattern : "*";
    name.resize(name_size);
    return name;
}

std::string context_bytes(const std::string& context) {
    return text_bytes(context.substr(0, context.find(':'))) +
           text_bytes(context.substr(context.find(':') + 1));
}

void add_contexts_of_filter(std::set<std::string>& contexts, const std::string& text) {
    const std::string bytecode = text.empty() ? "" : filter::compile(text);
    const filter::Program program = filter::Program::check(bytecode).value_or(filter::Program());
    for (size_t number = 0; number < program.reference_count(); ++number) {
        if (const filter::Reference reference = program.reference(number);
            reference.scope == filter::Scope::application)
            contexts.emplace(reference.name);
    }
}

}  // namespace

void Wishes::add(const session::Definition& definition, session::Domain domain, bool is_recording) {
    for (const session::Channel& channel : definition.channels) {
        bool is_concerned = false;
        for (const session::Rule& rule : channel.rules) {
            const bool takes_all = is_recording && rule.matches_name(session::facts_of(domain).event);
            if (!channel.enabled || !rule.enabled || (rule.domain() != domain && !takes_all)) continue;
            is_concerned = true;
            loggers.insert(takes_all ? Logger{"*", session::LevelTest::any, 0, ""}
                                     : Logger{rule.name(), rule.level_test(), rule.level(), rule.filter});
            add_contexts_of_filter(contexts, rule.filter);
        }
        for (const std::string& context : channel.contexts) {
            if (is_concerned && context.starts_with(shm::application_prefix))
                contexts.insert(context.substr(shm::application_prefix.size()));
        }
    }
}

Connection::Connection(int socket) : socket_(socket) {
    const auto set_timeout = [socket](time_t seconds) {
        const timeval timeout{seconds, 0};
        setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    };
    set_timeout(10);
    const uint32_t number = receive_number();
    process_ = static_cast<int32_t>(receive_number());
    const uint32_t major = receive_number();
    receive_number();
    for (const session::DomainFacts& facts : session::logging_domains()) {
        if (facts.is_java() && facts.lttng_number == static_cast<int>(number)) domain_ = facts.domain;
    }
    if (major != protocol_version || domain_ == session::Domain::user)
        throw Error("it is no Java agent of version 2");
    // The agent counts what is enabled, even across connections. So one that is merely stopped is waited for.
    set_timeout(0);
}

std::string Connection::receive(size_t size) const {
    std::string bytes(size, '\0');
    for (size_t done = 0; done < size;) {
        const ssize_t count = TEMP_FAILURE_RETRY(recv(socket_, &bytes[done], size - done, 0));
        if (count <= 0) throw Error("the agent has gone");
        done += static_cast<size_t>(count);
    }
    return bytes;
}

uint32_t Connection::receive_number() const {
    return static_cast<uint32_t>(os::from_big_endian(receive(sizeof(uint32_t))));
}

void Connection::send(Command command, const std::string& arguments) const {
    const std::string bytes = os::to_big_endian(arguments.size(), sizeof(uint64_t)) +
                              number_bytes(static_cast<uint32_t>(command)) + number_bytes(0) + arguments;
    for (size_t done = 0; done < bytes.size();) {
        const ssize_t count =
            TEMP_FAILURE_RETRY(::send(socket_, &bytes[done], bytes.size() - done, MSG_NOSIGNAL));
        if (count < 0) throw Error("the agent has gone");
        done += static_cast<size_t>(count);
    }
}

/// An agent refuses only to disable what it does not have, so the answer does not matter.
void Connection::call(Command command, const std::string& arguments) const {
    send(command, arguments);
    receive_number();
}

// What is new comes first, so that a logger which two rules select is never off.
void Connection::apply(const Wishes& wishes) {
    const Wishes former = applied_.value_or(Wishes());
    for (const std::string& context : wishes.contexts) {
        if (!former.contexts.contains(context)) call(Command::enable_context, context_bytes(context));
    }
    for (const Wishes::Logger& logger : wishes.loggers) {
        if (former.loggers.contains(logger)) continue;
        call(Command::enable, number_bytes(logger.level) + number_bytes(static_cast<int>(logger.test)) +
                                  name_bytes(logger.pattern) +
                                  (logger.filter.empty() ? number_bytes(0) : text_bytes(logger.filter)));
    }
    for (const Wishes::Logger& logger : former.loggers) {
        if (!wishes.loggers.contains(logger)) call(Command::disable, name_bytes(logger.pattern));
    }
    for (const std::string& context : former.contexts) {
        if (!wishes.contexts.contains(context)) call(Command::disable_context, context_bytes(context));
    }
    if (!std::exchange(applied_, wishes)) send(Command::registered);
}

control::LoggerList Connection::list() const {
    send(Command::list);
    receive_number();
    const uint32_t size = receive_number();
    receive_number();
    if (size > largest_list) throw Error("the agent's list of loggers is larger than 16 MiB");
    const std::string bytes = receive(size);
    control::LoggerList list{process_, domain_};
    for (size_t start = 0; start < bytes.size(); start += list.names.back().size() + 1)
        list.names.emplace_back(&bytes[start]);
    std::ranges::sort(list.names);
    return list;
}

bool Connection::has_hung_up() const noexcept {
    pollfd socket{socket_, POLLIN, 0};
    return poll(&socket, 1, 0) > 0;
}

}  // namespace furrow::agent
