import Lean.Elab.Frontend
import Workbench.Goals

/-! Elaborates one command at a time, and reports its messages, its declarations and its holes. -/

open Lean Elab

namespace Workbench

/-- Offsets count characters from the start of the text that was given. -/
structure Hole where
  start : Nat
  stop : Nat
  is_tactic : Bool
  /-- Other goals wait behind it, which its proof must leave alone. -/
  crowded : Bool
  /-- Several, if the `sorry` is run more than once, as after `<;>`. -/
  goals : Array Goal
  deriving ToJson

structure Note where
  severity : MessageSeverity
  line : Nat
  column : Nat
  text : String
  deriving ToJson

structure Report where
  start : Nat
  stop : Nat
  /-- It is one theorem or definition with no attribute, so it cannot change how later text is read. -/
  plain : Bool
  notes : Array Note
  declared : Array String := #[]
  /-- How many arguments its declarations take. A proof can raise this by using a section's variable. -/
  arity : Nat := 0
  /-- The work that it took, in the thousands of `maxHeartbeats`. -/
  heartbeats : Nat
  holes : Array Hole := #[]
  /-- It has a `sorry` that is none of `holes`, such as one that a macro wrote. -/
  hidden_sorry : Bool := false
  /-- The axioms under it that are not standard. `sorryAx` is listed only if it lies in a library. -/
  axioms : Array String := #[]
  /-- The file's own declarations under its statement. -/
  mentions : Array String := #[]
  deriving ToJson

structure Session where
  state : Command.State
  /-- Lean forgets an example, so each is also elaborated as a definition, and kept here. -/
  examples : Array ConstantInfo := #[]
  signatures : Array UInt64 := #[]

/-- How closely to look at each command. -/
inductive Detail
  /-- Only at its messages. -/
  | prelude
  /-- At its declarations and holes too. -/
  | survey
  /-- Also at the axioms of a command with no hole. -/
  | trial
  deriving BEq

structure Input where
  context : Parser.InputContext
  /-- The characters before each line. -/
  lineStarts : Array Nat
  cancel : Option IO.CancelToken := none
  detail : Detail

def Input.of (text : String) (detail : Detail) : Input where
  detail
  context := Parser.mkInputContext text "File.lean"
  lineStarts := (text.splitOn "\n").foldl (fun starts line => starts.push (starts.back! + line.length + 1)) #[0]

def Input.offset (input : Input) (place : Position) : Nat := input.lineStarts[place.line - 1]! + place.column

def Input.span (input : Input) (stx : Syntax) : Nat × Nat :=
  let offset place := input.offset (input.context.fileMap.toPosition place)
  (offset (stx.getPos?.getD 0), offset (stx.getTailPos?.getD 0))

def notesOf (log : MessageLog) : IO (Array Note) :=
  (log.toArray.filter (!·.isSilent)).mapM fun message => do
    return ⟨message.severity, message.pos.line, message.pos.column, ← message.data.toString⟩

def elaborate (input : Input) (stx : Syntax) (state : Command.State) : IO Command.State := do
  let context : Command.Context := {
    fileName := input.context.fileName, fileMap := input.context.fileMap, cmdPos := stx.getPos?.getD 0
    snap? := none, cancelTk? := input.cancel }
  let run := (withLogging (Command.elabCommandTopLevel stx) context).run { state with traceState := {} }
  match (← IO.FS.withIsolatedStreams run.toBaseIO).2 with
  | .ok (_, state) => return state
  | .error error => throw (.userError (← error.toMessageData.toString))

def holeKinds := [``Parser.Term.sorry, ``Parser.Tactic.tacticSorry, ``Parser.Tactic.tacticAdmit]

partial def sorries (stx : Syntax) : Array Syntax :=
  if holeKinds.contains stx.getKind then #[stx] else stx.getArgs.flatMap sorries

/-- The hole at `stx`, unless Lean never ran it. -/
def holeAt (input : Input) (trees : Array InfoTree) (stx : Syntax) : IO (Option Hole) := do
  let visits := trees.flatMap <| InfoTree.foldInfo (init := #[]) fun context info found =>
    if info.stx.getKind == stx.getKind && info.stx.getPos? == stx.getPos? then found.push (context, info) else found
  let mut (goals, crowded) := ((#[] : Array Goal), false)
  for (context, info) in visits do
    let goal ← match info with
      | .ofTacticInfo { goalsBefore := goal :: others, mctxBefore, .. } =>
        crowded := crowded || !others.isEmpty
        { context with mctx := mctxBefore }.runMetaM {} (describe goal)
      | .ofTermInfo { expr, lctx, .. } => context.runMetaM lctx do
        describe (← Meta.mkFreshExprMVar (← Meta.inferType expr)).mvarId!
      | _ => continue
    unless goals.any (·.text == goal.text) do goals := goals.push goal
  let (start, stop) := input.span stx
  return if goals.isEmpty then none else some ⟨start, stop, !stx.isOfKind ``Parser.Term.sorry, crowded, goals⟩

def hasHiddenSorry (input : Input) (holes : Array Hole) (info : ConstantInfo) : Bool :=
  let isHole (term : Expr) := ((Meta.isLabeledSorry? term).bind (·.module?)).any fun label =>
    holes.any (·.start == input.offset label.range.pos)
  (info.type :: (info.value? (allowOpaque := true)).toList).any fun term =>
    term.hasSorry && (term.replace fun part => if isHole part then some (mkNatLit 0) else none).hasSorry

def isPlain (stx : Syntax) : Bool :=
  stx.isOfKind ``Parser.Command.declaration && stx[0][1].isNone
    && [``Parser.Command.theorem, ``Parser.Command.definition].contains stx[1].getKind

/--
The command with its example as a definition. The name follows the statement, so others may be added.
An example's proof may use any of the section's `variables`, so all are made part of its statement.
-/
def named (variables : Array Syntax) (stx : Syntax) : StateM (Array UInt64) Syntax := stx.replaceM fun
  | `($_:declModifiers example $signature:optDeclSig $value:declVal) => do
    let code := hash (toString signature.raw)
    let name := mkIdent (.mkSimple s!"example_{code}_{(← get).count code}")
    modify (·.push code)
    let signature : TSyntax ``Parser.Command.optDeclSig :=
      ⟨signature.raw.modifyArg 0 fun binders => mkNullNode (variables ++ binders.getArgs)⟩
    return some (Unhygienic.run `(command| private noncomputable def $name:ident $signature:optDeclSig $value:declVal))
  | other => pure (if other.isQuot then some other else none)

def added (before after : Environment) : Array ConstantInfo :=
  let old := before.toKernelEnv.constants.map₂
  after.toKernelEnv.constants.foldStage2 (s := #[]) fun found name info =>
    if old.contains name then found else found.push info

/-- The author named it, as against Lean, which makes up projections, equations and parts of proofs. -/
def isWritten (env : Environment) (info : ConstantInfo) : Bool :=
  if env.isProjectionFn info.name || isReservedName env info.name then false
  else (declRangeExt.find? (level := .server) env info.name).isSome
    || !(privateToUserName info.name).isInternalDetail && info.getUsedConstantsAsSet.contains ``sorryAx

def furtherAxioms (env : Environment) (roots : Array Name) : IO (Array String) := do
  let under := (reach env (isOwn env ·.name) roots).filter fun name =>
    name != ``sorryAx && (!isOwn env name || env.find? name matches some (.axiomInfo _))
  let (axioms, _) ← (under.flatMapM collectAxioms : CoreM _).toIO { fileName := "", fileMap := default } { env }
  return axioms.toList.eraseDups.toArray.filter (![``propext, ``Classical.choice, ``Quot.sound].contains ·)
    |>.map toString

def runCommand (input : Input) (stx : Syntax) (parsing : MessageLog) (session : Session) :
    IO (Report × Session) := do
  let written := if input.detail == .prelude then #[] else sorries stx
  let before := { session.state with infoState := { enabled := !written.isEmpty } }
  let began ← IO.getNumHeartbeats
  let after ← elaborate input stx before
  let (start, stop) := input.span stx
  let mut report : Report := {
    start, stop, plain := isPlain stx
    heartbeats := ((← IO.getNumHeartbeats) - began) / 1000
    notes := ← notesOf (parsing ++ after.messages) }
  if input.detail == .prelude then return (report, { session with state := after })
  let (copy, signatures) := (named before.scopes.head!.varDecls stx).run session.signatures
  let isExample := signatures.size > session.signatures.size
  let bare := before.scopes.modifyHead ({ · with varDecls := #[], varUIds := #[], includedVars := [] })
  let env := (← if isExample then elaborate input copy { before with scopes := bare } else pure after).env
  let constants := added before.env env
  let declared := constants.filter fun info =>
    isWritten env info || isExample && info.name.isStr && info.name.getString!.startsWith "example_"
  let holes ← written.filterMapM (holeAt input after.infoState.substituteLazy.get.trees.toArray)
  report := { report with
    holes
    declared := declared.map (toString ·.name) |>.qsort (fun a b => (a.length, a).lexLt (b.length, b))
    arity := (declared.map (·.type.getForallArity)).sum
    hidden_sorry := constants.any (hasHiddenSorry input holes) }
  if input.detail == .trial || !holes.isEmpty then
    let mentioned := reach env (fun info => isOwn env info.name && !info matches .thmInfo _)
      (declared.flatMap (·.type.getUsedConstants))
    report := { report with
      axioms := ← furtherAxioms env (constants.map (·.name))
      mentions := (mentioned.filter (isOwn env)).map toString }
  let examples := if isExample then session.examples ++ constants else session.examples
  return (report, { state := after, examples, signatures })

/-- Elaborates `input` from `position` to its end. -/
partial def runCommands (input : Input) (session : Session) (position : Parser.ModuleParserState := {})
    (reports : Array Report := #[]) : IO (Array Report × Session) := do
  let scope := session.state.scopes.head!
  let (stx, position, parsing) := Parser.parseCommand input.context
    { env := session.state.env, options := scope.opts, currNamespace := scope.currNamespace,
      openDecls := scope.openDecls } position {}
  if stx.isOfKind ``Parser.Command.eoi && !parsing.hasErrors then return (reports, session)
  let (report, session) ← runCommand input stx parsing session
  if Parser.isTerminalCommand stx then return (reports.push report, session)
  runCommands input session position (reports.push report)

end Workbench
