add_subdirectory(text)
add_subdirectory(json)
add_subdirectory(html)

furrow_layer(furrow_report
    SOURCES printing.cpp
    USES furrow_report_html furrow_report_json furrow_report_text)
