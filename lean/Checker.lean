import Lean.Replay
import Lean.PrettyPrinter
import Lean.Data.Json

/-!
Judges `Challenge.olean` and `Solution.olean` in the working folder.

Compiling a Lean file runs its code, so neither file is trusted or imported. Their declarations are read
as data and sent through the kernel again, on top of the libraries on the search path.

Lean's interpreter is linked in, since the printer needs it to lay out notation of `Init`, such as `if h : c`.
It cannot reach a submitted file's code: compiled code, attributes and initializers are all entries of
environment extensions, and of each file only the constants are used. No library's extensions are loaded either.
-/

open Lean

namespace Checker

def standardAxioms : List Name := [``propext, ``Classical.choice, ``Quot.sound]

def refuse (reason : String) : IO α := throw (IO.userError reason)

/-- A compiled file, whose imports must all lie under one of the `libraries` or be `extra`. -/
def load (name : String) (libraries : List Name) (extra : List Name := []) : IO ModuleData := do
  let (data, _) ← readModuleData s!"{name}.olean"
  if data.isModule then
    refuse s!"{name}.lean starts with `module`, which hides its proofs. Remove that line."
  for { module, .. } in data.imports do
    unless libraries.contains module.getRoot || extra.contains module do
      refuse s!"{name}.lean imports {module}, which is not in an allowed library."
  return data

/-- The `roots` and every constant that they rest on, without looking past those that fail `within`. -/
def support (env : Environment) (roots : Array Name) (within : Name → Bool := fun _ => true) :
    IO (Array ConstantInfo) := do
  let mut seen : Std.HashSet Name := .ofArray roots
  let mut waiting := roots
  let mut found := #[]
  while !waiting.isEmpty do
    let name := waiting.back!
    waiting := waiting.pop
    -- Replayed constants are visible only to the kernel's own environment.
    let some info := env.toKernelEnv.find? name | refuse s!"`{name}` is not a checked declaration."
    found := found.push info
    for used in info.getUsedConstantsAsSet do
      if within used && !seen.contains used then
        seen := seen.insert used
        waiting := waiting.push used
  return found

/-- The kernel hands the argument of these to the interpreter, so it must never meet them. -/
def evaluators : List Name := [`Lean.reduceBool, `Lean.reduceNat]

/-- `env` with the file's declarations, each checked by the kernel. -/
def replay (data : ModuleData) (env : Environment) : IO Environment := do
  let used := data.constants.foldl (· ++ ·.getUsedConstantsAsSet) NameSet.empty
  for info in ← support env (used.toArray.filter (env.toKernelEnv.find? · |>.isSome)) do
    if evaluators.contains info.name then
      refuse s!"A declaration depends on `{info.name}`, which would have the kernel run compiled code."
  try
    env.replay (data.constants.foldl (fun all info => all.insert info.name info) {})
  catch error =>
    refuse s!"The kernel refused a declaration, {error}"

/-- The axioms under `root`, which must all be standard. -/
def axiomsOf (env : Environment) (root : Name) : IO (Array Name) := do
  let axioms := (← support env #[root]).filterMap fun | .axiomInfo info => some info.name | _ => none
  for name in axioms do
    if name == ``sorryAx then
      refuse s!"`{root}` depends on `sorry`."
    unless standardAxioms.contains name do
      refuse s!"`{root}` depends on the axiom `{name}`; only {standardAxioms} are allowed."
  return axioms.qsort Name.lt

/-- A term without its annotations, which the kernel ignores and which can tell the printer to hide a part. -/
partial def bare (term : Expr) : Expr :=
  term.replace fun | .mdata _ inner => some (bare inner) | _ => none

def render (env : Environment) (term : Expr) : IO String := do
  let options := Options.empty.setBool `pp.fullNames true |>.setBool `pp.funBinderTypes true
    |>.setBool `pp.deepTerms true |>.set `pp.maxSteps (1000000 : Nat)
  return (← PrettyPrinter.ppExprLegacy env {} {} options (bare term)).pretty

/-- `Goal` and the challenge's definitions under it, as the kernel has them: no macro or comment is left. -/
def meaning (libraries env : Environment) : IO String := do
  let own ← support env #[`Goal] (!libraries.contains ·)
  let render := render libraries
  let lines ← own.filterMapM fun
    | .thmInfo _ | .recInfo _ => return none
    | .defnInfo info => return s!"def {info.name} : {← render info.type} :=\n{← render info.value}"
    | info => return s!"{info.name} : {← render info.type}"
  return "\n\n".intercalate lines.toList

/-- The challenge's environment, and what its `Goal` means. -/
def checkChallenge (challenge : ModuleData) (imports : Array Import) : IO (Environment × String) := do
  -- Without `Init`, a file could give the names of the standard axioms to axioms of its own.
  let libraries ← importModules (imports.push {module := `Init}) {} (loadExts := false)
  let env ← replay challenge libraries
  let some (.defnInfo goal) := env.toKernelEnv.find? `Goal
    | refuse "The challenge has no `def Goal : Prop` in the root namespace."
  if libraries.contains `Goal then
    refuse "`Goal` must be defined in the challenge itself, not in a library."
  unless goal.type.isProp && goal.levelParams.isEmpty do
    refuse "`Goal` must have the type `Prop`, with no parameters and no universe variables."
  discard (axiomsOf env `Goal)
  return (env, ← meaning libraries env)

/-- The axioms of a `solution` that proves `claim`. -/
def checkSolution (solution : ModuleData) (challenge : Environment) (claim : Expr) (shown : String) :
    IO (Array Name) := do
  if (challenge.toKernelEnv.find? `solution).isSome then
    refuse "The name `solution` is taken by the challenge or a library."
  let env ← replay solution challenge
  let some (.thmInfo proved) := env.toKernelEnv.find? `solution
    | refuse s!"There is no `theorem solution : {shown}` in the root namespace."
  unless proved.levelParams.isEmpty && proved.type == claim do
    refuse s!"The type of `solution` must be written as the challenge's `{shown}`. It is:\n\
      {← render env proved.type}"
  axiomsOf env `solution

/-- A refusal within `check` is the verdict, and names the file at `fault`. -/
def blaming (fault : String) (check : IO α) : ExceptT Json IO α := ExceptT.mk do
  try return .ok (← check)
  catch error => return .error (json% {accepted: false, fault: $fault, reason: $(toString error)})

def judge (task : String) (libraries : List Name) : ExceptT Json IO Json := do
  let challenge ← blaming "challenge" (load "Challenge" libraries)
  if task == "statement" then
    let (_, meaning) ← blaming "challenge" (checkChallenge challenge challenge.imports)
    return json% {accepted: true, meaning: $meaning}
  let solution ← blaming "solution" (load "Solution" libraries [`Challenge])
  let (own, others) := solution.imports.partition (·.module == `Challenge)
  let (env, meaning) ← blaming "challenge" (checkChallenge challenge (challenge.imports ++ others))
  let axioms ← blaming "solution" do
    if own.isEmpty then refuse "Solution.lean does not `import Challenge`."
    else if task == "disproof" then checkSolution solution env (mkNot (mkConst `Goal)) "¬ Goal"
    else checkSolution solution env (mkConst `Goal) "Goal"
  return json% {accepted: true, meaning: $meaning, axioms: $axioms}

end Checker

/-- Takes `statement`, `proof` or `disproof`, then the allowed libraries. Prints the verdict as JSON. -/
def main (arguments : List String) : IO Unit := do
  let task :: libraries := arguments | Checker.refuse "Name a task: statement, proof or disproof."
  searchPathRef.set (← addSearchPathFromEnv [])
  match ← (Checker.judge task (libraries.map .mkSimple)).run with
  | .ok verdict | .error verdict => IO.println verdict.compress
