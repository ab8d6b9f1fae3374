import Workbench.Guard
import Workbench.Serve

/-!
Elaborates one file for the gate, or compiles a module of a project.

It runs the code of whatever it is given, so it runs in the sandbox, and only the checker can accept a proof.
It reads `request.json`, and prints one line of JSON. With the argument `serve` it stays running: see Serve.lean.
-/

open Lean Elab

namespace Workbench.Once

structure Request where
  text : String
  module : String
  /-- As `lean -D` takes them. -/
  options : Array (String × String)
  /-- Write the file's declarations to `Declarations.olean`, for the checker. -/
  declarations : Bool
  /-- Write `Module.olean` and its other parts, for the modules that import it. -/
  compiled : Bool
  /-- The kernel has known bugs. -/
  screened : Bool
  /-- For a text that is not trusted, what it must keep of each command. It is empty if there is no original. -/
  expected : Option (Array String)
  deriving FromJson

def begin (request : Request) (input : Input) : IO (Session × Parser.ModuleParserState) := do
  let (header, position, messages) ← Parser.parseHeader input.context
  let (env, messages) ← processHeader header {} messages input.context (leakEnv := true) (mainModule := request.module.toName)
  if let some note := (← notesOf messages).find? (·.severity == .error) then
    throw (.userError s!"{note.line}:{note.column}: error: {note.text}")
  let options ← Language.Lean.reparseOptions (request.options.foldl (fun all (name, value) => all.set name.toName value) {})
  return ({ state := Command.mkState env {} options }, position)

def save (request : Request) (session : Session) : IO Unit := do
  let env := session.state.env
  if request.compiled then writeModule env "Module.olean"
  if request.declarations then
    -- In one file: a `module` would otherwise keep its proofs apart.
    let constants := env.toKernelEnv.constants.foldStage2 (fun all _ info => all.push info) session.examples
    saveModuleData "Declarations.olean" (.mkSimple s!"Declarations {request.expected.isSome}") {
      isModule := false, imports := env.header.imports, constants, constNames := constants.map (·.name)
      extraConstNames := #[], entries := #[] }

def say (line : Json) : IO Unit := do
  IO.println ("\n" ++ line.compress)
  (← IO.getStdout).flush

def run (request : Request) : IO Unit := do
  let detail := if request.expected.isSome then .survey else if request.declarations then .original else .prelude
  let input := Input.of request.text detail
  let (session, position) ← begin request input
  if let some expected := request.expected then
    let original ← expected.mapM fun each => IO.ofExcept (Json.parse each >>= fromJson?)
    let guard ← Guard.run { original, session, screened := request.screened } input position
    say (json% {commands: $(guard.reports), refusal: $(guard.refusals[0]?), lacking: $(guard.lacking)})
    if guard.refusals.isEmpty then save request guard.session
  else
    let (reports, session) ← runCommands input session position
    say (json% {commands: $reports})
    save request session

end Workbench.Once

unsafe def main (arguments : List String) : IO Unit := do
  enableInitializersExecution
  searchPathRef.set (← addSearchPathFromEnv [])
  if arguments == ["serve"] then Workbench.Server.run
  else Workbench.Once.run (← IO.ofExcept (Json.parse (← IO.FS.readFile "request.json") >>= fromJson?))
  IO.Process.forceExit 0 -- Without waiting for what a tactic left running, or freeing the libraries.
