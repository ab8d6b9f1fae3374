import Workbench.Screen

/-! A command of the original as a pattern, which the filled file's must fit. Comments and layout do not count. -/

open Lean

namespace Workbench

/-- Which parts of a command may differ. The checker then compares what the kernel has of them. -/
inductive Leeway
  /-- None, since the checker could not see a change. -/
  | none
  /-- Only holes, with the tactic blocks around them: the command makes a type, or code that may run. -/
  | holes
  /-- Also values, the inside of `answer(…)`, and the signatures of what has a name. -/
  | values
  deriving BEq

def holeKinds := [``Parser.Term.sorry, ``Parser.Tactic.tacticSorry, ``Parser.Tactic.tacticAdmit]

partial def sorries (stx : Syntax) : Array Syntax :=
  if holeKinds.contains stx.getKind then #[stx] else stx.getArgs.flatMap sorries

def isLoose (leeway : Leeway) (parent stx : Syntax) : Bool :=
  let kind := stx.getKind
  let isProof := [``Parser.Term.sorry, ``Parser.Term.byTactic, ``Parser.Tactic.tacticSeq].contains kind
  match leeway with
  | .none => false
  | .holes => isProof && !(sorries stx).isEmpty
  | .values => isProof
    || !stx.isAtom && (parent[0].isToken "answer(" || parent[0].isToken "answer" && parent[1].isToken "(")
    || [``Parser.Command.declValSimple, ``Parser.Command.declValEqns, ``Parser.Command.whereStructInst].contains kind
    || [``Parser.Command.declSig, ``Parser.Command.optDeclSig].contains kind
      && parent.getArgs.any (·.isOfKind ``Parser.Command.declId)

def label : Syntax → String
  | .node _ kind parts => s!"{kind}/{parts.size}"
  | .atom _ word => s!"'{word}"
  | .ident _ _ name _ => s!"`{name}"
  | .missing => "?"

/-- The labels of the nodes in preorder. An empty one stands for any part. -/
partial def pattern (leeway : Leeway) (stx : Syntax) : Array String :=
  let leeway := if stx.isQuot then .none else leeway
  stx.getArgs.zipIdx.foldl (init := #[label stx]) fun labels (part, index) =>
    let isDocumentation := stx.isOfKind ``Parser.Command.declModifiers && index == 0
    if isDocumentation || isLoose leeway stx part then labels.push "" else labels ++ pattern leeway part

/-- The parts of `stx` that stand where the pattern allows any, if it fits. -/
partial def fit (labels : Array String) (stx : Syntax) : Option (Array Syntax) :=
  (visit stx |>.run (0, #[])).map (·.2.2)
where
  visit (stx : Syntax) : StateT (Nat × Array Syntax) Option Unit := do
    let wanted ← labels[(← get).1]?
    modify fun (next, loose) => (next + 1, if wanted.isEmpty then loose.push stx else loose)
    unless wanted.isEmpty do
      guard (wanted == label stx)
      stx.getArgs.forM visit

/-- What the filled file must have of one command of the original. -/
structure Expected where
  line : Nat
  opening : String
  labels : Array String
  /-- The tokens of what it has beyond the allowed syntax. The filled file may keep that. -/
  offences : Array (Array String)
  /-- The types and the code that it declares. -/
  declares : Array String
  deriving ToJson, FromJson

end Workbench
