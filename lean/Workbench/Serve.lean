import Workbench.Names
import Workbench.Survey

/-!
A Lean that imports once and then answers requests, each one line of JSON. It numbers the states that it reaches,
and keeps them until it is told to forget them. The caller decides what to keep, and ends it at any limit.
-/

open Lean Elab

namespace Workbench.Server

/-- `after` is the number of a state. Offsets count characters. -/
inductive Request
  /-- Comes first. `own` are the modules of the user's project. -/
  | load (header : String) (own : Array String)
  /-- The state after the header of a file, and where that ends. The options are as `lean -D` takes them. -/
  | enter (text : String) (module : String) (options : Array (String × String))
  /-- Elaborates the user's own text from `start` on, and keeps the state after each command. -/
  | advance (after : Nat) (text : String) (start : Nat)
  | survey (after : Nat) (text : String) (start : Nat) (gaps : Gaps)
  /-- Elaborates a text of which a model has `written` some spans. `screened` says that the kernel has known bugs. -/
  | step (after : Nat) (text : String) (written : Array (Nat × Nat)) (heartbeats : Option Nat) (screened : Bool)
  | forget (states : Array Nat)
  /-- The imported modules, each with its names. -/
  | modules
  /-- The file's own names. -/
  | names (after : Nat)
  | signatures (after : Nat) (names : Array String) (exact : Bool)
  deriving FromJson

structure State where
  imported : Environment
  own : NameSet := {}
  sessions : Std.HashMap Nat Session := {}
  count : Nat := 0

abbrev ServerM := StateRefT State IO

def printLine (line : String) : IO Unit := do
  IO.println ("\n" ++ line)
  (← IO.getStdout).flush

def keep (session : Session) : ServerM Nat := modifyGet fun state =>
  (state.count, { state with sessions := state.sessions.insert state.count session, count := state.count + 1 })

def recall (number : Nat) : ServerM Session := do
  (← get).sessions[number]?.getDM (throw (.userError s!"There is no state {number}."))

def inputOf (text : String) (detail : Detail) : ServerM Input := return { Input.of text detail with own := (← get).own }

/-- Past any spaces and comments, since Lean's parser would expect a command to follow them. -/
def positionAt (input : Input) (session : Session) (offset : Nat) : Parser.ModuleParserState :=
  let (text, env) := (input.context.inputString, session.state.env)
  let pos : String.Pos.Raw := ⟨(text.toList.take offset).foldl (· + ·.utf8Size) 0⟩
  let read := Parser.whitespace.run input.context { env, options := {} } (Parser.getTokenTable env)
    ((Parser.mkParserState text).setPos pos)
  { pos := if read.hasError then pos else read.pos }

def requireNoError (notes : Array Note) : IO Unit := do
  if let some note := (errorsOf notes)[0]? then throw (.userError s!"{note.line}:{note.column}: error: {note.text}")

def load (header : String) : IO Environment := do
  let context := Parser.mkInputContext header "File.lean"
  let (header, _, messages) ← Parser.parseHeader context
  -- As in an editor, where a `module` also learns on which lines the imported declarations stand.
  let (env, messages) ← processHeader header (Elab.inServer.set {} true) messages context (leakEnv := true) (mainModule := `File)
  requireNoError (← notesOf messages)
  return env

def enter (input : Input) (module : Name) (options : Array (String × String)) : ServerM Json := do
  let (header, position, messages) ← Parser.parseHeader input.context
  requireNoError (← notesOf messages)
  let env := (← get).imported.setMainModule module
  unless headerToImports header == env.header.imports do throw (.userError "1:0: error: Its imports cannot be read.")
  let options ← Language.Lean.reparseOptions (options.foldl (fun all (name, value) => all.set name.toName value) {})
  return json% {states: $(#[(input.offset (input.place position.pos), ← keep { state := Command.mkState env {} options })])}

partial def advance (input : Input) (session : Session) (position : Parser.ModuleParserState)
    (states : Array (Nat × Nat) := #[]) : ServerM Json := do
  let (stx, position, parsing) := nextCommand input session position
  if stx.isOfKind ``Parser.Command.eoi && !parsing.hasErrors then return json% {states: $states}
  let (report, session) ← runCommand input stx parsing session
  requireNoError report.notes
  if Parser.isTerminalCommand stx then return json% {states: $states}
  advance input session position (states.push (input.offset (input.place position.pos), ← keep session))

/--
Before a model's text can run as code, a line says so. Nothing that the code prints can take that back,
so the caller knows that this Lean is spoilt for others.
-/
partial def step (input : Input) (written : Array (Nat × Nat)) (session : Session)
    (position : Parser.ModuleParserState) (reports : Array Report := #[]) : ServerM Json := do
  let finish (reports : Array Report) (session : Session) : ServerM Json :=
    return json% {commands: $reports, state: $(← keep session)}
  let (stx, position, parsing) := nextCommand input session position
  if stx.isOfKind ``Parser.Command.eoi && !parsing.hasErrors then return ← finish reports session
  let warnOf (found : Array Offence) : IO Unit := do
    let spans := found.map (input.span ·.stx)
    if spans.any fun (start, stop) => written.any fun (from_, to) => start < to && from_ < max stop (start + 1) then
      printLine "#spoilt"
  let (found, _) ← inCommand input stx session.state (offences stx)
  warnOf found
  let (report, session) ← runCommand input stx parsing session
  let code := report.types_and_code.map (codeOffence stx)
  warnOf code
  let refused := if input.screened then (found ++ code).map fun each => ⟨(input.span each.stx).1, each.what⟩ else #[]
  let reports := reports.push { report with refused }
  if Parser.isTerminalCommand stx then finish reports session else step input written session position reports

def answer : Request → ServerM Json
  | .load header own => do
    set { imported := ← load header, own := own.foldl (·.insert ·.toName) {} : State }
    return json% {}
  | .enter text module options => enter (.of text .prelude) module.toName options
  | .advance after text start => do
    let (input, session) := (Input.of text .prelude, ← recall after)
    advance input session (positionAt input session start)
  | .survey after text start gaps => do
    let (input, session) := (← inputOf text .survey, ← recall after)
    let pass ← Pass.run { session, gaps } input (positionAt input session start)
    return json% {commands: $(pass.holed), faults: $(pass.faults), gaps: $(pass.gaps)}
  | .step after text written heartbeats screened => do
    let (input, session) := ({ ← inputOf text .trial with screened }, ← recall after)
    let limited (scope : Command.Scope) := { scope with opts := heartbeats.elim scope.opts (maxHeartbeats.set scope.opts) }
    step input written { session with state.scopes := session.state.scopes.modifyHead limited } (positionAt input session 0)
  | .forget states => do
    modify fun state => { state with sessions := states.foldl (·.erase ·) state.sessions }
    return json% {}
  | .modules => return json% {imported: $(importedNames (← get).imported)}
  | .names after => return json% {own: $(ownNames (← recall after).state.env)}
  | .signatures after names exact => do
    let find := Command.liftTermElabM (names.mapM (signatures exact ·.toName) : MetaM _)
    return json% {signatures: $((← inCommand (.of "" .prelude) .missing (← recall after).state find).1)}

/-- Ends when its input does. -/
def run : IO Unit := do
  let loop : ServerM Unit := do
    repeat
      let line ← (← IO.getStdin).getLine
      if line.isEmpty then break
      let reply ← try answer (← IO.ofExcept (Json.parse line >>= fromJson?))
        catch error => pure (json% {failure: $(toString error)})
      printLine (reply.compress ++ "\n#end")
  loop.run' { imported := ← mkEmptyEnvironment }

end Workbench.Server
