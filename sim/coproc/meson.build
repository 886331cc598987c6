coproc_sources = files(
  'coprocessor.c', 'dma.c', 'instruction_memory.c', 'job.c', 'local_memory.c')
