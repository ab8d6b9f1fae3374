import Lean.Elab.DeclarationRange
import Lean.Elab.Frontend
import Workbench.Pattern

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

/-- Syntax that the gate would refuse, on a kernel with known bugs. -/
structure Refused where
  start : Nat
  what : String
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
  /-- The user's own declarations under its statement: the nearest, and all that have a `sorry` under them. -/
  mentions : Array String := #[]
  /-- The user's other declarations under it that have a `sorry`. -/
  rests_on : Array String := #[]
  /-- What of it the checker would never see, if that may hide a hole. -/
  unexamined : Option String := none
  /-- Its declarations that are inductive types, or code that could run at compile time. -/
  types_and_code : Array String := #[]
  refused : Array Refused := #[]
  /-- Of an original's command, its `Expected` as JSON. -/
  expected : Option String := none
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
  /-- Also at what a filled file must keep of it. -/
  | original
  /-- Or also at the axioms of a command with no hole. -/
  | trial
  deriving BEq

structure Input where
  context : Parser.InputContext
  /-- The characters before each line. -/
  lineStarts : Array Nat
  cancel : Option IO.CancelToken := none
  detail : Detail
  /-- The kernel has known bugs. -/
  screened : Bool := false
  /-- The modules that are the user's, as against libraries. -/
  own : NameSet := {}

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

def inCommand (input : Input) (stx : Syntax) (state : Command.State) (action : Command.CommandElabM α) :
    IO (α × Command.State) := do
  let context : Command.Context := {
    fileName := input.context.fileName, fileMap := input.context.fileMap, cmdPos := stx.getPos?.getD 0
    snap? := none, cancelTk? := input.cancel }
  match (← IO.FS.withIsolatedStreams ((action context).run { state with traceState := {} }).toBaseIO).2 with
  | .ok result => return result
  | .error error => throw (.userError (← error.toMessageData.toString))

def elaborate (input : Input) (stx : Syntax) (state : Command.State) : IO Command.State :=
  return (← inCommand input stx state (withLogging (Command.elabCommandTopLevel stx))).2

/-- What `ask` makes of each goal that the `sorry` at `stx` closed, and whether others waited behind it. -/
def visits (trees : Array InfoTree) (stx : Syntax) (ask : MVarId → MetaM α) : IO (Array (α × Bool)) := do
  let all := trees.flatMap <| InfoTree.foldInfo (init := #[]) fun context info found =>
    if info.stx.getKind == stx.getKind && info.stx.getPos? == stx.getPos? then found.push (context, info) else found
  all.filterMapM fun (context, info) => do
    match info with
    | .ofTacticInfo { goalsBefore := goal :: others, mctxBefore, .. } =>
      return some (← { context with mctx := mctxBefore }.runMetaM {} (ask goal), !others.isEmpty)
    | .ofTermInfo { expr, lctx, .. } => context.runMetaM lctx do
      return some (← ask (← Meta.mkFreshExprMVar (← Meta.inferType expr)).mvarId!, false)
    | _ => return none

/-- The hole at `stx`, unless Lean never ran it. -/
def holeAt (input : Input) (trees : Array InfoTree) (stx : Syntax) : IO (Option Hole) := do
  let found ← visits trees stx (describe input.own)
  let goals := found.foldl (init := #[]) fun (goals : Array Goal) (goal, _) =>
    if goals.any (·.text == goal.text) then goals else goals.push goal
  let (start, stop) := input.span stx
  return if goals.isEmpty then none else some ⟨start, stop, !stx.isOfKind ``Parser.Term.sorry, found.any (·.2), goals⟩

def claimMark := " /- claim -/"
def claimName := `HoleClaim

def isMarked (stx : Syntax) : Bool := stx.getTrailing?.any (·.toString.startsWith claimMark)

/-- Defines the goal of a marked hole as `HoleClaim`, if it is one closed proposition. -/
def addClaim (input : Input) (trees : Array InfoTree) (hole : Syntax) (state : Command.State) :
    IO (Option Command.State) := do
  let claims := (← visits trees hole claimOf).map (·.1)
  let some claim := claims[0]? | return none
  if claim.hasMVar || claim.hasFVar || claims.any (bare · != bare claim) then return none
  let define : CoreM Unit := do
    addDecl (forceExpose := true) <| .defnDecl {
      name := claimName, levelParams := [], type := .sort .zero, value := atLevelZero claim
      hints := .abbrev, safety := .safe }
    addDeclarationRangesFromSyntax claimName hole
    enableRealizationsForConst claimName
  try return some (← inCommand input hole state (Command.liftCoreM define)).2 catch _ => return none

def hasHiddenSorry (input : Input) (holes : Array Hole) (info : ConstantInfo) : Bool :=
  let isHole (term : Expr) := ((Meta.isLabeledSorry? term).bind (·.module?)).any fun label =>
    holes.any (·.start == input.offset label.range.pos)
  (info.type :: (info.value? (allowOpaque := true)).toList).any fun term =>
    term.hasSorry && (term.replace fun part => if isHole part then some (mkNatLit 0) else none).hasSorry

/-- The command under any `open … in` or the like, whose effect ends with it. -/
partial def innermost (stx : Syntax) : Syntax :=
  let passing := [``Parser.Command.open, ``Parser.Command.set_option, ``Parser.Command.omit, ``Parser.Command.include]
  if stx.isOfKind ``Parser.Command.in && passing.contains stx[0].getKind then innermost stx[2] else stx

def isPlain (stx : Syntax) : Bool :=
  let stx := innermost stx
  stx[0].isOfKind ``Parser.Command.declModifiers && stx[0][1].isNone && ["theorem", "lemma", "def"].contains (firstWord stx[1])

/-- The command with its example as a definition. The name follows the statement, so others may be added. -/
def named (binders : Array Syntax) (stx : Syntax) : StateM (Array UInt64) Syntax := stx.replaceM fun
  | `($_:declModifiers example $signature:optDeclSig $value:declVal) => do
    -- A hole in the statement is filled without a change of name.
    let code := hash (pattern .values signature)
    let name := mkIdent (.mkSimple s!"example_{code}_{(← get).count code}")
    modify (·.push code)
    let signature : TSyntax ``Parser.Command.optDeclSig :=
      ⟨signature.raw.modifyArg 0 fun own => mkNullNode (binders ++ own.getArgs)⟩
    return some (Unhygienic.run `(command| private noncomputable def $name:ident $signature:optDeclSig $value:declVal))
  | other => pure (if other.isQuot then some other else none)

/-- A binder that names each of the section's variables whose type is known, so that Lean includes them all. -/
def variablesBinder : Command.CommandElabM (Array Syntax) := Command.runTermElabM fun _ => do
  let mut type ← `($(mkCIdent ``True))
  let known ← (← read).sectionFVars.toList.filterM fun (_, each) => do
    return (← getLCtx).containsFVar each && !(← instantiateMVars (← Meta.inferType each)).hasExprMVar
  for (id, _) in known do
    let name : Ident := ⟨.ident .none "variable".toRawSubstring id [.decl id []]⟩
    type ← `(let _x := @$name; $type)
  if known.isEmpty then return #[]
  return #[← `(bracketedBinder| ($(mkIdent `__variables) : $type))]

/--
The environment with the command's examples as definitions. An example's proof may use any of the section's
variables, so all are made part of its statement. Where that fails, a proof that uses one more changes it.
-/
def withExamples (input : Input) (stx : Syntax) (session : Session) : IO Environment := do
  let copy binders := elaborate input ((named binders stx).run' session.signatures) session.state
  let (binders, _) ← inCommand input stx session.state (try variablesBinder catch _ => pure #[])
  let state ← copy binders
  return (← if state.messages.hasErrors && !binders.isEmpty then copy #[] else pure state).env

def added (before after : Environment) : Array ConstantInfo :=
  let old := before.toKernelEnv.constants.map₂
  after.toKernelEnv.constants.foldStage2 (s := #[]) fun found name info =>
    if old.contains name then found else found.push info

def codeOffence (stx : Syntax) (name : String) : Offence :=
  { stx, what := s!"`{name}`, which is a new type or code that could run at compile time" }

def openingCharacters := 80

def expectation (input : Input) (stx : Syntax) (state : Command.State) (report : Report) : IO Expected := do
  let leeway : Leeway :=
    if report.declared.isEmpty || report.unexamined.isSome then .none
    else if report.types_and_code.isEmpty then .values
    else if report.holes.all (·.goals.all (·.is_proof)) then .holes else .none
  let labels := pattern leeway stx
  let (own, _) ← inCommand input stx state (((fit labels stx).getD #[]).flatMapM offences)
  let text := (stx.getSubstring? false false).elim "" toString
  return {
    labels, line := (input.context.fileMap.toPosition (stx.getPos?.getD 0)).line
    opening := .ofList (text.toList.takeWhile (· != '\n') |>.take openingCharacters)
    offences := own.map (tokens ·.stx), declares := report.types_and_code }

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
  let signatures := ((named #[] stx).run session.signatures).2
  let isExample := signatures.size > session.signatures.size
  let env ← if isExample then withExamples input stx session else pure after.env
  let constants := added before.env env
  let declared := constants.filter fun info =>
    isWritten env info || isExample && info.name.isStr && info.name.getString!.startsWith "example_"
  let trees := after.infoState.substituteLazy.get.trees.toArray
  let holes ← written.filterMapM (holeAt input trees)
  let warned := after.messages.toList.any (·.data.hasTag (· == `hasSorry))
  let unexamined :=
    if stx.isOfKind ``Parser.Command.exit then
      guard (!input.context.atEnd (stx.getTrailingTailPos?.getD 0)) *> some "the text after `#exit`"
    else if isExample && declared.isEmpty then some "its example"
    else guard ((warned || !holes.isEmpty) && !constants.any (·.getUsedConstantsAsSet.contains ``sorryAx))
      *> some "a `sorry` that is part of no declaration"
  report := { report with
    holes, unexamined
    types_and_code := (constants.filter (isTypeOrCode env)).map (toString ·.name)
    declared := declared.map (toString ·.name) |>.qsort (fun a b => (a.length, a).lexLt (b.length, b))
    arity := (declared.map (·.type.getForallArity)).sum
    hidden_sorry := constants.any (hasHiddenSorry input holes) }
  if input.detail == .trial || !holes.isEmpty then
    let (axioms, rests_on) := flawsUnder env input.own (constants.map (·.name))
    report := { report with axioms, rests_on, mentions := mentioned env input.own declared }
  if input.detail == .original && !stx.isOfKind ``Parser.Command.moduleDoc then
    report := { report with expected := (toJson (← expectation input stx before report)).compress }
  let examples := if isExample then session.examples ++ constants else session.examples
  let mut state := after
  if let some hole := written.find? isMarked then
    if after.env.contains claimName then
      let place := input.context.fileMap.toPosition (hole.getPos?.getD 0)
      let note : Note := ⟨.error, place.line, place.column, s!"`{claimName}` has already been declared"⟩
      report := { report with notes := report.notes.push note }
    else if let some claimed ← addClaim input trees hole after then
      state := claimed
      report := { report with declared := report.declared.push (toString claimName) }
  return (report, { state := { state with infoState := {} }, examples, signatures })

/-- formal-conjectures reads a yes-or-no `answer(sorry)` as `True`. In parentheses, the `sorry` stays a hole. -/
partial def keepAnswersOpen (stx : Syntax) : Syntax :=
  if stx.isQuot then stx else
  let isAnswer := stx[0].isToken "answer(" || stx[0].isToken "answer" && stx[1].isToken "("
  stx.modifyArgs <| Array.map fun part =>
    if isAnswer && part.isOfKind ``Parser.Term.sorry then Unhygienic.run (withRef part `(($(⟨part⟩))))
    else keepAnswersOpen part

def nextCommand (input : Input) (session : Session) (position : Parser.ModuleParserState) :
    Syntax × Parser.ModuleParserState × MessageLog :=
  let scope := session.state.scopes.head!
  Prod.map keepAnswersOpen id <| Parser.parseCommand input.context
    { env := session.state.env, options := scope.opts, currNamespace := scope.currNamespace,
      openDecls := scope.openDecls } position {}

/-- Elaborates `input` from `position` to its end. -/
partial def runCommands (input : Input) (session : Session) (position : Parser.ModuleParserState := {})
    (reports : Array Report := #[]) : IO (Array Report × Session) := do
  let (stx, position, parsing) := nextCommand input session position
  if stx.isOfKind ``Parser.Command.eoi && !parsing.hasErrors then return (reports, session)
  let (report, session) ← runCommand input stx parsing session
  if Parser.isTerminalCommand stx then return (reports.push report, session)
  runCommands input session position (reports.push report)

end Workbench
