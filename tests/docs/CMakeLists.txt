add_executable(parse_only parse_only.cpp)
target_link_libraries(parse_only PRIVATE wfcore_cli)
wfcore_python_test("docs/every command parses, and every link leads somewhere" docs_test.py)
