"""A hole's goal and the lemmas under it. Branches share lemmas, so it is a graph with no cycle."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from worker.proof.lean.holes import Site
from worker.proof.lean.records import LemmaRecord, LemmaState, Proof
from worker.proof.lean.replies import names_in


@dataclass(frozen=True)
class Try:
    """A reply that did not close its goal, as the next prompt tells of it."""

    lemmas: str
    proof: str
    answer: str  # What Lean said, or why the split was given up.
    scratch: str = ""


@dataclass(eq=False)
class GoalNode:
    """The hole's own goal, or a lemma."""

    name: str
    text: str  # Its declaration, with the `sorry` if it has one.
    site: Site | None  # None for a lemma that came with its proof.
    parent: "GoalNode | None" = None
    # Open lemmas that its proof may use: those before it in its sketch, and any that states the same.
    assumed: Sequence["GoalNode"] = ()
    tactic: str | None = None  # Fills `site`, given the lemmas that it names.
    rests_on: Collection[str] = ()  # The declarations with a `sorry` under `tactic`, lemmas included.
    given_up: str | None = None
    tried_directly: bool = False
    sketches: int = 0
    history: list[Try] = field(default_factory=list)

    @property
    def depth(self) -> int:
        return self.parent.depth + 1 if self.parent else 0

    @property
    def lineage(self) -> list["GoalNode"]:
        return [self, *self.parent.lineage] if self.parent else [self]

    @property
    def is_open(self) -> bool:
        """Whether it has no proof of its own, not even one from other lemmas."""
        return self.site is not None and self.tactic is None

    @property
    def current_text(self) -> str:
        return self.site.filled(self.tactic) if self.site and self.tactic else self.text


class Tree:
    def __init__(self, root: GoalNode) -> None:
        self.root = root
        self.lemmas: dict[str, GoalNode] = {}

    @property
    def stated(self) -> int:
        """How many lemmas came without a proof."""
        return sum(lemma.site is not None for lemma in self.lemmas.values())

    def named_in(self, text: str) -> list[GoalNode]:
        """The lemmas that a text names. They have no attributes, so those are all that it can use."""
        names = names_in(text)
        return [lemma for name, lemma in self.lemmas.items() if name in names]

    def _ordered(self, nodes: Iterable[GoalNode], *, proved_only: bool = False) -> list[GoalNode]:
        """`nodes` and all under them, each after what it uses. `proved_only` skips unfinished proofs."""
        order: dict[GoalNode, None] = {}
        seen: set[GoalNode] = set()

        def visit(node: GoalNode) -> None:
            if node not in seen:
                seen.add(node)
                for used in self.named_in(self.text_in_scope(node) if proved_only else node.current_text):
                    visit(used)
                order[node] = None

        for node in nodes:
            visit(node)
        return list(order)

    def under(self, node: GoalNode) -> list[GoalNode]:
        """The node, last, and every lemma that its present proof rests on."""
        return self._ordered([node])

    def is_proved(self, node: GoalNode) -> bool:
        return not any(each.is_open for each in self.under(node))

    def text_in_scope(self, node: GoalNode) -> str:
        return node.current_text if self.is_proved(node) else node.text

    def scope(self, node: GoalNode) -> list[GoalNode]:
        """The lemmas that stand before a goal: those proved in any branch, and those it may assume."""
        proved = (lemma for lemma in self.lemmas.values() if self.is_proved(lemma))
        assumed = (
            lemma
            for lemma in node.assumed
            if not any(each.given_up or each is node for each in self.under(lemma))
        )
        wanted = [*proved, *assumed, *self.named_in(node.text)]
        return self._ordered((each for each in wanted if each is not node), proved_only=True)

    def twin(self, site: Site) -> GoalNode | None:
        """The first lemma that asks for the same."""
        return next((each for each in self.lemmas.values() if each.site and each.site.key == site.key), None)

    def proof(self) -> Proof | None:
        if self.root.tactic is None or not self.is_proved(self.root):
            return None
        nodes = self.under(self.root)
        names = {
            name for each in nodes for name in each.rests_on if name.rpartition(".")[2] not in self.lemmas
        }
        lemmas = tuple(each.current_text for each in nodes[:-1])
        return Proof(tactic=self.root.tactic, lemmas=lemmas, rests_on=tuple(sorted(names)))

    def records(self) -> tuple[LemmaRecord, ...]:
        def state(lemma: GoalNode) -> LemmaState:
            if self.is_proved(lemma):
                return LemmaState.PROVED
            return LemmaState.GIVEN_UP if lemma.given_up else LemmaState.OPEN

        return tuple(
            LemmaRecord(name=name, text=self.text_in_scope(lemma), state=state(lemma), reason=lemma.given_up)
            for name, lemma in self.lemmas.items()
        )
