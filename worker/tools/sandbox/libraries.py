"""The libraries that a model's program may import, and what a prompt calls each."""

ALWAYS = {"sympy": "sympy", "mpmath": "mpmath", "numpy": "numpy"}
# Those of the `compute` extra.
OPTIONAL = {
    "flint": "python-flint (`import flint`: fast exact algebra and ball arithmetic)",
    "networkx": "networkx",
    "scipy": "scipy",
    "z3": "the SAT and SMT solver z3",
}
SECONDS = 60  # A program's time limit, unless the user sets another.
