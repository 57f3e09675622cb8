ingot_component(codegen ingot_ir)

# Each header comes after those that it uses.
set(runtime core.h quad.h vector.h neon.h memory.h scalar.h fixed_point.h casts.h bytes.h by_lane.h narrow.h factors.h
  transcendental.h roll.h sort.h subnormals.h threads.h int8.h int8_dsp.h int8_helium.h cuda.h cuda_host.h
  cuda_tile_shape.h cuda_product.h cuda_tensor_cores.h cuda_attention.h)
list(TRANSFORM runtime PREPEND ${PROJECT_SOURCE_DIR}/runtime-min/)
ingot_embed(ingot_codegen op ${PROJECT_SOURCE_DIR}/runtime-min/op.h ${PROJECT_SOURCE_DIR}/runtime-min/op_std.h)
ingot_embed(ingot_codegen pool ${PROJECT_SOURCE_DIR}/runtime-min/pool.h)
ingot_embed(ingot_codegen runtime ${runtime})
ingot_embed(ingot_codegen loader ${PROJECT_SOURCE_DIR}/runtime-min/weights_file.h)
