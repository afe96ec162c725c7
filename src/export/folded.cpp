#include "export/folded.hpp"

#include "text/printable.hpp"

namespace furrow::exports {

void write_folded(const analysis::StackTree& tree, io::Output& output) {
    const std::vector<analysis::StackTree::Node>& nodes = tree.nodes();
    std::unordered_map<const symbols::Frame*, std::string> names;
    std::vector<const std::string*> names_of_nodes(nodes.size());
    std::vector<const std::string*> path;
    for (uint32_t node = 1; node < nodes.size(); ++node) {
        const auto [name, is_new] = names.try_emplace(nodes[node].frame);
        if (is_new) {
            // The format has no escapes: a semicolon ends a frame, and a line feed a stack.
            name->second = text::printable(nodes[node].frame->name());
            std::ranges::replace(name->second, ';', ':');
        }
        names_of_nodes[node] = &name->second;
        if (nodes[node].self == 0) continue;
        for (uint32_t next = node; next != 0; next = nodes[next].parent) path.push_back(names_of_nodes[next]);
        for (; !path.empty(); path.pop_back()) {
            output.buffer().append(*path.back());
            output.buffer().append(path.size() > 1 ? ';' : ' ');
        }
        output.buffer().append(std::to_string(nodes[node].self) + "\n");
        output.flush_if_full();
    }
    output.flush();
}

}  // namespace furrow::exports
