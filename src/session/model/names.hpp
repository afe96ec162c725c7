#pragma once

#include <string>

// Names that users choose, and that end up in the names of files and fields.
namespace furrow::session {

/// Whether `name` is safe as the prefix of stream file names.
bool is_channel_name(std::string_view name);

/// For a field or a clock. "perf:thread:page-fault" gives perf_thread_page_fault, and "$app.shop:user" gives
/// _app_shop_user.
std::string as_identifier(std::string_view typed_name);

/// Throws a UsageError unless `name` is safe as a folder's name. `what` is "a session" or the like.
void check_name(const std::string& name, const std::string& what);

}  // namespace furrow::session
