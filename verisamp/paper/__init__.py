"""The experiments of the two papers that verisamp grew from.

`rslmc` is section 6 of Li, Wang and Wang, "Ergodicity and error estimate of laws for a random splitting Langevin
Monte Carlo". `pdmp` is Table 1 of Andrieu, Durmus, Nüsken and Roussel, "Hypocoercivity of piecewise deterministic
Markov process-Monte Carlo".
"""
