"""Which step meets a tolerance, and at what cost.

A `gauge` bounds a sampler's distance from the target at any one step, by `quadrature` or by `sampling`. The
`search` tries steps on a gauge, and a `plan` adds the burn-in and its `cost`.
"""
