/* A small device. All three emulated boards have memory at these addresses. */
MEMORY
{
  FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 64K
  RAM (rw) : ORIGIN = 0x20000000, LENGTH = 8K
}

ENTRY(reset)

SECTIONS
{
  .text : { KEEP(*(.vectors)) *(.text .text.* .rodata .rodata.*) } > FLASH
  /* From --weights-section. A larger device might put it in external flash. */
  .weights : { *(.weights) } > FLASH
  .ARM.exidx : { *(.ARM.exidx .ARM.exidx.*) } > FLASH

  .data : ALIGN(4) { data_start = .; *(.data .data.*) . = ALIGN(4); data_end = .; } > RAM AT > FLASH
  data_image = LOADADDR(.data);
  .bss : ALIGN(4) { bss_start = .; *(.bss .bss.* COMMON) . = ALIGN(4); bss_end = .; } > RAM
  /* From --arena-section. Its contents never matter, so it is neither loaded nor cleared. */
  .arena (NOLOAD) : { *(.arena) } > RAM
  .stack (NOLOAD) : ALIGN(8) { . += 1K; stack_top = .; } > RAM
}
