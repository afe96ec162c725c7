// SQL as it is typed, before SQLite sees it.

#include "query/sql/rewriting.hpp"
#include "target.hpp"

namespace furrow::fuzz::sql_text_target {

void run(std::string_view input) {
    const auto type_of = [](std::string_view name) {
        return name == "x" ? std::optional(query::Type::uint64) : std::nullopt;
    };
    query::sql::uses_as_it_is(input, "b");
    const std::string rewritten = query::sql::rewrite(input, type_of);
    if (input.find_first_of(":0123456789\xEF") == std::string_view::npos)
        require(rewritten == input, "other words stay as they are");
    if (input.find('\'') != std::string_view::npos) return;
    const std::string text = "'" + std::string(input) + "'";
    require(query::sql::rewrite(text, type_of) == text, "a text stays as it is");
}

std::vector<std::string> seeds() {
    return {"select a from shop:order where b = 18446744073709551615 -- c:d\n",
            "x < 1.5e+19 /* 0x */ or [y] > 0xFFFFFFFFFFFFFFFF & `z"};
}

const bool is_added = add_target("sql_text", {run, seeds});

}  // namespace furrow::fuzz::sql_text_target
