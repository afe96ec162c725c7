// Prints the count, least, mean and greatest value of a numeric field, for each event name that has it.
//
//     field_statistics TRACE FIELD [FILTER]

#include <furrow/reader.hpp>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <map>

namespace {

struct Statistics {
    uint64_t count = 0;
    double sum = 0;
    double least = HUGE_VAL;
    double greatest = -HUGE_VAL;

    void add(double value) {
        ++count;
        sum += value;
        least = std::min(least, value);
        greatest = std::max(greatest, value);
    }
};

/// Returns whether the trace was intact.
bool print_statistics(const char* trace, const char* field_name, const char* filter) {
    furrow::reader::Options options;
    options.filter = filter;
    options.on_notice = [](const furrow::reader::Notice& notice) { std::cerr << notice.message << '\n'; };
    furrow::reader::Reader reader({trace}, options);

    std::map<std::string, Statistics> by_name;
    while (const furrow::reader::Event* event = reader.next()) {
        if (const furrow::reader::Field field = event->field(field_name))
            by_name[std::string(event->name())].add(field.as_real());
    }
    for (const auto& [name, values] : by_name) {
        std::cout << name << ": count " << values.count << ", least " << values.least << ", mean "
                  << values.sum / static_cast<double>(values.count) << ", greatest " << values.greatest
                  << '\n';
    }
    return !reader.is_damaged();
}

}  // namespace

int main(int count, char** arguments) {
    if (count < 3 || count > 4) {
        std::cerr << "usage: field_statistics TRACE FIELD [FILTER]\n";
        return 2;
    }
    try {
        return print_statistics(arguments[1], arguments[2], count == 4 ? arguments[3] : "") ? 0 : 1;
    } catch (const furrow::reader::Error& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
