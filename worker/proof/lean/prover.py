"""Proves one hole with a model, splitting its goal into lemmas where a direct proof fails.

It works in rounds. In each, every open goal that the proof needs is worked on side by side, and the tree
takes in the results only when all have ended. So what one branch knows of another never depends on which
job ended first, and a replay asks for the very same jobs.
"""

from functools import partial

from worker.planning.steps import together
from worker.proof.lean.attempts import Attempts, RoundEnding, Setting
from worker.proof.lean.bench import LeanJobFailed
from worker.proof.lean.candidates import Tried
from worker.proof.lean.holes import Hole
from worker.proof.lean.records import Proof, Result
from worker.proof.lean.tree import GoalNode, Tree, Try
from worker.tools.lean.reports import shown_name

REASON_CHARACTERS = 600  # Of what a model or Lean said, within a reason.


class _Prover:
    def __init__(self, setting: Setting, hole: Hole) -> None:
        self.setting = setting
        root = GoalNode(hole.stem, hole.site.text, hole.site, tried_directly=setting.params.split_first)
        self.tree = Tree(root)
        self.replies = 0
        self.disputed = False

    def work_on(self, node: GoalNode) -> RoundEnding:
        attempts = Attempts(self.setting, self.tree, node)
        try:
            if node.tried_directly:
                attempts.sketch()
            elif node is self.tree.root or not attempts.automate():
                attempts.prove()
        except LeanJobFailed as failure:
            attempts.ending.failure = str(failure)
        return attempts.ending

    def add_lemmas(self, parent: GoalNode, tried: Tried) -> None:
        text, earlier = tried.candidate.text, list[GoalNode]()
        for helper in tried.helpers:
            site = tried.open_site(helper)
            twins = [twin] if site and (twin := self.tree.twin(site)) else []
            name = shown_name(helper.declared[0]).rpartition(".")[2]
            lemma = GoalNode(name, text[helper.start : helper.stop], site, parent, [*earlier, *twins])
            self.tree.lemmas[name] = lemma
            earlier.append(lemma)

    def take_in(self, node: GoalNode, ending: RoundEnding) -> None:
        self.replies += ending.replies
        node.history += ending.history
        node.sketches += ending.replies if node.tried_directly else 0
        node.tried_directly = not ending.automated  # Should what automation built on fall, it starts afresh.
        if ending.objection:
            node.given_up = f"The model holds it to be false: {ending.objection[:REASON_CHARACTERS]}"
            self.disputed |= node is self.tree.root
        node.tactic = None
        if ending.automated:
            node.tactic, node.rests_on = ending.automated.tactic, ending.automated.rests_on
        if ending.tried:
            self.add_lemmas(node, ending.tried)
            node.tactic, node.rests_on = ending.tried.candidate.tactic, ending.tried.rests_on

    def undo(self, node: GoalNode, why: str) -> None:
        """Gives up the node's split. The lemmas that were proved for it stay, for any goal to use."""
        lemmas = "\n\n".join(self.tree.text_in_scope(each) for each in self.tree.named_in(node.tactic or ""))
        node.history.append(Try(lemmas, node.tactic or "", why))
        node.tactic = None

    def out_of_means(self, node: GoalNode) -> bool:
        params = self.setting.params
        no_room = self.tree.stated >= params.lemmas or node.depth >= params.depth
        return node.tried_directly and (no_room or node.sketches >= params.sketches)

    def settle(self) -> bool:
        """Draws one consequence of the last round, and returns False if there is none left to draw."""
        needed = self.tree.under(self.tree.root)
        for node in needed:
            named = self.tree.named_in(node.tactic or "")
            used = [each for lemma in named if lemma is not node for each in self.tree.under(lemma)]
            if node in used:  # Two branches of one round have each built on the other.
                self.undo(node, "This split was given up, because its lemmas rest on the goal itself.")
                return True
            if lost := next((each for each in used if each.given_up), None):
                self.undo(node, f"This split was given up, because of `{lost.name}`. {lost.given_up}")
                return True
        for node in reversed(needed):
            if node.is_open and not node.given_up and self.out_of_means(node):
                last = node.history[-1].answer[:REASON_CHARACTERS] if node.history else ""
                node.given_up = f"No proof was found. The last try: {last}"
                return True
        return False

    def run(self) -> str | None:
        """Works round by round until the end. Returns the failure of a job, if one ends the work."""
        tree = self.tree
        while not tree.root.given_up and (needed := [each for each in tree.under(tree.root) if each.is_open]):
            # No lemma is split while one is untried, since that one may yet sink the whole sketch.
            goals = [each for each in needed if not each.tried_directly] or needed
            endings = together(*(partial(self.work_on, goal) for goal in goals))
            for goal, ending in zip(goals, endings, strict=True):
                self.take_in(goal, ending)
            if failure := next((ending.failure for ending in endings if ending.failure), None):
                return failure
            while self.settle():
                pass
        return None


def prove(setting: Setting, hole: Hole) -> Result:
    """Proves a hole. The caller has tried automation on it, which it can do for many holes at once."""
    if hole.site.counterexample:
        return Result(reason=f"The goal is false: {hole.site.counterexample}.")
    prover = _Prover(setting, hole)
    failure = prover.run()
    root, proof = prover.tree.root, prover.tree.proof()
    last = next((each for each in reversed(root.history) if each.proof), None)
    return Result(
        proof=proof,
        reason=None if proof else root.given_up or f"The work stopped, because a job failed: {failure}",
        failure=failure,
        disputed=prover.disputed,
        replies=prover.replies,
        last_try=last and Proof(tactic=last.proof, lemmas=(last.lemmas,) if last.lemmas else ()),
        lemmas=prover.tree.records(),
    )
