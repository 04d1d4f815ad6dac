kernlap_add_tests(capture SOURCES handle_states_test.cpp handle_table_test.cpp poll_thread_test.cpp shield_test.cpp
                          spin_lock_test.cpp LIBRARIES kernlap_base)
