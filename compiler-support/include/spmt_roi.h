/* Marks the region of interest: the part of a run that spmtsim times. It fast-forwards the rest.
 *
 *     build_tree();
 *     spmt_roi_begin();
 *     sum = sum_tree();
 *     spmt_roi_end();
 *
 * A program may enter the region many times, and pairs may nest. No memory access moves across a
 * mark. Each is one RISC-V HINT, which other machines ignore; on other targets it is nothing. */
#pragma once

#if defined(__riscv) && __riscv_xlen == 64 && defined(__GNUC__)

/* A record of format 1 with no scheme, source line or file; see docs/instructions.md. */
#define SPMT_ROI_MARK(kind)                                                                        \
    __asm__ __volatile__("1: slti x0, x0, " #kind "\n"                                             \
                         ".pushsection .spmt.markers,\"\",@progbits\n"                             \
                         ".2byte 1, 40, " #kind ", 0\n"                                            \
                         ".8byte 0, 1b, 0, 0\n"                                                    \
                         ".popsection"                                                             \
                         :                                                                         \
                         :                                                                         \
                         : "memory")

#define spmt_roi_begin() __extension__({ SPMT_ROI_MARK(7); })
#define spmt_roi_end() __extension__({ SPMT_ROI_MARK(8); })

#else

#define spmt_roi_begin() ((void)0)
#define spmt_roi_end() ((void)0)

#endif
