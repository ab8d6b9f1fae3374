import Workbench.Counterexample

/-! What the prover is told of one open goal. -/

open Lean Meta

namespace Workbench

structure Goal where
  text : String
  is_proof : Bool
  /-- Equal for goals that differ only in the names and order of their variables and hypotheses. -/
  key : String := ""
  /-- The file's own definitions under the goal, for `simp` and `grind` to unfold. -/
  definitions : Array String := #[]
  /-- Names for the goal's leading `∀`s and `→`s. -/
  intros : Array String := #[]
  /-- Variables that induction may run on, those of `intros` included. -/
  inductive_variables : Array String := #[]
  counterexample : Option String := none
  deriving ToJson

/-- Declared by the user, as against a library. A challenge is imported, but is the user's too. -/
def isOwn (env : Environment) (name : Name) : Bool :=
  (env.getModuleIdxFor? name).all (env.header.moduleNames[·.toNat]! == `Challenge)

/-- The constants under `roots`, without looking past those that fail `within`. -/
partial def reach (env : Environment) (within : ConstantInfo → Bool) (roots : Array Name) : Array Name :=
  (roots.forM visit |>.run (({} : NameSet), #[])).2.2
where
  visit (name : Name) : StateM (NameSet × Array Name) Unit := do
    if (← get).1.contains name then return
    modify fun (seen, found) => (seen.insert name, found.push name)
    if let some info := env.find? name then
      if within info then info.getUsedConstantsAsSet.toArray.forM visit

partial def bare (term : Expr) : Expr := term.replace fun | .mdata _ inner => some (bare inner) | _ => none

def keyOf (claim : Expr) : MetaM String := forallTelescope claim fun binders conclusion => do
  let hypotheses ← (← binders.filterM (isProof ·)).mapM (inferType ·)
  let used := ((#[conclusion] ++ hypotheses).foldl collectFVars {}).fvarIds.map Expr.fvar
  let numbered := used.mapIdx fun index _ => mkConst (.num `variable index)
  let code (term : Expr) := hash (bare (term.replaceFVars used numbered))
  let types ← used.mapM (inferType ·)
  return toString (hash (code conclusion, types.map code, (hypotheses.map code).qsort (· < ·)))

def definitionsUnder (claim : Expr) : MetaM (Array String) := do
  let env ← getEnv
  let isDefinition (info : ConstantInfo) := isOwn env info.name && info matches .defnInfo _
  let names ← (reach env isDefinition claim.getUsedConstants).filterM fun name => do
    return (env.find? name).any isDefinition && (declRangeExt.find? (level := .server) env name).isSome
      && !(← isInstance name) && !env.isProjectionFn name
  names.mapM fun name => return toString (← unresolveNameGlobalAvoidingLocals name)

def describe (goal : MVarId) : MetaM Goal := goal.withContext do
  let text := toString (← ppGoal goal)
  let target ← instantiateMVars (← goal.getType)
  unless ← isProp target do return { text, is_proof := false }
  let scope ← getLCtx
  let locals := scope.getFVars.filter fun each => !(scope.getFVar! each).isImplementationDetail
  let claim ← instantiateMVars (← mkForallFVars locals target)
  forallTelescope target fun bound _ => do
    let mut (intros, variables) := (#[], #[])
    for each in locals ++ bound do
      let name ← each.fvarId!.getUserName
      let shown := if name.hasMacroScopes then "_" else toString name
      if bound.contains each then intros := intros.push shown
      let head := (← whnfR (← inferType each)).getAppFn.constName
      if let some (.inductInfo info) := (← getEnv).find? head then
        if info.isRec && shown != "_" then variables := variables.push shown
    return {
      text, is_proof := true, intros, inductive_variables := variables
      key := ← keyOf claim
      definitions := ← definitionsUnder claim
      counterexample := ← if claim.hasMVar then pure none else counterexample claim }

end Workbench
