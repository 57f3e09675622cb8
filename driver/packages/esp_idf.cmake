idf_component_register(SRCS @SOURCES@ INCLUDE_DIRS .)
target_compile_options(${COMPONENT_LIB} PRIVATE -O2)
