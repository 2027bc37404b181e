"""A sampler's law without sampling error, in one and two dimensions.

The step's noise is replaced by quadrature nodes (`outcomes`), which makes the step a linear map on masses
at the nodes of a grid (`operator`, `accept`). Its fixed point or its powers give the law, the Fokker-Planck
equation gives the truth at a finite time (`diffusion`), and finer grids must agree with it (`resolve`).
"""
