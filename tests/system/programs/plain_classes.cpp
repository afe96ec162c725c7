// A C++ program that was not built for tracing.
#include <cstdio>
#include <stdexcept>
#include <string>

#ifdef __clang__
#define KEPT [[gnu::noinline]]
#else
#define KEPT [[gnu::noipa]]
#endif

volatile long sink;

namespace shop {

struct Point {
    double x;
    int y;
};
struct Large {
    long parts[4];
};
enum class Mood : short { low = -2 };

struct Cart {
    KEPT ~Cart() { sink = sink + 1; }
    KEPT int add(int count) { return total += count; }
    KEPT int add(const char* name) { return total += name[0]; }
    int total = 0;
};

KEPT void refuse(int number) {
    if (number > 0) throw std::range_error("no");
}

KEPT void order(int number) {
    const Cart cart;
    refuse(number);
}

KEPT void settle() { sink = sink + 1; }

KEPT void attempt() {
    try {
        order(1);
    } catch (const std::range_error&) {
        settle();
    }
    sink = sink + 1;
}

KEPT double weigh(signed char small, unsigned long large, float ratio, const char* label, Mood mood,
                  double tare) {
    sink = small + static_cast<long>(large) + (label != nullptr ? 1 : 0) + static_cast<short>(mood);
    return ratio + tare;
}

// The structures take registers, the stack, and a pointer; the result takes the first register.
KEPT Large mingle(Point point, int first, Large large, std::string text, double second, long third,
                  long fourth, long fifth) {
    return {{point.y + first, large.parts[0] + static_cast<long>(text.size()), static_cast<long>(second),
             third + fourth + fifth}};
}

KEPT const char* name_of(int number) { return number == 1 ? "one" : "other"; }

}  // namespace shop

int main(int count, char** /*words*/) {
    shop::attempt();
    shop::Cart cart;
    sink = cart.add(count) + cart.add("x");
    // The second address cannot be read.
    for (const char* label :
         {"a \"b\"", reinterpret_cast<const char*>(8 * count), static_cast<const char*>(nullptr)})
        std::printf("%g\n", shop::weigh(static_cast<signed char>(-count), 1UL << 40U, 0.5F, label,
                                        shop::Mood::low, 2.25));
    std::printf("%ld\n", shop::mingle({1.5, 2}, 3, {{4, 5, 6, 7}}, "text", 8.5, 9, 10, 11).parts[3]);
    std::puts(shop::name_of(count));
}
