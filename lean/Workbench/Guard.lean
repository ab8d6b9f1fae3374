import Workbench.Commands

/-!
Elaborates a text that the gate does not trust. It must hold each command of the original, in order, and on a
kernel with known bugs whatever it adds is screened first. What fails the screen is never elaborated, so nothing
that has run can have forged the result.
-/

open Lean Elab

namespace Workbench

structure Refusal where
  line : Nat
  what : String
  /-- A Lean with a sound kernel could check it. -/
  for_kernel : Bool := false
  deriving ToJson

structure Guard where
  original : Array Expected
  screened : Bool
  session : Session
  /-- How many of the original's commands have been met. -/
  met : Nat := 0
  helpers : NameSet := {}
  reports : Array Report := #[]
  refusals : Array Refusal := #[]
  /-- Text could not be parsed, so a command of the original may have been overlooked. -/
  lost : Bool := false

/-- The added parts of a command that is the expected one, perhaps under `open … in` or `set_option … in`. -/
partial def additions (expected : Expected) (stx : Syntax) : Option (Array Syntax) :=
  fit expected.labels stx <|> do
    guard (stx.isOfKind ``Parser.Command.in)
    return (← additions expected stx[2]).push stx[0]

/-- An added `attribute` command that would outlast the file, and marks something other than its helpers. -/
def lastingAttribute? (guard : Guard) (added : Array Syntax) : Option Syntax :=
  let (env, scope) := (guard.session.state.env, guard.session.state.scopes.head!)
  let isHelper (target : Syntax) :=
    let meanings := ResolveName.resolveGlobalName env scope.opts scope.currNamespace scope.openDecls target.getId
    !meanings.isEmpty && meanings.all (guard.helpers.contains ·.1)
  added.findSome? <| Syntax.find? (p := fun stx =>
    stx.isOfKind ``Parser.Command.attribute && !stx[4].getArgs.all isHelper
      && stx[2].getSepArgs.any fun each => !["local", "-"].contains ((tokens each).getD 0 ""))

def Guard.refuse (guard : Guard) (input : Input) (offence : Offence) : Guard :=
  let line := (input.context.fileMap.toPosition (offence.stx.getPos?.getD 0)).line
  { guard with refusals := guard.refusals.push { line, what := offence.what, for_kernel := !offence.hopeless } }

def Guard.step (guard : Guard) (input : Input) (stx : Syntax) : IO Guard := do
  let found := guard.original[guard.met]?.bind fun expected => (additions expected stx).map (expected, ·)
  let (added, guard) := found.elim (#[stx], guard) (·.2, { guard with met := guard.met + 1 })
  if let some stx := lastingAttribute? guard added |>.filter fun _ => !guard.original.isEmpty then
    return guard.refuse input { stx, what := "an `attribute` that is not `local`. Only proofs may differ", hopeless := true }
  if guard.screened then
    let (all, _) ← inCommand input stx guard.session.state (added.flatMapM offences)
    if let some offence := all.find? fun each => !found.any (·.1.offences.contains (tokens each.stx)) then
      return guard.refuse input offence
  let (report, session) ← runCommand input stx {} guard.session
  if guard.screened then
    if let some name := report.types_and_code.find? fun name => !found.any (·.1.declares.contains name) then
      return guard.refuse input (codeOffence stx name)
  let helpers := if found.isSome then #[] else Workbench.added guard.session.state.env session.state.env
  return { guard with
    session
    helpers := helpers.foldl (·.insert ·.name) guard.helpers
    reports := if guard.refusals.isEmpty then guard.reports.push report else guard.reports }

/-- Goes on after a refusal, since a text that also lacks a command would be rejected by any Lean. -/
partial def Guard.run (guard : Guard) (input : Input) (position : Parser.ModuleParserState) : IO Guard := do
  let (stx, position, parsing) := nextCommand input guard.session position
  let mut next := guard
  if parsing.hasErrors then
    let (start, stop) := input.span stx
    let report : Report := { start, stop, plain := false, heartbeats := 0, notes := ← notesOf parsing }
    next := if guard.refusals.isEmpty then { guard with reports := guard.reports.push report } else { guard with lost := true }
  else if !stx.isOfKind ``Parser.Command.eoi then
    next ← guard.step input stx
    -- A later command of the original shows that the expected one was passed over.
    if next.refusals.size > guard.refusals.size && next.met == guard.met then
      if (guard.original.extract (guard.met + 1)).any (fit ·.labels stx |>.isSome) then return next
  if Parser.isTerminalCommand stx then return next else next.run input position

/-- The first command of the original that the text lacks or has changed. -/
def Guard.lacking (guard : Guard) : Option Refusal := do
  if guard.lost then none
  let expected ← guard.original[guard.met]?
  return { line := expected.line, what := expected.opening }

end Workbench
