"""How many calls a search may make."""

from producer.kinds.roles.estimate import Calls
from worker.kinds.search.params import SearchParams
from worker.kinds.search.route import REVIEWS
from worker.proof.roles.cast import Role
from worker.proof.roles.formalizer import max_calls

AUTO_ROUNDS = 5  # What `--rounds auto` is priced at.


def search_calls(params: SearchParams) -> Calls:
    """From a proof in the first round, to every round used with one panel and one check a text in each."""
    seats, rounds, panel = params.explorers, params.rounds or AUTO_ROUNDS, params.final_auditors
    if params.baseline:
        calls = {Role.EXPLORER: (1, 1), Role.FINAL_AUDITOR: (panel, panel), Role.CHECKER: (0, panel)}
    else:
        deep = int(Role.DEEP_EXPLORER in params.cast.parts)
        carried = int(bool(params.inheritance and params.inheritance.lemmas))
        texts = (seats + carried, seats * rounds + carried)
        calls = {
            Role.STATEMENT: (1, 1),
            Role.EXPLORER: ((seats - deep) * 3, (seats - deep) * rounds * (2 + REVIEWS + params.experiments)),
            Role.DEEP_EXPLORER: (deep, deep * rounds * (1 + REVIEWS)),
            Role.HUNTER: (texts[0], texts[1] * (1 + params.experiments)),
            Role.AUDITOR: texts,
            Role.CHECKER: (0, texts[1] + rounds * panel),
            Role.FINAL_AUDITOR: (panel, rounds * panel),
            Role.MANAGER: (0, rounds),
            Role.WRITER: (0, 1),
        }
    if params.lean:
        calls[Role.FORMALIZER] = (0, max_calls(params.lean))
    return {role: number for role, number in calls.items() if number[1]}
