/* Defines what bitcode.h declares. */
    .section .rodata
    .balign 8
    .globl runtime_bitcode, runtime_bitcode_end
runtime_bitcode:
    .incbin BITCODE
runtime_bitcode_end:
    .section .note.GNU-stack, "", %progbits
