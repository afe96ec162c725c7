#include "symbols/stored_answers.hpp"

#include <fmt/core.h>

#include "io/byte_reader.hpp"
#include "os/error.hpp"

namespace furrow::symbols {
namespace {

constexpr uint64_t stored_version = 1;

constexpr uint64_t inlined_flag = 1;
constexpr uint64_t rust_flag = 2;

/// Takes a count of items, each of which has a byte at least.
uint64_t take_count(io::ByteReader& input) {
    const uint64_t count = input.take_leb128();
    if (count > input.left()) throw Error("a count is larger than the rest of the file");
    return count;
}

}  // namespace

uint64_t StoredAnswers::number_of(const std::string& module) {
    return modules_.try_emplace(module, modules_.size() + 1).first->second;
}

StoredAnswers::Key StoredAnswers::key_of(Question question, std::span<const Location> locations) {
    Key key{question, {}};
    Place* place = key.second.data();
    for (const auto& [module, offset, address] : locations) {
        uint64_t& number = known_modules_[module];
        if (number == 0 && module != nullptr)
            number = number_of(module->path + '\0' +
                               (module->build_id.empty() ? std::to_string(module->size) : module->build_id));
        *place++ = {number, module != nullptr ? offset : address};
    }
    return key;
}

const StoredAnswers::Answer* StoredAnswers::find(Question question, std::span<const Location> locations) {
    const auto found = answers_.find(key_of(question, locations));
    return found != answers_.end() ? &found->second : nullptr;
}

void StoredAnswers::add(Question question, std::span<const Location> locations, Answer answer) {
    answers_[key_of(question, locations)] = std::move(answer);
}

std::string StoredAnswers::encode() const {
    std::string bytes;
    const auto put = [&](std::initializer_list<uint64_t> numbers) {
        for (const uint64_t number : numbers) io::append_leb128(bytes, number);
    };
    put({stored_version, modules_.size()});
    for (const auto& [name, number] : modules_) {
        io::append_counted(bytes, name);
        put({number});
    }
    Frames frames;
    std::map<const Frame*, uint64_t> indexes;
    for (const auto& [key, answer] : answers_) {
        for (const Frame* frame : answer.frames) {
            if (indexes.try_emplace(frame, frames.size()).second) frames.push_back(frame);
        }
    }
    put({frames.size()});
    for (const Frame* frame : frames) {
        for (const std::string* text : {&frame->function, &frame->file, &frame->binary})
            io::append_counted(bytes, *text);
        put({frame->line, (frame->is_inlined ? inlined_flag : 0) | (frame->is_rust ? rust_flag : 0)});
    }
    put({answers_.size()});
    for (const auto& [key, answer] : answers_) {
        put({static_cast<uint64_t>(key.first)});
        for (const auto& [module, offset] : key.second) put({module, offset});
        put({answer.frames.size()});
        for (const Frame* frame : answer.frames) put({indexes[frame]});
        io::append_counted(bytes, answer.text);
        put({answer.number});
    }
    for (const auto& [binary, messages] : problems) {
        for (const auto& [kind, message] : messages) {
            io::append_counted(bytes, binary);
            put({kind});
            io::append_counted(bytes, message);
        }
    }
    return bytes;
}

void StoredAnswers::decode(std::string_view bytes) {
    io::ByteReader input(bytes);
    if (const uint64_t own = input.take_leb128(); own != stored_version)
        throw Error(
            fmt::format("they are of version {}, and this Furrow reads version {}", own, stored_version));
    std::map<uint64_t, uint64_t> numbers{{0, 0}};
    for (uint64_t left = take_count(input); left > 0 && !input.has_failed(); --left) {
        const uint64_t own = number_of(std::string(input.take_counted()));
        numbers.emplace(input.take_leb128(), own);
    }
    const size_t first_frame = frames_.size();
    for (uint64_t left = take_count(input); left > 0 && !input.has_failed(); --left) {
        Frame& frame = frames_.emplace_back();
        for (std::string* text : {&frame.function, &frame.file, &frame.binary}) *text = input.take_counted();
        frame.line = static_cast<uint32_t>(input.take_leb128());
        const uint64_t flags = input.take_leb128();
        frame.is_inlined = (flags & inlined_flag) != 0;
        frame.is_rust = (flags & rust_flag) != 0;
    }
    for (uint64_t left = take_count(input); left > 0 && !input.has_failed(); --left) {
        Key key{static_cast<Question>(input.take_number(1)), {}};
        for (auto& [module, offset] : key.second) {
            const auto number = numbers.find(input.take_leb128());
            if (number == numbers.end()) throw Error("an address is in an unknown binary");
            module = number->second;
            offset = input.take_leb128();
        }
        Answer answer;
        for (uint64_t count = take_count(input); count > 0; --count) {
            const uint64_t index = input.take_leb128();
            if (index >= frames_.size() - first_frame) throw Error("an address has an unknown frame");
            answer.frames.push_back(&frames_[first_frame + index]);
        }
        if (key.first <= Question::function_around && answer.frames.empty())
            throw Error("an address has no frame");
        answer.text = input.take_counted();
        answer.number = input.take_leb128();
        answers_.emplace(key, std::move(answer));
    }
    while (!input.is_at_end()) {
        auto& messages = problems[std::string(input.take_counted())];
        std::string& message = messages[static_cast<uint8_t>(input.take_number(1))];
        message = input.take_counted();
    }
    if (input.has_failed()) throw Error("the file is cut short");
}

}  // namespace furrow::symbols
