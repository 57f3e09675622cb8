// Start-up code for RV32 in machine mode. The emulator loads data where it is used and clears the rest.
        .option arch, +zicsr

        .macro  function name
        .global \name
        .type   \name, %function
\name:
        .endm

        .section .boot, "ax"
function board_reset
        la      sp, board_stack_top
        la      tp, board_thread_data
        la      t0, board_trap
        csrw    mtvec, t0
        tail    board_main

        .text
        .balign 4
function board_trap
        la      sp, board_stack_top
        csrr    a1, mepc
        csrr    t0, mcause
        addi    t0, t0, -2              // 2 is an illegal instruction, and 3 a breakpoint.
        la      a0, undefined
        li      t1, 1
        bleu    t0, t1, 1f
        la      a0, other
1:      tail    board_fault

function board_ticks
        csrr    a1, minstreth
        csrr    a0, minstret
        csrr    t0, minstreth
        bne     a1, t0, board_ticks
        ret

function board_spin
        addi    a0, a0, -1
        bnez    a0, board_spin
        ret

function board_stack_pointer
        mv      a0, sp
        ret

// The three instructions must be uncompressed and in one page.
        .balign 16
        .option norvc
function board_semihost
        slli    zero, zero, 0x1F
        ebreak
        srai    zero, zero, 7
        ret

        .section .rodata
undefined: .asciz "an instruction that the processor cannot run"
other:  .asciz  "a bad address"
