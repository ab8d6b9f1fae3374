import Workbench.Counterexample
import Workbench.Under

/-! What the prover is told of one open goal. -/

open Lean Meta

namespace Workbench

structure Goal where
  text : String
  is_proof : Bool
  /-- Equal for goals that differ only in the names and order of their variables and hypotheses. -/
  key : String := ""
  /-- The user's own definitions under the goal, nearest first, for `simp` and `grind` to unfold. -/
  definitions : Array String := #[]
  /-- Names for the goal's leading `∀`s and `→`s. -/
  intros : Array String := #[]
  /-- Variables that induction may run on, those of `intros` included. -/
  inductive_variables : Array String := #[]
  counterexample : Option String := none
  deriving ToJson

partial def bare (term : Expr) : Expr := term.replace fun | .mdata _ inner => some (bare inner) | _ => none

def keyOf (claim : Expr) : MetaM String := forallTelescope claim fun binders conclusion => do
  let hypotheses ← (← binders.filterM (isProof ·)).mapM (inferType ·)
  let used := ((#[conclusion] ++ hypotheses).foldl collectFVars {}).fvarIds.map Expr.fvar
  let numbered := used.mapIdx fun index _ => mkConst (.num `variable index)
  let code (term : Expr) := hash (bare (term.replaceFVars used numbered))
  let types ← used.mapM (inferType ·)
  return toString (hash (code conclusion, types.map code, (hypotheses.map code).qsort (· < ·)))

/-- Another module may hide a definition's name, or its body, which then looks like an axiom. -/
def definitionsUnder (own : NameSet) (claim : Expr) : MetaM (Array String) := do
  let env ← getEnv
  let isDefinition (info : ConstantInfo) := isOwn env info.name own && info matches .defnInfo _
  let names ← (reach env isDefinition claim.getUsedConstants nearby).filterM fun name => do
    return (env.find? name).any isDefinition && (declRangeExt.find? (level := .server) env name).isSome
      && !(← isInstance name) && !env.isProjectionFn name && !(isPrivateName name && env.isImportedConst name)
  (names.take maxListed).mapM fun name => return toString (← unresolveNameGlobalAvoidingLocals name)

def variablesInScope : MetaM (Array Expr) := do
  let scope ← getLCtx
  return scope.getFVars.filter fun each => !(scope.getFVar! each).isImplementationDetail

/-- The goal with all its variables and hypotheses, as one term. -/
def claimOf (goal : MVarId) : MetaM Expr := goal.withContext do
  instantiateMVars (← mkForallFVars (← variablesInScope) (← instantiateMVars (← goal.getType)))

def describe (own : NameSet) (goal : MVarId) : MetaM Goal := goal.withContext do
  let text := toString (← ppGoal goal)
  let target ← instantiateMVars (← goal.getType)
  unless ← isProp target do return { text, is_proof := false }
  let (locals, claim) := (← variablesInScope, ← claimOf goal)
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
      definitions := ← definitionsUnder own claim
      counterexample := ← if claim.hasMVar then pure none else counterexample claim }

end Workbench
