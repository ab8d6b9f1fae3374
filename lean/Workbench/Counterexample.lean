import Lean.Meta

/-! Tries a goal on small values. A find spares the calls that would be spent on a false goal. -/

open Lean Meta

namespace Workbench

def maxCases := 300
def searchHeartbeats := 5000

def smallValues (type : Expr) : MetaM (List Expr) := do
  let type ← whnfR type
  let lists : List (List Nat) := [[], [0], [1], [0, 1], [1, 0], [1, 1], [2, 0, 1]]
  if type.isConstOf ``Nat then return [0, 1, 2, 3, 5].map mkNatLit
  if type.isConstOf ``Int then return ([0, 1, -1, 2, -3] : List Int).map toExpr
  if type.isConstOf ``Bool then return [false, true].map toExpr
  if type.isProp then return [mkConst ``False, mkConst ``True]
  if type == .sort 1 then return [mkConst ``Nat]
  if type.isAppOfArity ``List 1 && type.appArg!.isConstOf ``Nat then return lists.map toExpr
  if (← isClass? type).isSome then return (← trySynthInstance type).toOption.toList
  return []

def evaluate (claim : Expr) : MetaM (Option Bool) := do
  let .some decider ← trySynthInstance (mkApp (mkConst ``Decidable) claim) | return none
  match (← withTransparency .all (whnf decider)).getAppFn.constName with
  | ``Decidable.isTrue => return true
  | ``Decidable.isFalse => return false
  | _ => return none

partial def search (claim : Expr) (chosen : List (Name × Expr)) :
    StateRefT Nat MetaM (Option (List (Name × Expr))) := do
  if (← get) ≥ maxCases then return none
  let .forallE name type body _ := claim.consumeMData
    | modify (· + 1); return if (← evaluate claim) == some false then some chosen.reverse else none
  if ← isProp type then
    modify (· + 1)
    if (← evaluate type) != some true then return none
    return ← search (body.instantiate1 (← mkSorry type false)) chosen
  (← smallValues type).findSomeM? fun value => search (body.instantiate1 value) ((name, value) :: chosen)

def atLevelZero (term : Expr) : Expr :=
  let levels := (collectLevelParams {} term).params.toList
  term.instantiateLevelParams levels (levels.map fun _ => .zero)

/-- Values that make the closed `claim` false, in words. It is advice: the kernel has not checked it. -/
def counterexample (claim : Expr) : MetaM (Option String) :=
  withCurrHeartbeats <| withTheReader Core.Context ({ · with maxHeartbeats := searchHeartbeats * 1000 }) <|
    tryCatchRuntimeEx (handler := fun _ => pure none) do
      let some chosen ← (search (atLevelZero claim) []).run' 0 | return none
      let shown ← chosen.mapM fun ((name, value) : Name × Expr) =>
        return s!"{name.eraseMacroScopes} = {← ppExpr value}"
      return some <| if shown.isEmpty then "it evaluates to false" else "it fails for " ++ ", ".intercalate shown

end Workbench
