#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace furrow::cli {

using Arguments = std::span<const std::string>;

/// Thrown by Options::parse once it has printed the help; the command then ends with status 0.
struct HelpShown {};

/// The options of one command. It stands between the commands and CLI11, which is slow to compile.
/// `names` is a list such as "-o,--output"; `value` is the word that stands for the value in the help.
class Options {
public:
    Options(const std::string& command, const std::string& description, const std::string& examples = "");
    ~Options();

    void flag(const std::string& names, bool& target, const std::string& help);
    /// The last of several uses wins.
    void value(const std::string& names, const std::string& value, std::optional<std::string>& target,
               const std::string& help);
    void repeated(const std::string& names, const std::string& value, std::vector<std::string>& target,
                  const std::string& help);

    /// The value may be left out, and is then empty.
    void optional_value(const std::string& names, const std::string& value,
                        std::optional<std::string>& target, const std::string& help);
    /// The same, but the value can only follow an equals sign.
    void attached_value(const std::string& names, const std::string& value,
                        std::optional<std::string>& target, const std::string& help);
    /// Options of LTTng's that are not supported, and stay out of the help.
    void refuse(const std::string& names, const std::string& reason);

    void operand(const std::string& name, std::optional<std::string>& target, const std::string& help);
    void operands(const std::string& name, std::vector<std::string>& target, const std::string& help);
    /// The first operand and all that follows it, options included: another program's command line.
    void command_line(const std::string& name, std::vector<std::string>& target, const std::string& help);

    /// Fills the targets. Throws UsageError or HelpShown.
    void parse(Arguments arguments);

private:
    struct Parser;
    std::unique_ptr<Parser> parser_;
};

/// The place in `words` of an option's value; 0 if it was not given. Throws UsageError for any other word.
size_t choice(std::string_view option, const std::optional<std::string>& value,
              const std::vector<std::string>& words);

}  // namespace furrow::cli
