import Checker.Basic

/-! Shows what was put for a `sorry` that is no proof. The kernel cannot tell an answer from a restated question. -/

open Lean

namespace Checker

structure Answer where
  /-- The variables that it may use. -/
  scope : LocalContext
  term : Expr

/-- A `sorry`, with the record of its place if it has one. -/
def isSorry (term : Expr) : Bool := term.isAppOfArity ``sorryAx 2 || term.isAppOfArity ``sorryAx 3

/-- A term for reading, and then with all its arguments: an instance can make `3` mean anything. -/
def renderWhole (env : Environment) (term : Expr) (scope : LocalContext := {}) : IO String := do
  let options := Options.empty.setBool `pp.proofs true |>.setBool `pp.fieldNotation false
  let readable ← render env term options scope
  if (bare term).nat?.any (bare term == mkNatLit ·) then return readable
  let whole ← render env term (options.setBool `pp.all true |>.setBool `pp.universes false |>.setBool `pp.natLit false) scope
  return if whole == readable then readable else s!"{readable}\n  in full: {whole}"

/-- The answer, and the constants under it that pass `added`. Of a theorem, only the statement matters. -/
def Answer.show (answer : Answer) (env : Environment) (added : Name → Bool) : IO String := do
  let mut lines := #[← renderWhole env answer.term answer.scope]
  let mut names := answer.term.getUsedConstants.filter added
  let mut next := 0
  while next < names.size do
    let name := names[next]!
    next := next + 1
    let some info := env.toKernelEnv.find? name | continue
    let value := if info matches .thmInfo _ then none else info.value? (allowOpaque := true)
    let body ← value.mapM fun value => return s!" :=\n{← renderWhole env value}"
    lines := lines.push s!"{privateToUserName name} : {← renderWhole env info.type}{body.getD ""}"
    let used := if info matches .thmInfo _ then info.type.getUsedConstants else info.getUsedConstantsAsSet.toArray
    names := names ++ used.filter fun each => added each && !names.contains each
  return "\n\n".intercalate lines.toList

end Checker
