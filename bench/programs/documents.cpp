// Usage: documents COUNT  Builds, copies and drops trees of strings, and prints its processor time in
// seconds.
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <map>
#include <string>
#include <vector>

int main(int count, char** words) {
    if (count != 2) return 2;
    using Document = std::map<std::string, std::vector<std::string>>;
    std::vector<Document> recent(64);
    const std::clock_t start = std::clock();
    for (long number = std::strtol(words[1], nullptr, 10); number > 0; --number) {
        Document document;
        for (long field = 0; field < 40; ++field)
            document["the name of field " + std::to_string(field % 13)].push_back("a value of document " +
                                                                                  std::to_string(number));
        recent[static_cast<size_t>(number) % recent.size()] = Document(document);
    }
    std::printf("%f\n", static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
}
