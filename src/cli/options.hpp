#pragma once

#include <memory>
#include <span>

#include "cli/completion.hpp"

namespace furrow::cli {

using Arguments = std::span<const std::string>;

/// Thrown by Options::parse for --help, in parts for a manual page and whole for a terminal.
struct Help {
    struct Entry {
        /// Such as "-o,--output"; empty for an operand.
        std::string names;
        std::string value;
        std::string text;
    };

    std::string description;
    std::vector<Entry> entries;
    std::string examples;
    std::string text = {};
};

/// The options of one command. It stands between the commands and CLI11, which is slow to compile.
/// `names` is a list such as "-o,--output"; `value` is the word that stands for the value in the help.
class Options {
public:
    /// Each line of `examples` starts with two spaces. The tests run them.
    Options(const std::string& command, const std::string& description, const std::string& examples);
    ~Options();

    void flag(const std::string& names, bool& target, const std::string& help);
    /// The last of several uses wins.
    void value(const std::string& names, const std::string& value, std::optional<std::string>& target,
               const std::string& help, Completer completer = {});
    void repeated(const std::string& names, const std::string& value, Words& target, const std::string& help,
                  Completer completer = {});
    /// The value is one of `words`, and the target gets its place among them.
    void choice(const std::string& names, const std::string& value, std::optional<size_t>& target,
                const Words& words, const std::string& help);

    /// `parse` is one of text/quantity.hpp's functions, or works like them.
    using NumberParser = std::function<uint64_t(std::string_view text, std::string_view option)>;
    void number(const std::string& names, const std::string& value, std::optional<uint64_t>& target,
                NumberParser parse, const std::string& help);
    /// Refuses the option together with any of the others. All have been added.
    void exclude(const std::string& name, const Words& others);

    /// The value may be left out, and is then empty.
    void optional_value(const std::string& names, const std::string& value,
                        std::optional<std::string>& target, const std::string& help);
    /// The same, but the value can only follow an equals sign.
    void attached_value(const std::string& names, const std::string& value,
                        std::optional<std::string>& target, const std::string& help,
                        Completer completer = {});
    /// Options of LTTng's that are not supported, and stay out of the help.
    void refuse(const std::string& names, const std::string& reason);

    void operand(const std::string& name, std::optional<std::string>& target, const std::string& help,
                 Completer completer = {});
    void operands(const std::string& name, Words& target, const std::string& help, Completer completer = {});
    /// The first operand and all that follows it, options included. That is another program's command line,
    /// or one of `own_commands`, which then completes its own words.
    void command_line(const std::string& name, Words& target, const std::string& help,
                      Completer own_commands = {});

    /// Fills the targets. Throws UsageError, Help or Completion.
    void parse(Arguments arguments);

private:
    struct Parser;
    std::unique_ptr<Parser> parser_;
};

/// The place in `words` of an option's value; 0 if it was not given. Throws UsageError for any other word, or
/// Completion.
size_t choice(std::string_view option, const std::optional<std::string>& value, const Words& words);

}  // namespace furrow::cli
