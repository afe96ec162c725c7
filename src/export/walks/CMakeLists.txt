# What the reports, the page and the exports all need around an analysis::Walk.
furrow_layer(furrow_walks
    SOURCES names.cpp stack_tree.cpp walking.cpp
    USES furrow_analysis furrow_export)
