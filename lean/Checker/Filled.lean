import Checker.Same

/-!
The gate for an ordinary file: judges `Original.olean` and `Filled.olean`.

`declared.json` lists the names that the original's author wrote, as against those that Lean made up.
-/

open Lean

namespace Checker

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

def replayed (data : ModuleData) (env : Environment) : Array ConstantInfo :=
  data.constants.filterMap (env.toKernelEnv.find? ·.name)

/-- The `partial` and `unsafe` constants, which the kernel does not check. -/
def codeOf (data : ModuleData) : NameMap ConstantInfo :=
  data.constants.foldl (init := {}) fun all info => if info.isUnsafe || info.isPartial then all.insert info.name info else all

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

/--
Names the flaw of each declaration that has one. The caller words the reason.
A flaw is inherited if the original had it where there was no hole to fill.
-/
def checkFilled (original data : ModuleData) (files : Files) (roots holed : Array Name) : IO Json := do
  let comparing := { files with
    original := withCode files.original files.originalCode, filled := withCode files.filled files.filledCode }
  (requireUnchanged (roots ++ toCompare original files)).run comparing |>.run' {}
  let own := (replayed data files.filled).map (·.name)
  let under ← support files.filled (own ++ roots)
  let named name := files.declared.contains name || !(privateToUserName name).isInternalDetail
  let isOwn (info : ConstantInfo) := !files.libraries.contains info.name
  let fresh := flaws under named fun info =>
    isOwn info && (hasHole info || !(files.old? info.name matches some (.axiomInfo _)))
  -- The kernel never sees the body of a `partial` or `unsafe` definition, but a hole may lie there.
  let unchecked := (files.filledCode.valuesArray.filter hasHole).map (·.name)
  let fresh := unchecked.foldl (·.insert · { «axiom» := ``sorryAx }) fresh
  let found := (flaws under named fun _ => true).insertMany fresh
  -- With no hole to fill, the file's own proofs are what is being checked, and none is excused.
  let hadHole := !holed.isEmpty || files.originalCode.valuesArray.any hasHole
  let earlier ← if found.isEmpty || !hadHole then pure #[]
    else support files.original ((replayed original files.original).map (·.name))
  let before := flaws earlier named fun info => !(isOwn info && hasHole info)
  let inherited name := before.contains name && !fresh.contains name && !holed.contains name
  let entry name := json% {
    name: $(toString name),
    «axiom»: $(found[name]?.map (toString ·.axiom)),
    holder: $(found[name]?.bind (·.holder.map toString)),
    inherited: $(found.contains name && inherited name) }
  let others := (own ++ unchecked).filter fun name =>
    found.contains name && !roots.contains name && !inherited name
      && (fresh.contains name || !(files.old? name matches some (.axiomInfo _)))
  let axioms := standardAxioms.toArray.filter fun name => under.any (·.name == name)
  return json% {checked: $(roots.map entry), others: $(others.map entry), axioms: $(axioms.qsort Name.lt)}

def requireSameImports (original filled : ModuleData) : IO Unit := do
  let lacks (data : ModuleData) (wanted : Import) := data.imports.all (·.module != wanted.module)
  if let some new := filled.imports.find? (lacks original) then
    refuse s!"The filled file imports {new.module}, which the original does not. Only proofs may differ."
  if let some old := original.imports.find? (lacks filled) then
    refuse s!"The filled file lacks the import of {old.module}. Only proofs may differ."
  unless original.imports.all filled.imports.contains && filled.imports.all original.imports.contains do
    refuse "The filled file has changed its header: `module`, or the modifiers of an import."

def judgeFilled (allowed : List Name) : ExceptT Json IO Json := do
  let original ← blaming "challenge" (load "Original" allowed)
  let filled ← blaming "solution" (load "Filled" allowed)
  blaming "solution" (requireSameImports original filled)
  -- `Init` fixes the standard axioms.
  let imports := original.imports.map ({ module := ·.module }) |>.push { module := `Init }
  let libraries ← blaming "challenge" (importModules imports {} (loadExts := false))
  let checked ← blaming "challenge" (replay original libraries)
  let (files, roots, holed) ← blaming "challenge" do
    let listed : Array String ← IO.ofExcept (Json.parse (← IO.FS.readFile "declared.json") >>= fromJson?)
    let written := Std.HashSet.ofArray listed
    let declared := original.constNames.foldl (init := {}) fun all name =>
      if written.contains (toString name) then NameSet.insert all name else all
    let files : Files := { libraries, original := checked, filled := libraries, declared, originalCode := codeOf original }
    let own := (replayed original checked).filter (declared.contains ·.name)
    let holed := (← own.filterM (isHoled files)).map (·.name)
    let roots := own.filter fun info => holed.contains info.name
      || !(info matches .axiomInfo _ | .ctorInfo _ | .recInfo _) && isProposition checked {} info.type
    if roots.isEmpty then refuse "It has no theorem, no hole and no `def Goal`, so there is nothing to check."
    return (files, roots.map (·.name), holed)
  blaming "solution" do
    checkFilled original filled { files with filled := ← replay filled libraries, filledCode := codeOf filled } roots holed

end Checker
