ingot_component(passes ingot_ir)
