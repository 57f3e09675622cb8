/* For every board. The driver puts the regions before this: BOOT, where the processor starts, and MAIN. */
ENTRY(board_reset)

SECTIONS
{
  .boot : { KEEP(*(.boot)) } > BOOT

  /* The stack is lowest, so that it runs over nothing. */
  board_stack_bottom = ORIGIN(MAIN);
  board_stack_top = board_stack_bottom + 128K;

  .text board_stack_top : { *(.text .text.*) } > MAIN
  .rodata : { *(.rodata .rodata.* .srodata .srodata.*) } > MAIN
  /* The emulator is slow to write to a page that holds code. */
  .data ALIGN(4K) : { *(.data .data.* .sdata .sdata.*) } > MAIN
  .tdata : { board_thread_data = .; *(.tdata .tdata.* .tbss .tbss.*) } > MAIN
  .bss : { *(.bss .bss.* .sbss .sbss.* COMMON) } > MAIN
  /DISCARD/ : { *(.ARM.exidx .ARM.exidx.* .ARM.extab .ARM.extab.* .eh_frame) }

  board_heap_start = ALIGN(4K);
  board_heap_end = ORIGIN(MAIN) + LENGTH(MAIN);
}
