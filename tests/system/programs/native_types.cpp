#include <furrow/trace.h>

#include <array>
#include <atomic>
#include <stdexcept>
#include <string>
#include <vector>

namespace shop {

enum class Colour : uint8_t { red, green = 5 };
FURROW_ENUM(Colour, red, green);

struct Point {
    int x;
    double y;
};
FURROW_STRUCT(Point, x, y);

struct Label {
    std::string text;
    Point at;
    Colour colour;
};
FURROW_STRUCT(Label, text, at, colour);

struct Address {
    int host;
};
inline std::string to_furrow(const Address& address) {
    return "a host of a long name, number " + std::to_string(address.host);
}

template <typename Number>
void generic(Number number) {
    FURROW_EVENT("x:generic", number);
}

struct Early {
    Early() { FURROW_EVENT("x:constructed"); }
    ~Early() { FURROW_EVENT("x:destroyed"); }
} early;

void fail() {
    FURROW_SCOPE("x:failing");
    throw std::runtime_error("");
}

}  // namespace shop

int main() {
    const std::string text = "owned";
    const std::string_view part = std::string_view(text).substr(1, 3);
    const std::vector<int16_t> numbers{1, -2};
    const std::array<double, 2> pair{0.5, 1.5};
    const std::vector<int> none;
    const std::atomic<int> shared{4};
    const shop::Label label{"here", {1, 2.5}, shop::Colour::green};

    FURROW_EVENT("x:texts", text, part, (temporary, text + "!"), (cut, std::string("a\0b", 3)));
    FURROW_EVENT("x:ranges", numbers, pair, none);
    FURROW_EVENT("x:own", label, (peer, shop::Address{9}), shared, numbers.size());
    shop::generic(1);
    shop::generic(0.5);
    [&] { FURROW_EVENT("x:lambda", text); }();
    try {
        shop::fail();
    } catch (const std::runtime_error&) {
        FURROW_EVENT("x:caught");
    }
}
