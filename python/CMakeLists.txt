# The package's extension. The rest of the wheel is what `cmake --install` gives, under the environment's prefix.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)

Python_add_library(_runtime MODULE runtime.cpp)
# The stable ABI, so that one wheel serves every later Python.
target_compile_definitions(_runtime PRIVATE Py_LIMITED_API=0x030B0000 NPY_NO_DEPRECATED_API=NPY_1_7_API_VERSION
  INGOT_VERSION="${PROJECT_VERSION}")
target_compile_options(_runtime PRIVATE
  -Wall -Wextra -Wshadow -Wno-missing-field-initializers $<$<BOOL:${INGOT_WERROR}>:-Werror>)
target_link_libraries(_runtime PRIVATE Python::NumPy ${CMAKE_DL_LIBS})
set_target_properties(_runtime PROPERTIES SUFFIX .abi3.so CXX_VISIBILITY_PRESET hidden)

install(TARGETS _runtime DESTINATION ${SKBUILD_PLATLIB_DIR}/ingot)
