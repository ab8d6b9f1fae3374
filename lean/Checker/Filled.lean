import Checker.Same
import Checker.Upstream

/-! The gate for an ordinary file or a module: judges `Original.olean` and `Filled.olean`, as `request.json` asks. -/

open Lean

namespace Checker

structure Request where
  module : String
  /-- The names that the original's author wrote, as against those that Lean made up. -/
  declared : Array String
  /-- All the changed modules that it imports, directly or not. -/
  upstream : Array Upstream
  /-- The project's modules. A hole in one of them is never inherited. -/
  project : Array String
  answers : Bool
  /-- Modules above it will be judged, so what was checked is saved. -/
  save : Bool
  deriving FromJson

/-- An axiom that is not standard, and the declaration nearest to it that has a name of its own. -/
structure Flaw where
  «axiom» : Name
  holder : Option Name := none

def isFurtherAxiom (info : ConstantInfo) : Bool :=
  info matches .axiomInfo _ && !standardAxioms.contains info.name && info.name != ``sorryAx

def hasHole (info : ConstantInfo) : Bool := info.getUsedConstantsAsSet.contains ``sorryAx

/--
The flaw under each of these constants that has one. They must include all that they rest on.
Only those axioms and holes count whose own constant passes `counts`.
-/
def flaws (constants : Array ConstantInfo) (named : Name → Bool) (counts : ConstantInfo → Bool) :
    Std.HashMap Name Flaw := Id.run do
  let mut found : Std.HashMap Name Flaw := {}
  let mut queue := #[]
  for info in constants do
    if (isFurtherAxiom info || hasHole info) && counts info then
      found := found.insert info.name <|
        if hasHole info then { «axiom» := ``sorryAx, holder := guard (named info.name) *> some info.name }
        else { «axiom» := info.name }
      queue := queue.push info.name
  if queue.isEmpty then return found
  let mut users : Std.HashMap Name (List Name) := {}
  for info in constants do
    for used in info.getUsedConstantsAsSet do
      users := users.insert used (info.name :: users.getD used [])
  let mut next := 0
  while next < queue.size do
    let name := queue[next]!
    next := next + 1
    let some flaw := found[name]? | continue
    for user in users.getD name [] do
      unless found.contains user do
        found := found.insert user { flaw with holder := flaw.holder <|> guard (named user) *> some user }
        queue := queue.push user
  return found

/-- `env` with the `code` as axioms, so that the kernel can tell which of its parts are proofs. -/
def withCode (env : Environment) (code : NameMap ConstantInfo) : Environment :=
  .ofKernelEnv <| code.foldl (init := env.toKernelEnv) fun env _ info =>
    (env.addDeclWithoutChecking (.axiomDecl { info.toConstantVal with isUnsafe := false })).toOption.getD env

/-- Whether a declaration of the original has a hole, in itself or in a part that Lean has named. -/
def isHoled (files : Files) (info : ConstantInfo) : IO Bool := do
  let madeUp name := !files.libraries.contains name && !files.declared.contains name
  if info matches .axiomInfo _ | .ctorInfo _ | .recInfo _ then return info.type.hasSorry
  return (← support files.original #[info.name] madeUp).any hasHole

/-- All that must be unchanged: what the author wrote, and the bodies of what is `partial`. -/
def toCompare (data : ModuleData) (files : Files) : Array Name := data.constNames.filter fun name =>
  files.declared.contains name
    || name matches .str _ "_unsafe_rec" && files.old? name.getPrefix matches some (.opaqueInfo _)

/-- Whether a constant is, or is a part of, something that had a hole in the original. -/
def wasOpen (files : Files) (name : Name) : IO Bool :=
  let rec upwards : Name → List Name
    | .anonymous => []
    | name@(.str parent _) | name@(.num parent _) => name :: upwards parent
  ((upwards name ++ upwards (privateToUserName name)).filterMap files.old?).anyM fun info =>
    pure (hasHole info) <||> (pure !files.originalCode.contains info.name) <&&> isHoled files info

/-- The module of an imported constant, by the name that the user knows. -/
def moduleOf (request : Request) (env : Environment) (name : Name) : Option Name := do
  let module := env.header.moduleNames[(← env.getModuleIdxFor? name).toNat]!
  return (request.upstream.find? (·.part "New" == module)).elim module (·.module.toName)

/--
Names the flaw of each declaration that has one. The caller words the reason.
A flaw is inherited if the original had it where there was no hole to fill, and added if it is a new hole or axiom.
-/
def checkFilled (request : Request) (data : ModuleData) (original filled : Side) (files : Files)
    (roots holed : Array Name) : IO Json := do
  let comparing := { files with
    original := withCode files.original files.originalCode, filled := withCode files.filled files.filledCode }
  let answers ← (requireUnchanged (roots ++ toCompare data files)).run comparing |>.run' {}
  -- One in a declaration of a module under it was reported with that module.
  let answers := answers.filter fun (name, _) => data.constNames.contains name || !files.declared.contains name
  let answers ← answers.mapM fun (name, answer) => do
    let text ← answer.show comparing.filled fun name => !files.libraries.contains name && !files.declared.contains name
    return json% {name: $(toString name), answer: $text}
  let own := filled.own.map (·.name)
  let under ← support files.filled (own ++ roots) (twins := twins files.libraries files.filled)
  let named name := files.declared.contains name || !(privateToUserName name).isInternalDetail
  let project := Std.HashSet.ofArray (request.project.map (·.toName))
  let isOwn (info : ConstantInfo) := (moduleOf request files.libraries info.name).all project.contains
  let isNewAxiom (info : ConstantInfo) := isFurtherAxiom info && !(files.old? info.name matches some (.axiomInfo _))
  let fresh := flaws under named fun info => isOwn info && hasHole info || isNewAxiom info
  -- The kernel never sees the body of a `partial` or `unsafe` definition, but a hole may lie there.
  let unchecked := (filled.ownCode.filter hasHole).map (·.name)
  let fresh := unchecked.foldl (·.insert · { «axiom» := ``sorryAx }) fresh
  let found := (flaws under named fun _ => true).insertMany fresh
  let earlier ← if found.isEmpty then pure #[] else support files.original (original.own.map (·.name))
  let before := flaws earlier named fun info => !(isOwn info && hasHole info)
  let added ← (filled.own ++ filled.ownCode).filterM fun info =>
    pure (isNewAxiom info) <||> pure (hasHole info) <&&> notM (wasOpen files info.name)
  let entry name :=
    let holder := found[name]?.bind (·.holder)
    json% {
      name: $(toString name),
      «axiom»: $(found[name]?.map (toString ·.axiom)),
      holder: $(holder.map toString),
      module: $((holder.bind (moduleOf request files.filled)).map toString),
      inherited: $(found.contains name && before.contains name && !fresh.contains name && !holed.contains name),
      added: $(added.any (·.name == name)) }
  let others := (own ++ unchecked).filter fun name =>
    found.contains name && !roots.contains name && (fresh.contains name || !(files.old? name matches some (.axiomInfo _)))
  let axioms := standardAxioms.toArray.filter fun name => under.any (·.name == name)
  return json% {
    checked: $(roots.map entry), others: $(others.map entry), axioms: $(axioms.qsort Name.lt), answers: $answers,
    had_hole: $(!holed.isEmpty || original.ownCode.any hasHole) }

def requireSameImports (original filled : ModuleData) : IO Unit := do
  let lacks (data : ModuleData) (wanted : Import) := data.imports.all (·.module != wanted.module)
  if let some new := filled.imports.find? (lacks original) then
    refuse s!"The filled file imports {new.module}, which the original does not. Only proofs may differ."
  if let some old := original.imports.find? (lacks filled) then
    refuse s!"The filled file lacks the import of {old.module}. Only proofs may differ."
  unless original.imports.all filled.imports.contains && filled.imports.all original.imports.contains do
    refuse "The filled file has changed its header: `module`, or the modifiers of an import."

/-- What the file and the changed modules under it import, apart from each other. -/
def libraryImports (request : Request) (original : ModuleData) : IO (Array Import) := do
  let direct := (original.imports.map (·.module)).filter fun name => request.upstream.all (·.module.toName != name)
  let beneath ← request.upstream.flatMapM fun each => return (← each.read "OldCode").imports.map (·.module)
  -- `Init` fixes the standard axioms.
  return ((direct ++ beneath).push `Init).toList.eraseDups.toArray.map ({ module := · })

def declaredNames (request : Request) (original : ModuleData) : IO NameSet := do
  let among (written : Array String) (names : Array Name) :=
    let written := Std.HashSet.ofArray written
    names.filter (written.contains <| toString ·)
  let beneath ← request.upstream.flatMapM fun each =>
    return among each.declared ((← each.read "Old").constNames ++ (← each.read "OldCode").constNames)
  return (beneath ++ among request.declared original.constNames).foldl (·.insert ·) {}

def judgeFilled (allowed : List Name) : ExceptT Json IO Json := do
  let request : Request ← blaming "setup" do IO.ofExcept (Json.parse (← IO.FS.readFile "request.json") >>= fromJson?)
  let old ← blaming "challenge" (load "Original" allowed [`Challenge])
  let new ← blaming "solution" (load "Filled" allowed [`Challenge])
  blaming "solution" (requireSameImports old new)
  let imports ← libraryImports request old
  let declared ← declaredNames request old
  let (_, state) ← blaming "challenge" (importModulesCore imports).run
  let libraries ← blaming "challenge" (finalizeImport state imports {} (leakEnv := true) (loadExts := false))
  let original ← blaming "challenge" (Side.of "Old" old request.upstream state libraries)
  let files : Files := {
    libraries, original := original.env, filled := libraries, declared, originalCode := original.code, answers := request.answers }
  -- A theorem that is also declared under it is still one of its statements.
  let own := old.constNames.filter declared.contains |>.filterMap original.env.toKernelEnv.find?
  let holed := (← blaming "challenge" (own.filterM (isHoled files))).map (·.name)
  let roots := own.filter fun info => holed.contains info.name
    || !(info matches .axiomInfo _ | .ctorInfo _ | .recInfo _) && isProposition original.env {} info.type
  blaming "solution" do
    let filled ← Side.of "New" new request.upstream state libraries
    let files := { files with filled := filled.env, filledCode := filled.code }
    let report ← checkFilled request old original filled files (roots.map (·.name)) holed
    if request.save then
      original.saveChecked "Old" request.module imports
      filled.saveChecked "New" request.module imports
    return report

end Checker
