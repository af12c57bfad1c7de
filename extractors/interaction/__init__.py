"""The 72 features of an interaction with a robot or a partner (Anzalone et al. 2015)."""
