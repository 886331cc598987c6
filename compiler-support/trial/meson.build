trial_sources = files('moves.c', 'offers.c', 'search.c', 'timer.c', 'trial.c')
