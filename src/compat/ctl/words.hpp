#pragma once

#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include "session/model/codec.hpp"

// Encodes values as strings for the messages between the library and `furrow control`. This folder's
// structures list their members(); the session's structures go through session::encode().
namespace furrow::ctl {

using Words = std::vector<std::string>;

template <typename Value>
concept Scalar = std::is_arithmetic_v<Value> || std::is_enum_v<Value>;
template <typename Value>
concept List = std::is_same_v<Value, std::vector<typename Value::value_type>>;
template <typename Value>
concept Record = requires(Value value) {
    value.members();
};

template <typename Value>
std::string to_word(Value value) {
    if constexpr (std::is_same_v<Value, std::string>) {
        return value;
    } else if constexpr (Scalar<Value>) {
        return std::to_string(static_cast<int64_t>(value));
    } else if constexpr (List<Value>) {
        Words words;
        for (auto& item : value) words.push_back(to_word(std::move(item)));
        return session::encode(words);
    } else if constexpr (Record<Value>) {
        return std::apply(
            [](auto&... member) { return session::encode(Words{to_word(std::move(member))...}); },
            value.members());
    } else {
        return session::encode(value);
    }
}

/// Throws if the word is no such value.
template <typename Value>
Value from_word(const std::string& word) {
    if constexpr (std::is_same_v<Value, std::string>) {
        return word;
    } else if constexpr (Scalar<Value>) {
        return static_cast<Value>(std::stoll(word));
    } else if constexpr (List<Value>) {
        Value items;
        for (const std::string& item : session::decode<Words>(word))
            items.push_back(from_word<typename Value::value_type>(item));
        return items;
    } else if constexpr (Record<Value>) {
        const auto words = session::decode<Words>(word);
        Value value;
        size_t next = 0;
        std::apply([&]<typename... Members>(
                       Members&... member) { ((member = from_word<Members>(words.at(next++))), ...); },
                   value.members());
        return value;
    } else {
        return session::decode<Value>(word);
    }
}

}  // namespace furrow::ctl
