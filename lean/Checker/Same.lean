import Checker.Answer

/-!
Whether a declaration of the original is unchanged in the filled file.

Terms must agree part for part, with two exceptions. Any proof may stand for another, since a hole may lie
inside a definition. And a definition that Lean made up, such as `f.match_1`, is compared by its content,
since a helper lemma can change which of these Lean reuses. Any other term that stands for a `sorry` is an
answer, if those are allowed. Both sides are well typed and agree around it, so it has the type of that hole.
-/

open Lean

namespace Checker

structure Files where
  libraries : Environment
  original : Environment
  filled : Environment
  /-- The names that the original's author wrote. -/
  declared : NameSet
  /-- The `partial` and `unsafe` constants of each side, which the kernel has only as axioms. -/
  originalCode : NameMap ConstantInfo
  filledCode : NameMap ConstantInfo := {}
  answers : Bool

def Files.old? (files : Files) (name : Name) : Option ConstantInfo :=
  files.originalCode.find? name <|> files.original.toKernelEnv.find? name

def Files.new? (files : Files) (name : Name) : Option ConstantInfo :=
  files.filledCode.find? name <|> files.filled.toKernelEnv.find? name

structure Comparison where
  /-- Constants of the original that were met by name, and whose content must be compared in turn. -/
  met : Array Name := #[]
  /-- Of each pair that was compared, the answers in it, or `none` if it differs. -/
  known : Std.HashMap (Expr × Expr) (Option (Array Answer)) := {}
  /-- Those in the parts that are being compared. -/
  answers : Array Answer := #[]
  variables : Nat := 0

abbrev CompareM := ReaderT Files (StateRefT Comparison IO)

def isProof (env : Environment) (scope : LocalContext) (term : Expr) : Bool :=
  (Kernel.check env scope term).toOption.any (isProposition env scope)

mutual

partial def sameConstant (old new : Name) : CompareM Bool := do
  let files ← read
  if files.libraries.contains old then return old == new
  match files.old? old, files.new? new with
  | some (.thmInfo _), some (.thmInfo _) => return true
  | some before, some after =>
    if !files.declared.contains old && !files.originalCode.contains old then
      if let (.defnInfo before, .defnInfo after) := (before, after) then
        return before.levelParams == after.levelParams
          && (← same {} {} before.type after.type <&&> same {} {} before.value after.value)
    if old == new then modify fun state => { state with met := state.met.push old }
    return old == new
  | _, _ => return false

/-- `left` and `right` hold the variables in scope on each side, under the same ids. -/
partial def sameParts (left right : LocalContext) (old new : Expr) : CompareM Bool := do
  let id : FVarId := ⟨.num `bound (← modifyGet fun s => (s.variables, { s with variables := s.variables + 1 }))⟩
  let opened (body : Expr) := body.instantiate1 (.fvar id)
  -- The last argument of a `sorry` records its line, which may have moved.
  if old.isAppOfArity ``sorryAx 3 && new.isAppOfArity ``sorryAx 3 then
    return ← same left right old.appFn! new.appFn!
  if isSorry old && !isSorry new && !isProof (← read).original left old then
    modify fun state => { state with answers := state.answers.push ⟨right, new⟩ }
    return true
  match old, new with
  | .const a us, .const b vs => pure (us == vs) <&&> sameConstant a b
  | .app f a, .app g b => same left right f g <&&> same left right a b
  | .lam _ s a _, .lam name t b _ | .forallE _ s a _, .forallE name t b _ =>
    same left right s t <&&>
      same (left.mkLocalDecl id `x s) (right.mkLocalDecl id name t) (opened a) (opened b)
  | .letE _ s v a _, .letE name t w b _ =>
    same left right s t <&&> same left right v w <&&>
      same (left.mkLetDecl id `x s v) (right.mkLetDecl id name t w) (opened a) (opened b)
  | .proj s i a, .proj t j b => pure (i == j) <&&> sameConstant s t <&&> same left right a b
  | .sort _, _ | .lit _, _ | .fvar _, _ => return old == new
  | _, _ => return false

partial def same (left right : LocalContext) (old new : Expr) : CompareM Bool := do
  let (old, new, files) := (old.consumeMData, new.consumeMData, ← read)
  let outer ← modifyGet fun state => (state.answers, { state with answers := #[] })
  let found ← (← get).known[(old, new)]?.getDM do
    let agree ← sameParts left right old new
    let answers := (← get).answers
    -- The witness inside a proof is no answer.
    let found := if agree && answers.isEmpty then some #[]
      else if isProof files.original left old && isProof files.filled right new then some #[]
      else if agree then some answers else none
    modify fun state => { state with known := state.known.insert (old, new) found }
    return found
  let answers := outer ++ (found.getD #[]).filter fun each => outer.all (·.term != each.term)
  modify ({ · with answers })
  return found.isSome

end

/-- What a constant is, beyond its type. -/
def sameContent (old new : ConstantInfo) : CompareM Bool := do
  if old.isUnsafe != new.isUnsafe then return false
  if isProposition (← read).original {} old.type then return true
  match old, new with
  | .defnInfo a, .defnInfo b => same {} {} a.value b.value
  | .opaqueInfo a, .opaqueInfo b => same {} {} a.value b.value
  | .inductInfo a, .inductInfo b =>
    modify fun state => { state with met := state.met ++ a.ctors ++ a.all }
    return a.ctors == b.ctors && a.all == b.all && a.numParams == b.numParams
  | .ctorInfo a, .ctorInfo b => pure (a.cidx == b.cidx) <&&> sameConstant a.induct b.induct
  | .recInfo a, .recInfo b =>
    modify fun state => { state with met := state.met ++ a.all }
    return a.all == b.all
  | .axiomInfo _, .axiomInfo _ => return true
  | _, _ => return false

/-- The two statements, with their implicit arguments if they would look alike without. -/
def renderApart (files : Files) (old new : ConstantInfo) : IO (String × String) := do
  let (before, after) := (← render files.original old.type, ← render files.filled new.type)
  if before != after then return (before, after)
  let whole (env : Environment) (info : ConstantInfo) := do
    let universes := if info.levelParams.isEmpty then "" else s!", for the universes {info.levelParams}"
    return (← render env info.type (Options.empty.setBool `pp.explicit true)) ++ universes
  return (← whole files.original old, ← whole files.filled new)

/-- Which of a statement's arguments are explicit, which implicit and which instances. -/
def binders : Expr → List BinderInfo
  | .forallE _ _ body info => info :: binders body
  | .mdata _ inner => binders inner
  | _ => []

/-- How the filled file's `name` differs from the original's, if it does. -/
def change (name : Name) : CompareM (Option String) := do
  let files ← read
  let some old := files.old? name | refuse s!"`{name}` is not a checked declaration."
  let shown := privateToUserName (if name matches .str _ "_unsafe_rec" then name.getPrefix else name)
  let mut label := s!"`{shown}`"
  if isPrivateName name && shown.isStr && shown.getString!.startsWith "example_" then
    label := s!"the example of `{← render files.original old.type}`"
  let some new := files.new? name | return s!"The filled file lacks {label}."
  -- A field's default takes its type from its proof. What it must prove is in the structure's constructor.
  if name matches .str _ "_default" && isProposition files.original {} old.type then return none
  unless old.levelParams == new.levelParams && binders old.type == binders new.type && (← same {} {} old.type new.type) do
    let (before, after) ← renderApart files old new
    return s!"The statement of {label} has changed. It was:\n  {before}\nIt is:\n  {after}"
  if ← sameContent old new then return none
  return s!"The definition of {label} has changed."

def namedChanges := 40

/-- Refuses unless each of `roots`, and every definition under them, is unchanged. Returns the answers in each. -/
def requireUnchanged (roots : Array Name) : CompareM (Array (Name × Answer)) := do
  let mut answers := #[]
  let mut seen : NameSet := {}
  let mut changes := #[]
  modify ({ · with met := roots.reverse })
  while changes.size < namedChanges do
    let some name := (← get).met.back? | break
    modify fun state => { state with met := state.met.pop, answers := #[] }
    if seen.contains name then continue
    seen := seen.insert name
    if let some found ← change name then changes := changes.push found
    else unless (← read).answers || (← get).answers.isEmpty do
      changes := changes.push s!"`{privateToUserName name}` has an answer where the original has a `sorry` that is no proof. To allow that, add --answers."
    answers := answers ++ (← get).answers.map (name, ·)
  unless changes.isEmpty do refuse ("\n".intercalate changes.toList)
  return answers

end Checker
