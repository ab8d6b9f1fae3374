"""A grader for `producer sweep --grader`: an answer within 1% of the reference is right."""

import json
import math
import sys

case = json.load(sys.stdin)
try:
    answer = float(case["answer"].replace(",", ""))
except ValueError:
    answer = math.nan
print(int(math.isclose(answer, float(case["reference"]), rel_tol=0.01)))
