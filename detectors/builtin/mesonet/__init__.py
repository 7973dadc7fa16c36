"""MesoNet (Afchar, Nozick, Yamagishi and Echizen 2018)."""
