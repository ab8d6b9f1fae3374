import Checker.Basic

/-! The gate for a challenge that defines `Goal`: judges `Challenge.olean` and `Solution.olean`. -/

open Lean

namespace Checker

/-- The axioms under `root`, which must all be standard. -/
def axiomsOf (env : Environment) (root : Name) : IO (Array Name) := do
  let axioms := (← support env #[root]).filterMap fun | .axiomInfo info => some info.name | _ => none
  for name in axioms do
    if name == ``sorryAx then
      refuse s!"`{root}` depends on `sorry`."
    unless standardAxioms.contains name do
      refuse s!"`{root}` depends on the axiom `{name}`; only {standardAxioms} are allowed."
  return axioms.qsort Name.lt

/-- `Goal` and the challenge's definitions under it, as the kernel has them: no macro or comment is left. -/
def meaning (libraries env : Environment) : IO String := do
  let own ← support env #[`Goal] (!libraries.contains ·)
  -- The printer hides no argument of a constant that it does not know, but fails on a field of one.
  let render term := try render libraries term
    catch _ => render (.ofKernelEnv env.toKernelEnv) term (Options.empty.setBool `pp.explicit true)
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

def judgeGoal (task : String) (libraries : List Name) : ExceptT Json IO Json := do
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
