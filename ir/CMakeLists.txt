find_package(Eigen3 3.4 REQUIRED NO_MODULE)

ingot_component(ir)
ingot_expose(ingot_ir runtime-min)
target_link_libraries(ingot_ir PRIVATE Eigen3::Eigen LLVMTargetParser)
