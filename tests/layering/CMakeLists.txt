add_test(NAME "layering/dependencies point one way"
  COMMAND python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/check_layers.py")
add_test(NAME "layering/each kind of breach is found"
  COMMAND python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/breaches_test.py")
