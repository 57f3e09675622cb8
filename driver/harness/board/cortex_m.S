// Start-up code for every Cortex-M board, in the instructions of the Cortex-M0. The emulator loads data where it is
// used and clears the rest, so nothing is copied.
        .syntax unified
        .thumb

        .equ    SYST_CSR, 0xE000E010    // SysTick's control, which its reload and current values follow.
        .equ    CCR, 0xE000ED14
        .equ    CFSR, 0xE000ED28
        .equ    CPACR, 0xE000ED88

        .macro  function name
        .global \name
        .type   \name, %function
\name:
        .endm

        .section .boot, "a"
        .word   board_stack_top, board_reset
        .rept   13
        .word   board_trap
        .endr
        .word   board_timer_wrapped

        .text
function board_reset
#if defined(__ARM_FP) || defined(__ARM_FEATURE_MVE)
        ldr     r0, =CPACR
        ldr     r1, =0x00F00000         // Full access to the floating-point and vector unit.
        str     r1, [r0]
#endif
#if !defined(__ARM_FEATURE_UNALIGNED)
        ldr     r0, =CCR                // A Cortex-M3 stands in for the M0, and must fault where that would.
        ldr     r1, [r0]
        movs    r2, #8                  // UNALIGN_TRP.
        orrs    r1, r2
        str     r1, [r0]
#endif
        dsb
        isb
        ldr     r0, =SYST_CSR
        ldr     r1, =0x00FFFFFF
        str     r1, [r0, #4]
        str     r1, [r0, #8]            // Any value clears it.
        movs    r1, #7                  // On, with its interrupt, from the processor's clock.
        str     r1, [r0]
        bl      board_main

function board_trap
        ldr     r1, [sp, #24]           // Where it happened, in the exception's frame.
        ldr     r0, =board_stack_top
        mov     sp, r0
        ldr     r2, =CFSR
        ldr     r2, [r2]
        ldr     r0, =unaligned
        lsrs    r3, r2, #25             // UNALIGNED, into the carry.
        bcs     1f
        ldr     r0, =undefined
        lsrs    r3, r2, #16             // Any other usage fault.
        bne     1f
        ldr     r0, =other
1:      bl      board_fault

function board_timer_wrapped
        ldr     r0, =wraps
        ldr     r1, [r0]
        adds    r1, #1
        str     r1, [r0]
        bx      lr

// SysTick has 24 bits and counts down. Its interrupt comes as it reaches zero.
function board_ticks
        ldr     r2, =wraps
        ldr     r1, [r2]
        ldr     r0, =SYST_CSR
        ldr     r0, [r0, #8]
        ldr     r2, [r2]
        cmp     r1, r2
        bne     board_ticks
        negs    r0, r0
        lsls    r0, #8
        lsrs    r0, #8
        lsls    r2, #24
        orrs    r0, r2
        lsrs    r1, #8
        bx      lr

function board_spin
        subs    r0, #1
        bne     board_spin
        bx      lr

function board_stack_pointer
        mov     r0, sp
        bx      lr

function board_semihost
        bkpt    0xAB
        bx      lr

        .section .rodata
unaligned: .asciz "an unaligned access"
undefined: .asciz "an instruction that the processor cannot run"
other:  .asciz  "a bad address"

        .bss
        .balign 4
wraps:  .space  4
