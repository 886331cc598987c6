spmt_sources = files(
  'commit.c', 'ledger.c', 'loads.c', 'markers.c', 'messages.c', 'registers.c', 'scheduler.c',
  'scores.c', 'spmt.c', 'squash.c')
