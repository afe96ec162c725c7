furrow_layer(furrow_report_json
    SOURCES json.cpp
    USES furrow_profiles)
