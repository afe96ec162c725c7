#include "analysis/model/table.hpp"

#include <gtest/gtest.h>

#include "report/html/table.hpp"
#include "report/json/json.hpp"
#include "report/text/columns.hpp"
#include "support/scratch_folder.hpp"

namespace furrow::analysis {
namespace {

class Tables : public ::testing::Test {
protected:
    struct Cost {
        uint64_t bytes = 0;
        uint64_t time = 0;
    };
    struct Job {
        std::string name;
        Cost cost;
        std::optional<uint64_t> id;
    };

    const std::vector<Job> jobs_{{"load<", {2048, 1500}, 7}, {"save", {3, 20}, {}}};
    const Schema<Job> schema_ = Schema<Job>()
                                    .add("name", Type::text, &Job::name)
                                    .include(&Job::cost, Schema<Cost>()
                                                             .add("bytes", Type::bytes, &Cost::bytes)
                                                             .add("time_ns", Type::duration, &Cost::time))
                                    .add("id", Type::number, &Job::id)
                                    .add_for_layouts("letters", Type::count, [](const Job& job) {
                                        return uint64_t{job.name.size()};
                                    });
    const Table table_ = schema_.table(jobs_);
};

TEST_F(Tables, ReadTheirItemsByKey) {
    ASSERT_EQ(table_.size(), 2U);
    EXPECT_EQ(table_[1].text("name"), "save");
    EXPECT_EQ(table_[0].number("letters"), 5U);
    EXPECT_EQ(table_.sum("bytes"), 2051U);
    EXPECT_TRUE(std::holds_alternative<std::monostate>(table_[1]["id"]));
    EXPECT_THROW(table_[0]["nmae"], std::out_of_range);
}

TEST_F(Tables, JsonCutsListsButNotWholeListsAndHidesWhatIsForLayouts) {
    const Table outer =
        Schema<std::vector<Job>>()
            .nest("top", Type::list, std::identity(), schema_)
            .nest("all", Type::whole_list, std::identity(), Schema<Job>().add("id", Type::number, &Job::id))
            .table(jobs_);
    io::JsonWriter json({});
    json.object([&] { report::write_members(json, outer[0], 1); });
    EXPECT_EQ(
        json.text(),
        R"({"top":[{"name":"load<","bytes":2048,"time_ns":1500,"id":7}],"all":[{"id":7},{"id":null}]})");
}

TEST_F(Tables, TextFormatsAndAlignsByType) {
    const furrow::testing::ScratchFolder folder;
    const std::string path = folder.path() / "text";
    io::Output output(path);
    const Report empty;
    report::Printer printer(empty, {}, output, {});
    print_table(
        printer, table_, 1, "job",
        {{"Job", "name"}, {"Size", "bytes"}, {"Letters", "letters"}, report::Column::share("time_ns", 3000)});
    EXPECT_EQ(output.buffer().view(),
              "  Job     Size  Letters  Share\n"
              "  load<  2 KiB        5  50.0%\n"
              "  and 1 more job; --top all shows them\n");
}

TEST_F(Tables, ThePageGetsUnitsFromTypesAndLabelsForText) {
    report::html::Labels labels;
    io::JsonWriter json({});
    write_table(json, {"jobs", "Jobs", 1, {{"Job", "name"}, {"Time", "time_ns"}}}, table_, labels, 0);
    EXPECT_EQ(json.text(), R"({"section":"jobs","title":"Jobs","columns":[{"title":"Job","unit":"label"},)"
                           R"({"title":"Time","unit":"ns"}],"order":1,"total":2,)"
                           R"("rows":[{"cells":[1,1500]},{"cells":[2,20]}]})");
    EXPECT_EQ(labels.json(), R"json([["(other names)"],["load\u003c"],["save"]])json");
}

}  // namespace
}  // namespace furrow::analysis
