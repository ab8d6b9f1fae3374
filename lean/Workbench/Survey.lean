import Workbench.Commands

/-!
Finds a file's holes in one pass that goes on after an error. A command that fails is undone, and one that may
need it is not elaborated at all: without it, the same text could compile and mean something else.
-/

open Lean Elab

namespace Workbench

structure Fault where
  start : Nat
  stop : Nat
  name : Option String
  message : String
  blocked : Bool
  deriving ToJson

/-- What has been left out, for all later text and for the modules that import it. -/
structure Gaps where
  /-- The last parts of the names. -/
  missing : Array String := #[]
  /-- Says which command was left out that could change the meaning of any other. -/
  blocker : Option String := none
  deriving ToJson, FromJson

structure Pass where
  session : Session
  gaps : Gaps
  holed : Array Report := #[]
  faults : Array Fault := #[]

/-- A command with all its text, which may be more than Lean could parse. -/
structure Piece where
  before : Pass
  stx : Syntax
  start : String.Pos.Raw
  stop : String.Pos.Raw
  errors : Array Note
  /-- Another command may lie in what could not be parsed. -/
  hidesMore : Bool := false
  /-- What it declared although it failed. An attribute may add names that its text does not show. -/
  declared : Array Name := #[]

partial def nodes (wanted : Syntax → Bool) (stx : Syntax) : Array Syntax :=
  if wanted stx then #[stx] else stx.getArgs.flatMap (nodes wanted)

def isDeclId (stx : Syntax) : Bool := stx.isOfKind ``Parser.Command.declId

def declaredIds (stx : Syntax) : Array Name := ((nodes isDeclId stx).map (·[0].getId)).filter (·.isStr)

def wordsOf : Name → List String
  | .str parent word => word :: wordsOf parent
  | .num parent _ => wordsOf parent
  | .anonymous => []

/-- A missing name that the command has, other than as its own. -/
def needed? (missing : Array String) (stx : Syntax) : Option String := do
  guard !missing.isEmpty
  (nodes (fun each => each.isIdent || isDeclId each) stx).findSome? fun each => (wordsOf each.getId).find? missing.contains

/-- Whether an attribute may be lost with no effect on text that does not name its declaration. -/
def isHarmless (ofTheorem : Bool) (word : String) : Bool :=
  !["instance", "default_instance"].contains word
    && (ofTheorem || Allowed.attributes.contains (.mkSimple word) && !word.startsWith "to_")

/-- Whether a command matters only to those that name what it declares. -/
partial def isContained (stx : Syntax) : Bool :=
  let stx := innermost stx
  if stx.isOfKind ``Parser.Command.in then stx[0].isOfKind ``Parser.Command.variable && isContained stx[2]
  else if stx.isOfKind ``Parser.Command.mutual then stx[1].getArgs.all isContained
  else if stx.isOfKind `Lean.guardMsgsCmd then isContained stx.getArgs.back!
  else if stx[0].isOfKind ``Parser.Command.declModifiers then
    let word := firstWord stx[1]
    let attributes := (nodes (·.isOfKind ``Parser.Term.attrInstance) stx[0]).map firstWord
    (word == "example" || (stx.find? isDeclId).isSome)
      && (stx[1].find? fun each => each.isToken "instance" || each.isToken "deriving").isNone
      && attributes.all (isHarmless (["theorem", "lemma", "example"].contains word))
  else stx.isOfKind ``Parser.Command.moduleDoc || (firstWord stx).startsWith "#"

def Input.place (input : Input) (position : String.Pos.Raw) : Position := input.context.fileMap.toPosition position

def Input.text (input : Input) (start stop : String.Pos.Raw) : String :=
  Substring.Raw.toString ⟨input.context.fileMap.source, start, stop⟩

def Piece.name (piece : Piece) : Option String :=
  let space := piece.before.session.state.scopes.head!.currNamespace
  match (declaredIds piece.stx)[0]? with
  | some id => some (toString (if id.getRoot == `_root_ then id.replacePrefix `_root_ .anonymous else space ++ id))
  | none => guard (firstWord (innermost piece.stx) == "example") *> some "example"

def Piece.whyBlocked (piece : Piece) : Option String :=
  piece.before.gaps.blocker.map (s!"It follows {·}, which does not compile and could change what it means.")
    <|> (needed? piece.before.gaps.missing piece.stx).map (s!"It names `{·}`, which does not compile or is blocked itself.")

/-- The pass without this command. -/
def Piece.leftOut (piece : Piece) (input : Input) : Pass :=
  let pass := piece.before
  let errors := piece.errors.toList.map fun note => s!"{note.line}:{note.column}: error: {note.text}"
  let fault : Fault := {
    start := input.offset (input.place piece.start), stop := input.offset (input.place piece.stop), name := piece.name
    message := piece.whyBlocked.getD ("\n".intercalate errors), blocked := piece.whyBlocked.isSome }
  let from_ := if piece.stx[0].isOfKind ``Parser.Command.declModifiers then piece.stx[1].getPos?.getD piece.start else piece.start
  let opening := String.ofList ((input.text from_ piece.stop).toList.takeWhile (· != '\n') |>.take openingCharacters)
  let module := pass.session.state.env.mainModule
  let place := s!"line {(input.place from_).line}" ++ if module == `File then "" else s!" of {module}"
  let blocker := if piece.hidesMore || !isContained piece.stx then some s!"`{opening}` on {place}" else none
  let names := (declaredIds piece.stx ++ piece.declared).filterMap (wordsOf · |>.head?)
  { pass with faults := pass.faults.push fault, gaps := ⟨pass.gaps.missing ++ names, pass.gaps.blocker <|> blocker⟩ }

def errorsOf (notes : Array Note) : Array Note := notes.filter (·.severity == .error)

/-- Elaborates a command, unless it is blocked or could not be parsed. -/
def Piece.attempt (piece : Piece) (input : Input) : IO (Piece × Pass) := do
  let failed (piece : Piece) := (piece, piece.leftOut input)
  if !piece.errors.isEmpty || piece.whyBlocked.isSome then return failed piece
  let pass := piece.before
  match ← (runCommand input piece.stx {} pass.session).toBaseIO with
  | .error error =>
    let place := input.place piece.start
    return failed { piece with errors := #[⟨.error, place.line, place.column, toString error⟩] }
  | .ok (report, session) =>
    let errors := errorsOf report.notes
    unless errors.isEmpty do
      let ids := declaredIds piece.stx
      let beside := (report.declared.map (·.toName)).filter fun name => !ids.any (·.isSuffixOf name.getPrefix)
      return failed { piece with errors, declared := if ids.isEmpty then #[] else beside }
    let isHoled := !report.holes.isEmpty || report.hidden_sorry
    return (piece, { pass with session, holed := if isHoled then pass.holed.push { report with notes := #[] } else pass.holed })

/-- Whether text that recovery skipped has what could begin an unknown command, no further right than `column`. -/
partial def skipsCommand (input : Input) (env : Environment) (column : Nat) (position stop : String.Pos.Raw) : Bool :=
  if position ≥ stop then false else
  let fresh := (Parser.mkParserState input.context.inputString).setPos position
  let read := (Parser.tokenFn []).run input.context { env, options := {} } (Parser.getTokenTable env) fresh
  let isWord := !read.hasError && read.stxStack.back.isIdent || (input.text position stop).startsWith "#"
  (input.place position).column ≤ column && isWord
    || skipsCommand input env column (if read.hasError || read.pos ≤ position then position + ' ' else read.pos) stop

/-- `last` is the command before `position`. Text after it that cannot be parsed may show it to be cut short. -/
partial def Pass.run (pass : Pass) (input : Input) (position : Parser.ModuleParserState) (last : Option Piece := none) :
    IO Pass := do
  let (stx, next, parsing) := nextCommand input pass.session position
  let errors := errorsOf (← notesOf parsing)
  let start := stx.getPos?.getD position.pos
  let column (place : String.Pos.Raw) := (input.place place).column
  let leaveOut (piece : Piece) := (piece.leftOut input).run input { pos := piece.stop, recovering := true } piece
  let within (place : String.Pos.Raw) := last.filter fun piece =>
    column place > column piece.start || position.recovering && place < start
  if position.pos < start && (position.recovering || !errors.isEmpty) then
    let some piece := within position.pos
      | return ← leaveOut { before := pass, stx := .missing, start := position.pos, stop := start, errors := errors.take 1 }
    let hidesMore := piece.hidesMore || skipsCommand input pass.session.state.env (column piece.start) position.pos start
    let errors := if position.recovering then piece.errors else errors.take 1
    return ← leaveOut { piece with stop := start, errors, hidesMore }
  if stx.isOfKind ``Parser.Command.eoi then return pass
  let isScoping (stx : Syntax) := stx.isToken "open" || stx.isToken "set_option"
  -- Recovery takes these tactics of a broken proof for commands, and a broken proof takes these commands for tactics.
  if position.recovering && !errors.isEmpty && stx.getHead?.any isScoping then
    if let some piece := within start then return ← leaveOut { piece with stop := next.pos }
  let hidesMore := !errors.isEmpty
    && (nodes isScoping (innermost stx)).any fun each => column (each.getPos?.getD 0) ≤ column start
  let stop := if errors.isEmpty then stx.getTailPos?.getD next.pos else next.pos
  let (piece, after) ← Piece.attempt { before := pass, stx, start, stop, errors, hidesMore } input
  if stx.isOfKind ``Parser.Command.exit && after.faults.size == pass.faults.size then return after
  after.run input next piece

end Workbench
