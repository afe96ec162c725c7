#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>

#include "io/json_writer.hpp"
#include "symbols/frame.hpp"

namespace furrow::report::html {

/// A JSON string that is safe inside a script element. Text past `longest` bytes is cut off, and bytes that
/// are controls or not UTF-8 are escaped as the terminal's reports escape them.
std::string script_string(std::string_view text, size_t longest = 1'000);

/// A source file, and the lines in it that labels name, the most important first.
struct SourceFile {
    std::string path;
    std::vector<uint32_t> lines;
};

/// The interned names of a page, each with its place in the source. Each part of the page allows them a
/// number of bytes, so that the page stays within its size.
class Labels {
public:
    /// Stands for every name that there was no space for.
    static constexpr uint32_t other = 0;

    Labels();

    /// Gives the labels to come this many more bytes of the page.
    void allow(size_t bytes) { capacity_ += bytes; }
    bool is_nearly_full() const { return capacity_ < 8'000; }
    uint32_t add(std::string_view text, std::string_view file = {}, uint32_t line = 0);
    uint32_t add(const symbols::Frame& frame) { return add(frame.name(), frame.file, frame.line); }
    /// A label that only calls with the same `owner` share, for things that may have one name and must not be
    /// confused.
    uint32_t add_distinct(std::string_view text, uint32_t owner) { return add(text, {}, owner + 1); }

    /// The bytes of the page that they take.
    size_t size() const { return size_; }
    const std::vector<SourceFile>& files() const { return files_; }
    std::string json() const { return std::string(json_.text()) + "]"; }

private:
    std::map<std::tuple<std::string, std::string, uint32_t>, uint32_t> numbers_;
    std::map<std::string, size_t, std::less<>> file_numbers_;
    std::vector<SourceFile> files_;
    /// An array that is still open.
    io::JsonWriter json_{io::JsonStyle()};
    size_t capacity_ = 0;
    size_t size_ = 0;
};

}  // namespace furrow::report::html
