import Lean.Elab.Command
import Lean.Meta.Tactic.Simp.Attr
import Workbench.Allowed
import Workbench.Goals

/-! Finds what a text has beyond the allowed syntax, before Lean elaborates it. -/

open Lean Elab Command

namespace Workbench

structure Offence where
  stx : Syntax
  what : String
  /-- No Lean would accept it, so a later kernel is no cure. -/
  hopeless : Bool := false

partial def tokens : Syntax → Array String
  | .atom _ word => #[word]
  | .ident _ _ name _ => if name.isAnonymous then #[] else #[toString name]
  | stx => stx.getArgs.flatMap tokens

/-- Lean's own syntax that runs the code written inside it. -/
def evaluators : List Name := [
  `Lean.Parser.Tactic.runTac, `Lean.byElab, `Lean.includeStr, `Lean.Parser.Term.unsafe, `Lean.runCmd,
  `Lean.runElab, `Lean.runMeta, `Lean.Parser.Command.eval, `Lean.Parser.Command.evalBang]

/-- Constants whose argument is compiled and run. -/
def nativeConstants : List String := ["reduceBool", "reduceNat", "ofReduceBool", "ofReduceNat"]

/-- How many macros deep a library's syntax is followed. Some call themselves for ever. -/
def macroDepth := 4

def isFromCore (env : Environment) (name : Name) : Bool :=
  (env.getModuleIdxFor? name).any fun index => [`Init, `Std, `Lean].contains env.header.moduleNames[index.toNat]!.getRoot

/-- Lean's own syntax, as against a library's or the original's. -/
def isCore (env : Environment) (kind : Name) : IO Bool :=
  return isFromCore env kind
    || (← Parser.builtinParserCategoriesRef.get).foldl (fun found _ each => found || each.kinds.contains kind) false

def inCategory (env : Environment) (category kind : Name) : Bool :=
  ((Parser.parserExtension.getState env).categories.find? category).any (·.kinds.contains kind)

/-- The elaborators of a kind of syntax, each with whether it is Lean's own. -/
def elaborators (env : Environment) (kind : Name) : List (Name × Bool) :=
  let among {γ : Type} (table : KeyedDeclsAttribute γ) :=
    (table.getEntries env kind).map fun each => (each.declName, each.isBuiltin || isFromCore env each.declName)
  among Term.termElabAttribute ++ among Tactic.tacticElabAttribute ++ among commandElabAttribute

/-- Whether a library's elaborator runs terms, as that of Mathlib's `eval%` does. -/
def evaluatesTerms (env : Environment) (elaborator : Name) : Bool :=
  let under := reach env (env.getModuleIdxFor? ·.name == env.getModuleIdxFor? elaborator)
  let direct := under #[elaborator]
  (direct ++ under (direct.filterMap (Compiler.getImplementedBy? env))).any
    [`Lean.Elab.Term.evalTerm, `Lean.Meta.evalExpr].contains

/-- Whether the user typed a name or a literal in it, which a macro's own text never has. -/
def hasUserText (stx : Syntax) : Bool :=
  (stx.find? fun part => (part.isIdent || isLitKind part.getKind) && part.getHeadInfo matches .original ..).isSome

/-- The nodes that a macro built around its arguments. -/
partial def built : Syntax → Array Syntax
  | stx@(.node (.synthetic ..) _ parts) => #[stx] ++ parts.flatMap built
  | .node _ kind parts => if kind == nullKind then parts.flatMap built else #[]
  | _ => #[]

/-- Whether syntax of a library or of the original would run the text that it is given. -/
partial def runsArguments (stx : Syntax) (depth := macroDepth) : CommandElabM Bool := do
  let (env, kind) := (← getEnv, stx.getKind)
  if evaluators.contains kind then return hasUserText stx
  if depth == 0 || (← isCore env kind) then return false
  if (elaborators env kind).any (evaluatesTerms env ·.1) && hasUserText stx then return true
  (macroAttribute.getEntries env kind).anyM fun rule => do
    let expansion ← try withRef stx (liftMacroM (rule.value stx)) catch _ => pure .missing
    (built expansion).anyM (runsArguments · (depth - 1))

partial def isLiteral (stx : Syntax) : Bool :=
  if stx.isIdent then stx.getId.isAnonymous || Allowed.settingWords.contains stx.getId
  else stx.isAtom || [``Parser.Term.dotIdent, ``Parser.Term.structInstLVal].contains stx.getKind
    || Allowed.settings.contains stx.getKind && stx.getArgs.all isLiteral

/-- The value of an item such as `(config := …)` or `(maxSteps := …)`, if `stx` is one. -/
def setting? (stx : Syntax) : Option Syntax :=
  if stx.getKind matches .str _ "valConfigItem" then some stx[3]
  else (List.range stx.getNumArgs).findSome? fun index => do
    let keyword := if stx[index].getKind.getRoot == `token then stx[index][0] else stx[index]
    guard (keyword.isAtom && stx[index + 1].isToken ":=" && ["config", "options"].any (keyword.getAtomVal.endsWith ·))
    return stx[index + 2]

def isNative (stx : Syntax) : Bool :=
  stx.isOfKind `Lean.Parser.Tactic.nativeDecide
    || (stx.getKind matches .str _ "posConfigItem" || (setting? stx).isSome) && (tokens stx).contains "native"

/-- A library's terms and tactics are allowed, and a command that is a macro or has the form of a declaration. -/
def isAllowedKind (env : Environment) (stx : Syntax) : IO Bool := do
  let kind := stx.getKind
  if evaluators.contains kind || stx.isQuot then return false
  if inCategory env `attr kind then
    let word := Name.mkSimple ((tokens stx).getD 0 "")
    return Allowed.attributes.contains word || (← Meta.simpExtensionMapRef.get).contains word
  if inCategory env `command kind then
    if ← isCore env kind then return Allowed.commands.contains kind
    return (elaborators env kind).isEmpty || isOwn env kind || (stx.find? (·.isOfKind ``Parser.Command.declModifiers)).isSome
  if !(← isCore env kind) then return true
  let isMacro := !(elaborators env kind).any (·.2)
  if inCategory env `term kind then return isMacro || Allowed.terms.contains kind
  if inCategory env `tactic kind then return isMacro || Allowed.tactics.contains kind
  if inCategory env `doElem kind then return Allowed.doElements.contains kind
  return !(kind matches ``Parser.Command.unsafe | ``Parser.Command.partial | `Lean.Parser.Command.meta
    | `Lean.Parser.Command.derivingClass | `Lean.Parser.Command.versoCommentBody)

def firstWord (stx : Syntax) : String :=
  let modifiers := [``Parser.Command.docComment, ``Parser.Term.attributes, ``Parser.Term.attrKind]
  let bare := Id.run <| stx.replaceM fun part => pure (if modifiers.contains part.getKind then some .missing else none)
  (tokens bare).getD 0 ""

/-- What is wrong with this node, whatever its parts are. -/
def offenceAt (stx : Syntax) : CommandElabM (Option Offence) := do
  let env ← getEnv
  let found (what : String) := pure (some { stx, what })
  if let .ident _ _ (.str _ last) _ := stx then
    return ← if nativeConstants.contains last then found s!"`{last}`" else pure none
  unless stx matches .node .. && stx.getKind != nullKind do return none
  if isNative stx then return some { stx, what := "native evaluation, which rests on an axiom", hopeless := true }
  if stx.isOfKind ``Parser.Command.declaration && !Allowed.declarations.contains stx[1].getKind then
    return ← found s!"a new type (`{firstWord stx[1]}`)"
  if stx[0].isToken "set_option" then
    let name := (tokens stx[1]).getD 0 ""
    unless Allowed.options.contains name.toName.getRoot do return ← found s!"the option `{name}`"
  if (setting? stx).any (!isLiteral ·) then return ← found "a configuration that is more than literals"
  unless ← isAllowedKind env stx do
    return ← found s!"{if inCategory env `attr stx.getKind then "the attribute " else ""}`{firstWord stx}`"
  if ← runsArguments stx then found s!"`{firstWord stx}`, which runs its argument" else pure none

partial def offences (stx : Syntax) : CommandElabM (Array Offence) := do
  match ← offenceAt stx with
  | some offence => return #[offence]
  | none => stx.getArgs.flatMapM offences

/-- The types of what Lean can be made to run as a tactic, a parser or a program. -/
def codeTypes : List Name := [
  `Lean.Syntax, `Lean.Expr, `Lean.ParserDescr, `Lean.Parser, `Lean.Meta, `Lean.Elab, `IO, `EIO, `BaseIO]

/--
Whether a declaration is an inductive type, or code that could run at compile time. No syntax shows the latter:
a plain `def` of the right type is run by `autoParam`, by Aesop, or by the original's own `#eval`.
-/
def isTypeOrCode (env : Environment) (info : ConstantInfo) : Bool :=
  let unfolds (each : ConstantInfo) := each.name == info.name
    || each matches .defnInfo _ && each.type.getForallBody.isSort && each.name != ``autoParam
  match info with
  | .thmInfo _ => false
  | .inductInfo _ => true
  | _ => info.isUnsafe || (reach env unfolds #[info.name]).any fun used =>
    used != info.name && codeTypes.any (·.isPrefixOf used)

end Workbench
