import Workbench.Guard

/-!
Elaborates a file once, and tries many texts at chosen places in it. Importing is paid for only once.

It runs the code of whatever it is given, so it runs in the sandbox, and only the checker can accept a proof.
It reads `request.json`, and prints one line of JSON for each part of the file and each trial.
-/

open Lean Elab

namespace Workbench

structure Trial where
  text : String
  seconds : Nat
  /-- Lean's own measure of work, in thousands, which does not depend on the machine's load. -/
  heartbeats : Option Nat
  /-- If this span of the text ends up with no hole and nothing fails, the part's other trials are left out. -/
  settles : Option (Nat × Nat)
  deriving FromJson

/-- Whole commands of the file, and the trials to run after them. The first part starts with the imports. -/
structure Part where
  text : String
  trials : Array Trial
  /-- The axioms and open declarations that a trial may rest on and still settle the part. -/
  axioms : Array String
  deriving FromJson

structure Request where
  parts : Array Part
  /-- Where to write the file's declarations, for the checker. -/
  product : Option String
  /-- As `lean -D` takes them. -/
  options : Array (String × String)
  /-- The kernel has known bugs. -/
  screened : Bool
  /-- Report what a filled file must keep of each command. -/
  is_original : Bool
  /-- For a text that is not trusted, those reports. They are empty if it has no original. -/
  expected : Option (Array String)
  deriving FromJson

def graceSeconds := 5
def startAgain : UInt8 := 75

def say (line : Json) : IO Unit := do
  IO.println ("\n" ++ line.compress)
  (← IO.getStdout).flush

def endsWithin (task : Task α) (seconds : Nat) : IO Bool := do
  let deadline := (← IO.monoMsNow) + 1000 * seconds
  while !(← IO.hasFinished task) && (← IO.monoMsNow) < deadline do IO.sleep 2
  IO.hasFinished task

/-- Prints the trial's reports, or none if it ran out of time. Returns whether it settles its part. -/
def runTrial (screened : Bool) (session : Session) (part : Part) (trial : Trial) : IO Bool := do
  let cancel ← IO.CancelToken.new
  let limited (scope : Command.Scope) :=
    { scope with opts := trial.heartbeats.elim scope.opts (maxHeartbeats.set scope.opts) }
  let session := { session with state.scopes := session.state.scopes.modifyHead limited }
  let input := { Input.of trial.text .trial with cancel, screened }
  let task ← IO.asTask (prio := .dedicated) (return (← runCommands input session).1)
  unless ← endsWithin task trial.seconds do
    cancel.set
    say (json% {failure: $(s!"Lean was stopped after {trial.seconds} seconds.")})
    -- A thread cannot be killed. The caller starts again from the next trial.
    unless ← endsWithin task graceSeconds do IO.Process.forceExit startAgain
    return false
  match task.get with
  | .error error => say (json% {failure: $(toString error)}); return false
  | .ok reports =>
    say (json% {commands: $reports})
    let some (start, stop) := trial.settles | return false
    return reports.all (·.notes.all (·.severity != .error)) && reports.back?.any fun last =>
      !last.hidden_sorry && (last.axioms ++ last.rests_on).all part.axioms.contains
        && (last.holes.map (·.start) ++ last.refused.map (·.start)).all fun place => place < start || stop ≤ place

def begin (input : Input) (options : Array (String × String)) : IO (Session × Parser.ModuleParserState) := do
  let (header, position, messages) ← Parser.parseHeader input.context
  let (env, messages) ← processHeader header {} messages input.context (leakEnv := true) (mainModule := `File)
  if let some note := (← notesOf messages).find? (·.severity == .error) then
    throw (.userError s!"{note.line}:{note.column}: error: {note.text}")
  let options ← Language.Lean.reparseOptions (options.foldl (fun all (name, value) => all.set name.toName value) {})
  return ({ state := Command.mkState env {} options }, position)

/-- Declarations alone, in one file: a `module` would otherwise keep its proofs apart. -/
def save (session : Session) (path : String) : IO Unit := do
  let env := session.state.env
  let constants := env.toKernelEnv.constants.foldStage2 (fun all _ info => all.push info) session.examples
  saveModuleData path (.mkSimple path) {
    isModule := false, imports := env.header.imports, constants, constNames := constants.map (·.name)
    extraConstNames := #[], entries := #[] }

def serveGuarded (request : Request) (text : String) (expected : Array String) : IO Unit := do
  let original ← expected.mapM fun each => IO.ofExcept (Json.parse each >>= fromJson?)
  let input := Input.of text .survey
  let (session, position) ← begin input request.options
  let guard ← Guard.run { original, session, screened := request.screened } input position
  say (json% {commands: $(guard.reports), refusal: $(guard.refusals[0]?), lacking: $(guard.lacking)})
  if guard.refusals.isEmpty then request.product.forM (save guard.session)

def serve (request : Request) : IO Unit := do
  let some first := request.parts[0]? | return
  if let some expected := request.expected then return ← serveGuarded request first.text expected
  let detail := if request.is_original then .original else if request.product.isSome then .survey else .prelude
  let mut (session, position) ← begin (.of first.text detail) request.options
  for part in request.parts do
    let (reports, next) ← runCommands (.of part.text detail) session position
    (session, position) := (next, {})
    let telling := reports.filter fun report =>
      request.product.isSome || report.notes.any (·.severity == .error)
    say (json% {commands: $telling})
    let mut settled := false
    for trial in part.trials do
      if settled then say (json% {skipped: true}) else settled ← runTrial request.screened session part trial
  request.product.forM (save session)

end Workbench

unsafe def main : IO Unit := do
  enableInitializersExecution
  searchPathRef.set (← addSearchPathFromEnv [])
  Workbench.serve (← IO.ofExcept (Json.parse (← IO.FS.readFile "request.json") >>= fromJson?))
  IO.Process.forceExit 0 -- Without waiting for what a tactic left running, or freeing the libraries.
