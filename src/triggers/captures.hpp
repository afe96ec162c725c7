#pragma once

#include "ctf/reader/event.hpp"
#include "filter/syntax.hpp"
#include "triggers/model/trigger.hpp"

namespace furrow::triggers {

/// A field that a trigger copies into its notifications.
class CaptureDescriptor {
public:
    /// Throws a UsageError unless `text` names a field or a context.
    explicit CaptureDescriptor(const std::string& text);

    /// The context that events must be recorded with for this capture; empty for a payload field.
    const std::string& context() const noexcept { return context_; }
    /// Why no event has the context, which is then always absent, as in LTTng. Otherwise empty.
    const std::string& mistake() const noexcept { return mistake_; }
    Capture take_from(const ctf::Event& event) const;

private:
    std::string text_;
    filter::FieldPath path_;
    std::string context_;
    std::string mistake_;
};

}  // namespace furrow::triggers
