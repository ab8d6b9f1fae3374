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

/-- The flaw under each of these constants that has one. They must include all that they rest on. -/
def flaws (constants : Array ConstantInfo) (named : Name → Bool) : Std.HashMap Name Flaw := Id.run do
  let mut found : Std.HashMap Name Flaw := {}
  let mut queue := #[]
  for info in constants do
    if info matches .axiomInfo _ && !standardAxioms.contains info.name then
      found := found.insert info.name { «axiom» := info.name }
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

/-- The original's theorems, and its other declarations that have a hole. -/
def toCheck (data : ModuleData) (files : Files) : IO (Array ConstantInfo) := do
  let madeUp name := !files.libraries.contains name && !files.declared.contains name
  let declared := (replayed data files.original).filter (files.declared.contains ·.name)
  declared.filterM fun info => do
    if info matches .axiomInfo _ | .ctorInfo _ | .recInfo _ then return info.type.hasSorry
    if isProposition files.original {} info.type then return true
    return (← support files.original #[info.name] madeUp).any (·.getUsedConstantsAsSet.contains ``sorryAx)

/-- Names the flaw of each declaration that has one. The caller words the reason. -/
def checkFilled (data : ModuleData) (files : Files) (roots : Array Name) : IO Json := do
  (requireUnchanged roots).run files |>.run' {}
  let own := (replayed data files.filled).filter (!· matches .axiomInfo _) |>.map (·.name)
  let under ← support files.filled (own ++ roots)
  let found := flaws under fun name => files.declared.contains name || !(privateToUserName name).isInternalDetail
  -- The kernel never sees the body of a `partial` or `unsafe` definition, but a hole may lie there.
  let unchecked := data.constants.filter (fun info => (info.isUnsafe || info.isPartial)
    && info.getUsedConstantsAsSet.contains ``sorryAx) |>.map (·.name)
  let found := unchecked.foldl (·.insert · { «axiom» := ``sorryAx }) found
  let entry name := json% {
    name: $(toString name),
    «axiom»: $(found[name]?.map (toString ·.axiom)),
    holder: $(found[name]?.bind (·.holder.map toString)) }
  let others := (own ++ unchecked).filter fun name => found.contains name && !roots.contains name
  let axioms := standardAxioms.toArray.filter fun name => under.any (·.name == name)
  return json% {checked: $(roots.map entry), others: $(others.map entry), axioms: $(axioms.qsort Name.lt)}

def judgeFilled (allowed : List Name) : ExceptT Json IO Json := do
  let original ← blaming "challenge" (load "Original" allowed)
  let filled ← blaming "solution" (load "Filled" allowed)
  -- One set of libraries for both, so that a library's name means one thing. `Init` fixes the standard axioms.
  let imports := (original.imports ++ filled.imports).map ({ module := ·.module }) |>.push { module := `Init }
  let libraries ← blaming "solution" (importModules imports {} (loadExts := false))
  -- A library that only the filled file imports may hold a name of the original's.
  let importsMore := filled.imports.any fun new => original.imports.all (·.module != new.module)
  let checked ← blaming (if importsMore then "solution" else "challenge") (replay original libraries)
  let (files, roots) ← blaming "challenge" do
    let listed : Array String ← IO.ofExcept (Json.parse (← IO.FS.readFile "declared.json") >>= fromJson?)
    let written := Std.HashSet.ofArray listed
    let declared := original.constNames.foldl (init := {}) fun all name =>
      if written.contains (toString name) then NameSet.insert all name else all
    let files : Files := { libraries, original := checked, filled := libraries, declared }
    let roots ← toCheck original files
    if roots.isEmpty then refuse "It has no theorem, no hole and no `def Goal`, so there is nothing to check."
    return (files, roots.map (·.name))
  blaming "solution" do checkFilled filled { files with filled := ← replay filled libraries } roots

end Checker
