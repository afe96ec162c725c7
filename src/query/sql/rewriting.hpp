#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "query/table.hpp"

namespace furrow::query::sql {

/// The type of the columns with some name, if there are any and they agree.
using TypeOfName = std::function<std::optional<Type>(std::string_view)>;

/// Makes SQL as users type it fit for SQLite. It puts quotes around a name such as shop:order, and turns a
/// number from 2^63 on into the blob that stands for it. That is not for an operand of arithmetic, nor for a
/// comparison with reals, which a blob would always exceed: an integer is turned unless it meets a real
/// column or JSON, and a real only if it meets an unsigned column.
std::string rewrite(std::string_view text, const TypeOfName& type_of);

/// Whether `text` has the name other than as the argument of signed().
bool uses_as_it_is(std::string_view text, std::string_view name);

}  // namespace furrow::query::sql
