#include "export/folded.hpp"

#include "text/printable.hpp"

namespace furrow::exports {

void write_folded(const analysis::FlameGraph& graph, io::Output& output) {
    const analysis::CallTree& tree = graph.tree();
    // By key.
    std::vector<std::string> names;
    std::vector<const std::string*> path;
    for (uint32_t node = tree.root() + 1; node < tree.size(); ++node) {
        if (std::string& name = analysis::element(names, tree[node].key); name.empty()) {
            // The format has no escapes: a semicolon ends a frame, and a line feed a stack.
            name = text::printable(graph.frame(node).name());
            std::ranges::replace(name, ';', ':');
        }
        const uint64_t weight = tree.self_weight(node);
        if (weight == 0) continue;
        for (uint32_t next = node; next != tree.root(); next = tree[next].parent)
            path.push_back(&names[tree[next].key]);
        for (; !path.empty(); path.pop_back()) {
            output.buffer().append(*path.back());
            output.buffer().append(path.size() > 1 ? ';' : ' ');
        }
        output.buffer().append(std::to_string(weight) + "\n");
        output.flush_if_full();
    }
    output.flush();
}

}  // namespace furrow::exports
