trial_sources = files('moves.c', 'search.c', 'timer.c', 'trial.c')
