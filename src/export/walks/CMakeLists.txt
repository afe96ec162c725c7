# What the reports, the page and the exports all need around an analysis::Walk.
target_sources(furrow_export PRIVATE names.cpp stack_tree.cpp walking.cpp)
