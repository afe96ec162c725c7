// Keeps blocks only by the pointers into their middles that C++ makes by itself.
#include <string>

struct Named {
    virtual ~Named() = default;
    char name[100]{};
};
struct Priced {
    virtual ~Priced() = default;
    long price = 0;
};
struct Article : Named, Priced {};

std::string* volatile labels;
Priced* volatile offer;

int main() {
    labels = new std::string[10];
    offer = new Article;
}
