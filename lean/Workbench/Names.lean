import Lean.Meta.CompletionName
import Lean.PrettyPrinter
import Lean.ReservedNameAction

/-! The names that a proof may use, and what each stands for. -/

open Lean

namespace Workbench

structure Signature where
  name : String
  text : String
  /-- None for the file itself. -/
  module : Option String
  /-- The first and the last of its source. -/
  lines : Option (Nat × Nat)
  deriving ToJson

/-- As an editor would offer them, but for the parsers that a notation or a macro declares. -/
def offered (env : Environment) (names : Array Name) : Array String :=
  names.filterMap fun name =>
    let shown := if env.isImportedConst name then name else privateToUserName name
    let isParser := (env.find? name).any fun info => [``ParserDescr, ``TrailingParserDescr].any info.type.isConstOf
    if shown.isInternalDetail || isParser || !Meta.allowCompletion env shown then none else some (toString shown)

/-- Each module that is imported, directly or not, with its names. -/
def importedNames (env : Environment) : Array (String × Array String) :=
  (env.header.moduleNames.zip env.header.moduleData).map fun (module, data) => (toString module, offered env data.constNames)

def ownNames (env : Environment) : Array String :=
  offered env (env.toKernelEnv.constants.foldStage2 (fun all name _ => all.push name) #[])

/-- What a name means at this place, or with `exact` only the declaration of that full name. -/
def signatures (exact : Bool) (name : Name) : MetaM (Array Signature) := do
  let env ← getEnv
  let resolved ← if exact then pure [] else realizeGlobalName name
  let meanings := (resolved.filter (·.2.isEmpty)).map (·.1)
  let meanings := if meanings.isEmpty then [name, mkPrivateName env name].filter env.contains else meanings
  meanings.toArray.mapM fun name => do
    let shown := toString (privateToUserName name)
    return {
      name := shown
      text := ← tryCatchRuntimeEx (return (← PrettyPrinter.ppSignature name).fmt.pretty 110) fun _ => pure shown
      module := (← findModuleOf? name).map toString
      lines := (← findDeclarationRanges? name).map fun found => (found.range.pos.line, found.range.endPos.line) }

end Workbench
