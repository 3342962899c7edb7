add_test(NAME check_arrows_test COMMAND python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/check_arrows_test.py")
set_tests_properties(check_arrows_test PROPERTIES ENVIRONMENT "PYTHONPATH=${PROJECT_SOURCE_DIR}/tools")
