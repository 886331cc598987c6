trial_sources = files('moves.c', 'search.c', 'trial.c')
