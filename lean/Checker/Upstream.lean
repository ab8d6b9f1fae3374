import Checker.Basic

/-!
The changed modules under the one that is judged.

Nothing that their elaboration wrote is imported. When such a module was judged, the checker saved the constants
that it had replayed, and nothing else. The unchecked `partial` and `unsafe` code lies in a file of its own,
which is only ever compared.
-/

open Lean

namespace Checker

structure Upstream where
  module : String
  /-- The module under which the caller has put the files that `saveChecked` wrote. -/
  saved : String
  /-- The names that the original's author wrote, as against those that Lean made up. -/
  declared : Array String
  deriving FromJson

def Upstream.part (upstream : Upstream) (name : String) : Name := upstream.saved.toName.str name

def Upstream.read (upstream : Upstream) (name : String) : IO ModuleData :=
  return (← readModuleData (← findOLean (upstream.part name))).1

/-- The file's constants as `env` has them. A theorem that `base` had already was never replayed. -/
def replayed (data : ModuleData) (base env : Environment) : Array ConstantInfo :=
  data.constants.filterMap fun info => do
    guard (base.toKernelEnv.find? info.name).isNone
    env.toKernelEnv.find? info.name

/-- The `partial` and `unsafe` constants, which the kernel does not check. -/
def codeOf (data : ModuleData) : Array ConstantInfo := data.constants.filter fun info => info.isUnsafe || info.isPartial

/-- One side of the comparison, the original or the filled. -/
structure Side where
  /-- The libraries, the changed modules, and the file itself. -/
  env : Environment
  /-- The file's checked constants. -/
  own : Array ConstantInfo
  ownCode : Array ConstantInfo
  /-- The code of the file and of the changed modules. -/
  code : NameMap ConstantInfo

/-- Replays a file on the `libraries` and on that `side` of the changed modules, which is `Old` or `New`. -/
def Side.of (side : String) (data : ModuleData) (upstream : Array Upstream) (state : ImportState)
    (libraries : Environment) : IO Side := do
  let base ← if upstream.isEmpty then pure libraries else
    let imports := upstream.map fun each => ({ module := each.part side } : Import)
    let (_, state) ← (importModulesCore imports).run state
    finalizeImport state imports {} (leakEnv := true) (loadExts := false)
  let env ← replay data base
  let code := (← upstream.flatMapM fun each => return (← each.read s!"{side}Code").constants) ++ codeOf data
  -- Or else the one would be compared, and the other checked.
  if let some twice := code.find? (env.toKernelEnv.find? ·.name |>.isSome) then
    refuse s!"`{twice.name}` is declared twice."
  return {
    env, own := replayed data base env, ownCode := codeOf data
    code := code.foldl (fun all info => all.insert info.name info) {} }

def Side.saveChecked (side : Side) (name module : String) (imports : Array Import) : IO Unit := do
  for (file, constants) in [(name, side.own), (s!"{name}Code", side.ownCode)] do
    saveModuleData s!"{file}.olean" (module.toName.str file) {
      isModule := false, imports, constants, constNames := constants.map (·.name), extraConstNames := #[], entries := #[] }

/--
Every version of each constant that two modules declare. An import keeps one of two theorems with the same name and
statement, which could close a circle of proofs and leave out the `sorry` that it began with.
-/
def twins (libraries env : Environment) : Std.HashMap Name (Array ConstantInfo) := Id.run do
  let mut versions : Std.HashMap Name (Array ConstantInfo) := {}
  for data in env.header.moduleData.extract libraries.header.moduleData.size do
    for info in data.constants do
      versions := versions.insert info.name ((versions.getD info.name (libraries.toKernelEnv.find? info.name).toArray).push info)
  return versions.filter fun _ all => all.size > 1

end Checker
