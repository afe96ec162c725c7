#include "io/digits.hpp"

namespace furrow::io {

constinit const std::array<uint32_t, 10'000> four_digits = [] {
    std::array<uint32_t, 10'000> table{};
    for (uint32_t value = 0; value < table.size(); ++value)
        table[value] = value / 1000 | value / 100 % 10 << 8U | value / 10 % 10 << 16U | value % 10 << 24U;
    return table;
}();

char* write_long_decimal(char* out, uint64_t value) {
    out = write_decimal(out, value / 100'000'000);
    store_little_endian(out, eight_digits(value % 100'000'000) + ascii_zeros);
    return out + 8;
}

}  // namespace furrow::io
