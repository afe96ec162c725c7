// Frees all that it allocates, unless it has an argument.
#include <cstdlib>
#include <iostream>
#include <stdexcept>

void* volatile kept;

int main(int count, char**) {
    std::ios::sync_with_stdio(false);
    try {
        throw std::runtime_error("more than fits into the string itself");
    } catch (const std::exception& error) {
        std::cout << error.what() << '\n';
    }
    // As large as the emergency pool.
    if (count > 1) kept = std::malloc(72'704);
}
